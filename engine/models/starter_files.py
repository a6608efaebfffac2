"""A starter on disk: a folder with `starter.json` and `model.safetensors`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from engine.errors import CuelineError
from engine.files import replacing
from engine.models.dit import DiTConfig
from engine.models.starter_network import AIDS, StarterNetwork

CARD = "starter.json"
WEIGHTS = "model.safetensors"


class StarterCard(BaseModel):
    dit: DiTConfig
    sounds: dict[str, list[str]]  # each label that it was trained on, with ways in which it was worded
    licences: list[str]  # of the recordings that it was trained on
    steps: int

    @property
    def terms(self) -> str:
        if any("NC" in licence.upper().split("-") for licence in self.licences):
            return "For non-commercial use only: some of its training recordings are licensed CC BY-NC."
        return f"Trained on recordings under these licences: {', '.join(self.licences)}."


def save_starter(folder: Path, network: StarterNetwork, card: StarterCard) -> None:
    weights = {name: tensor if name.startswith("codec.") else tensor.half() for name, tensor in network.state_dict().items()}
    with replacing(folder / WEIGHTS) as draft:
        draft.write_bytes(save(weights))
    with replacing(folder / CARD) as draft:
        draft.write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")


def load_weights(network: StarterNetwork, weights: Mapping[str, Tensor]) -> None:
    """A starter that was saved without a group of aids gets untrained ones."""
    for group in AIDS:
        if not any(name.startswith(group) for name in weights):
            weights = {name: value for name, value in network.state_dict().items() if name.startswith(group)} | dict(weights)
    network.load_state_dict(weights)


def load_starter(folder: Path) -> tuple[StarterNetwork, StarterCard]:
    try:
        card = StarterCard.model_validate_json((folder / CARD).read_bytes())
        network = StarterNetwork(card.dit)
        load_weights(network, load_file(folder / WEIGHTS))
    except (OSError, ValidationError, SafetensorError, RuntimeError) as error:
        raise CuelineError(f"{folder} does not hold a whole starter model: {str(error).splitlines()[0]}") from error
    return network, card
