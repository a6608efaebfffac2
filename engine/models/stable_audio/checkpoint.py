"""Reading the official `model.safetensors` strictly: every tensor is used, and every parameter is filled."""

from __future__ import annotations

import re
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from engine.errors import CuelineError
from engine.models.dit import DiT
from engine.models.precision import store_matrices_as
from engine.models.stable_audio.autoencoder import Autoencoder
from engine.models.stable_audio.config import Config

DURATION_FEATURES = 256

# Applied in order, from the official name to ours.
_RENAMED = [
    (r"^conditioner\.conditioners\.prompt\.padding_embedding", "padding"),
    (r"^conditioner\.conditioners\.seconds_total\.embedder\.embedding\.1", "duration"),
    (r"^model\.model\.(transformer\.)?", "dit."),
    (r"^pretransform\.model\.(bottleneck\.)?", "autoencoder."),
    (r"(encoder\.)layers\.2|(decoder\.)layers\.1", r"\1\2project"),
    (r"coder\.layers\.\d", "coder"),
    (r"\.(layers|transformers)\.", ".blocks."),
    ("to_timestep_embed", "embed_time"),
    ("to_cond_embed", "embed_text"),
    ("to_global_embed", "embed_duration"),
    ("to_local_embed", "embed_known"),
    ("global_cond_embedder", "to_modulation"),
    ("to_scale_shift_gate", "modulation"),
    ("memory_tokens", "memory"),
    ("pre_norm", "self_norm"),
    ("cross_attend_norm", "cross_norm"),
    (r"_attn\.(to_)?", "_"),
    (r"ff\.ff\.0\.proj", "ff_in"),
    (r"ff\.ff\.2", "ff_out"),
    (r"^(dit\..*)gamma", r"\1weight"),
]
_NOT_LEARNT = (".inv_freq", ".noise_scaling_factor")
_FOLDED = ("process_conv.weight", "project_in.weight", "project_out.weight", ".weight_g", ".weight_v")


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.dit = DiT(config.dit)
        self.autoencoder = Autoencoder(config)
        self.duration = nn.Linear(DURATION_FEATURES, config.dit.text_width)
        self.padding = nn.Parameter(torch.empty(config.dit.text_width))


def empty_network(config: Config, dtype: torch.dtype) -> Network:
    with torch.device("meta"):
        network = Network(config)
    store_matrices_as(network.dit, dtype)
    store_matrices_as(network.autoencoder, dtype)
    return network


def fill(network: Network, path: Path, device: torch.device) -> None:
    """Each tensor takes its final type as it is read, so the float32 file is never all in memory."""
    types = {name: tensor.dtype for name, tensor in network.state_dict().items()}
    weights: dict[str, Tensor] = {}
    try:
        with safe_open(path, "pt") as file:
            keys = [key for key in file.keys() if not key.endswith(_NOT_LEARNT)]  # noqa: SIM118 - not a dict
        for key in keys:
            name = _our_name(key)
            with safe_open(path, "pt") as file:  # closing it lets go of the pages just read
                dtype = torch.float32 if name.endswith(_FOLDED) else types.get(name, torch.float32)
                weights[name] = file.get_tensor(key).to(device, dtype, copy=True)
        _fold(weights)
        network.load_state_dict({name: tensor.to(types.get(name, tensor.dtype)) for name, tensor in weights.items()}, assign=True)
    except torch.OutOfMemoryError:
        raise
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:300]
        raise CuelineError(f"{path} is damaged or does not fit its configuration. Download it again. ({cause})") from error
    network.eval().requires_grad_(False)


def _our_name(key: str) -> str:
    for pattern, replacement in _RENAMED:
        key = re.sub(pattern, replacement, key)
    return key


def _fold(weights: dict[str, Tensor]) -> None:
    """Multiplies out what is linear: the residual convolutions around the DiT, and the mappings' weight norms."""
    before, after = (weights.pop(f"dit.{side}process_conv.weight")[:, :, 0] for side in ("pre", "post"))
    weights["dit.project_in.weight"] += weights["dit.project_in.weight"] @ before
    weights["dit.project_out.weight"] += after @ weights["dit.project_out.weight"]
    for half in ("encoder", "decoder"):
        name = f"autoencoder.{half}.mapping.weight"
        direction = weights.pop(f"{name}_v")
        weights[name] = weights.pop(f"{name}_g") * direction / direction.norm(dim=(1, 2), keepdim=True)
