"""The sizes in an official `model_config.json`, and whether it is a variant that we can run."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import CuelineError
from engine.models.dit import DiTConfig

CONFIG = "model_config.json"
WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class CoderConfig:
    """One half of the autoencoder."""

    width: int
    depth: int
    head_width: int
    hidden: int
    stride: int  # patches in a frame
    chunk: int  # frames that attend to each other
    kernel: int
    token_noise: float


@dataclass(frozen=True)
class Config:
    rate: int
    channels: int
    patch: int  # samples
    longest_clip: int  # frames
    text_folder: str
    text_tokens: int
    seconds_range: tuple[float, float]
    latent_noise: float
    dit: DiTConfig
    encoder: CoderConfig
    decoder: CoderConfig

    @property
    def hop(self) -> int:
        return self.patch * self.decoder.stride


def read_config(folder: Path) -> Config:
    try:
        return _parse(json.loads((folder / CONFIG).read_bytes()))
    except CuelineError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise CuelineError(f"{folder / CONFIG} is not a Stable Audio 3 configuration ({error!r}).") from error


def _parse(whole: dict[str, Any]) -> Config:
    diffusion, codec = whole["model"]["diffusion"], whole["model"]["pretransform"]["config"]
    dit, halves = diffusion["config"], [codec[half]["config"] for half in ("encoder", "decoder")]
    text, seconds = (
        {c["id"]: c["config"] for c in whole["model"]["conditioning"]["configs"]}[i] for i in ("prompt", "seconds_total")
    )
    unsupported = {
        "an undistilled -base model": diffusion.get("diffusion_objective") != "rf_denoiser",
        "a model with differential attention, such as medium": dit["attn_kwargs"].get("differential"),
        "a model with another timestep embedding": dit["timestep_features_type"] != "expo" or dit.get("timestep_features_logsnr"),
        "a model with another autoencoder": any(
            half.get("sliding_window") or not half.get("chunk_midpoint_shift") or max(half.get("sinusoidal_blocks", [0])) > 1
            for half in halves
        ),
    }
    for variant, found in unsupported.items():
        if found:
            raise CuelineError(f"This is {variant}, which Cueline cannot run. Use stabilityai/stable-audio-3-small-sfx.")
    patch, head_width = codec["pretransform"]["config"]["patch_size"], dit["embed_dim"] // dit["num_heads"]
    encoder, decoder = map(_coder, halves)
    return Config(
        rate=whole["sample_rate"],
        channels=whole["audio_channels"],
        patch=patch,
        longest_clip=whole["sample_size"] // (patch * decoder.stride),
        text_folder=text["subfolder"],
        text_tokens=text["max_length"],
        seconds_range=(seconds["min_val"], seconds["max_val"]),
        latent_noise=1e-3 if codec["bottleneck"]["config"].get("noise_regularize") else 0,
        dit=DiTConfig(
            channels=dit["io_channels"],
            width=dit["embed_dim"],
            depth=dit["depth"],
            heads=dit["num_heads"],
            hidden=int(dit["embed_dim"] * dit["ff_kwargs"]["mult"]),
            text_width=dit["cond_token_dim"],
            memory_tokens=dit["num_memory_tokens"],
            rotary_width=max(head_width // 2, 32),
            rotary_base=10_000,
            fourier_features=dit.get("timestep_features_dim", 256),
            highest_frequency=10_000,
        ),
        encoder=encoder,
        decoder=decoder,
    )


def _coder(half: dict[str, Any]) -> CoderConfig:
    (multiple,), (stride,), (depth,) = half["c_mults"], half["strides"], half["transformer_depths"]
    width = half["channels"] * multiple
    return CoderConfig(
        width=width,
        depth=depth,
        head_width=min(half["dim_heads"], width),
        hidden=int(width * half.get("ff_mult", 3)),
        stride=stride,
        chunk=half["chunk_size"] // stride,
        kernel=3 if half.get("conv_mapping") else 1,
        token_noise=half.get("mask_noise", 0),
    )
