"""The starter's sense of a beat. From noise alone, a small DiT makes rotors, ticks and knocks with no steady rate.

So a sound is made in two stages: its words give the odds of each rate, and the DiT is told where each beat falls.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel
from engine.models.guess import Guess
from engine.models.rhythm import FASTEST, FRAMES_A_SECOND, SLOWEST
from engine.models.smoothing import nearness

OCTAVES = math.log2(FASTEST / SLOWEST)
RANGES = 6  # of rate, in each of which a beat has a shape of its own
HARMONICS = 4
REGISTERS = 32  # groups of bands
LIKELY = 0.4  # the share of a sound's recordings that must have a beat for its takes to get one


class Beat(nn.Module):
    """Untrained, it changes nothing."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.emphasis = 1.0
        self.guess = Guess(text_width, width)
        self.embed = nn.Linear(RANGES * (1 + 2 * HARMONICS * mel.STACK), width, bias=False)
        self.shape = nn.Linear(width, 2 * HARMONICS * REGISTERS, bias=False)
        for layer in (self.embed, self.shape):
            nn.init.zeros_(layer.weight)

    def forward(self, beats: Tensor) -> Tensor:
        """For the DiT's input. `beats` is (latent frames, 2): the rate, or 0 for none, and how far into a beat each starts."""
        place = (beats[:, :1] / SLOWEST).log2() / OCTAVES * (RANGES - 1)
        waves = F.pad(waves_of(beats).unflatten(2, (2, HARMONICS)).transpose(1, 2).flatten(1), (1, 0), value=1)
        return self.embed(3 * (nearness(place, RANGES).mT * waves[:, None]).flatten(1)).float()

    def pulses(self, beats: Tensor, states: Tensor) -> Tensor:
        """(latent frames, STACKED), from the DiT's output: one shape serves every rate and phase, so it is soon learnt."""
        depths = self.shape(F.rms_norm(states, states.shape[1:]) / 16).unflatten(1, (2 * HARMONICS, REGISTERS))
        return self.emphasis * (waves_of(beats) @ depths).float().repeat_interleave(mel.BANDS // REGISTERS, 2).flatten(1)

    def rate_for(self, words: Tensor, draw: np.random.Generator) -> float:
        place = self.guess.place_for(words, LIKELY, draw)
        return 0 if place is None else SLOWEST * 2 ** (OCTAVES * place)

    def loss(self, words: Sequence[Tensor], rates: Sequence[float]) -> Tensor:
        return self.guess.loss(words, [math.log2(rate / SLOWEST) / OCTAVES if rate else None for rate in rates])


def waves_of(beats: Tensor) -> Tensor:
    """(latent frames, STACK, 2 * HARMONICS): cosines, then sines. Zeros where there is no beat."""
    rate, cycles = beats[:, :1, None], beats[:, 1:, None]
    orders = torch.arange(1, HARMONICS + 1).to(beats)
    angles = 2 * torch.pi * orders * (cycles + rate * torch.arange(mel.STACK).to(beats)[:, None] / FRAMES_A_SECOND)
    heard = (rate > 0) & (orders * rate < FRAMES_A_SECOND / 2)
    return torch.cat([heard * angles.cos(), heard * angles.sin()], 2)
