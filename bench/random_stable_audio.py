"""Stable Audio 3 small at full size with random weights, for timing: in its official layout, and as stock diffusers."""

from __future__ import annotations

import importlib
import json
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoTokenizer, T5GemmaConfig, T5GemmaEncoderModel

from bench.listening import SHARED
from engine.models.quiet import quiet_loading
from engine.models.stable_audio.config import CONFIG, WEIGHTS, read_config

SOURCE = SHARED / "stable-audio-3"
T5GEMMA_BASE = {
    "hidden_size": 768,
    "intermediate_size": 2048,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "num_key_value_heads": 12,
    "head_dim": 64,
    "query_pre_attn_scalar": 64,
    "vocab_size": 256_000,
}


def write_checkpoint(folder: Path) -> None:
    shutil.copyfile(SOURCE / "small-sfx.model_config.json", folder / CONFIG)
    shapes = json.loads((SOURCE / "small-sfx.shapes.json").read_text())
    save_file({name: _fill(name, torch.empty(shape)) for name, shape in shapes.items()}, folder / WEIGHTS)
    text = read_config(folder).text_folder
    config = T5GemmaConfig(encoder=T5GEMMA_BASE, decoder=T5GEMMA_BASE, is_encoder_decoder=False)
    with quiet_loading():
        _filled(lambda: T5GemmaEncoderModel(config), torch.bfloat16).save_pretrained(folder / text)
    AutoTokenizer.from_pretrained(SOURCE / "tiny" / text).save_pretrained(folder / text)


def stock_pipeline(folder: Path, dtype: torch.dtype, device: torch.device) -> Any:
    diffusers: Any = importlib.import_module("diffusers")  # here, so that it adds nothing to Cueline's memory

    config = read_config(folder)
    dit, text = config.dit, folder / config.text_folder
    sizes = {"embed_dim": dit.width, "depth": dit.depth, "num_heads": dit.heads, "use_differential_attention": False}
    with quiet_loading():
        text_encoder = T5GemmaEncoderModel.from_pretrained(text, dtype=dtype)
    pipeline = diffusers.StableAudio3Pipeline(
        vae=_filled(diffusers.AutoencoderSAME, dtype),
        text_encoder=text_encoder,
        tokenizer=AutoTokenizer.from_pretrained(text),
        duration_embedder=diffusers.StableAudio3DurationEmbedder().to(dtype),
        transformer=_filled(lambda: diffusers.StableAudio3DiTModel(**sizes), dtype),
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(num_train_timesteps=1, shift=1.0, stochastic_sampling=True),
    )
    pipeline.set_progress_bar_config(disable=True)
    return pipeline.to(device)


def _filled(build: Any, dtype: torch.dtype) -> Any:
    """Made straight in `dtype`, so that no float32 copy counts against the peer's memory."""
    with torch.device("meta"):
        module = build().to(dtype)
    module.to_empty(device="cpu").eval()
    for name, tensor in [*module.named_parameters(), *module.named_buffers()]:
        _fill(name, tensor.data)
    return module


def _fill(name: str, tensor: torch.Tensor) -> torch.Tensor:
    if tensor.ndim < 2 or name.endswith(("weight_g", "scaling_factor")):
        return tensor.fill_(not name.endswith(("bias", "beta")))
    return tensor.uniform_(-0.03, 0.03)
