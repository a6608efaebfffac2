"""An adapter on disk: one safetensors file, which fits the model that it was trained for."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from engine.errors import CuelineError
from engine.files import replacing
from engine.models.model import Model
from engine.style.adapter import PromptAdapter


def new_adapter(model: Model) -> PromptAdapter:
    """One that changes nothing yet."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        return PromptAdapter(model.dit.config.text_width, model.dit.config.width).to(model.device)


def save_adapter(path: Path, adapter: PromptAdapter) -> None:
    with replacing(path) as draft:
        draft.write_bytes(save(adapter.state_dict()))


def load_adapter(path: Path, model: Model) -> PromptAdapter:
    adapter = new_adapter(model)
    try:
        adapter.load_state_dict(load_file(path))
    except (OSError, SafetensorError) as error:
        raise CuelineError(f"{path} cannot be read as an adapter. Give a file made by cueline train-adapter.") from error
    except RuntimeError as error:
        raise CuelineError(f"{path} is not an adapter for {model.name}. Train one with --model {model.name}.") from error
    return adapter.requires_grad_(False)
