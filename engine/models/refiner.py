"""Corrects the starter's DiT in the spectrogram itself, where harmonics and clicks are lines."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.convolutions import Convolutions
from engine.models.mel_codec import MelCodec

DILATIONS = ((1, 1), (2, 1), (4, 2), (1, 1))
USEFUL_BELOW = 0.6  # a noise level; above it the refiner made no better sound, and only cost time


class Refiner(nn.Module):
    def __init__(self, dit_width: int, width: int) -> None:
        super().__init__()
        self.convolutions = Convolutions(3, 1, width, DILATIONS)
        self.modulate = nn.Linear(dit_width + 1, self.convolutions.modulations)
        nn.init.zeros_(self.modulate.weight)

    def forward(self, codec: MelCodec, x: Tensor, velocity: Tensor, level: Tensor, states: Tensor, runs: Sequence[int]) -> Tensor:
        """A correction to the DiT's output. Each run of frames is a picture of its own, so none leaks into the next."""
        if level.min() >= USEFUL_BELOW:
            return torch.zeros_like(x)
        clean, noise = x - level * velocity, x + (1 - level) * velocity
        modulation = self.modulate(torch.cat([F.rms_norm(states, states.shape[1:]) / 4, 8 * level - 4], 1))
        inputs = (*codec.pictures(clean), 2 * noise @ codec.kept_axes.T, modulation)
        corrections = [
            self.convolutions(pictures, own)[0][0] if levels[0] < USEFUL_BELOW else torch.zeros_like(pictures[0][0])
            for levels, *pictures, own in zip(
                level.cpu().split(runs), *(part[None].split(runs, 1) for part in inputs), strict=True
            )
        ]
        return (torch.cat(corrections) @ codec.kept_axes).float()
