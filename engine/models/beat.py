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
from engine.models.rhythm import FASTEST, FRAMES_A_SECOND, SLOWEST

RATES = 24  # classes of rate, even in the logarithm
OCTAVES = math.log2(FASTEST / SLOWEST)
RANGES = 6  # of rate, in each of which a beat has a shape of its own
HARMONICS = 4
REGISTERS = 32  # groups of bands
EMPHASIS = 3.0  # on pulses in a render; as learnt they are an average over faint beats and clear ones
LIKELY = 0.4  # the share of a sound's recordings that must have a beat for its takes to get one


class Beat(nn.Module):
    """Untrained, it changes nothing."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.guess = nn.Sequential(nn.Linear(text_width, width), nn.SiLU(), nn.Linear(width, 1 + RATES))
        self.embed = nn.Linear(RANGES * (1 + 2 * HARMONICS * mel.STACK), width, bias=False)
        self.shape = nn.Linear(width, 2 * HARMONICS * REGISTERS, bias=False)
        for layer in (self.embed, self.shape):
            nn.init.zeros_(layer.weight)

    def forward(self, beats: Tensor) -> Tensor:
        """For the DiT's input. `beats` is (latent frames, 2): the rate, or 0 for none, and how far into a beat each starts."""
        place = (beats[:, :1] / SLOWEST).log2() / OCTAVES * (RANGES - 1)
        ranges = (1 - (place - torch.arange(RANGES).to(beats)).abs()).clamp(min=0)
        waves = F.pad(_waves(beats).flatten(1), (1, 0), value=1)
        return self.embed(3 * (ranges[:, :, None] * waves[:, None]).flatten(1)).float()

    def pulses(self, beats: Tensor, states: Tensor) -> Tensor:
        """(latent frames, STACKED), from the DiT's output: one shape serves every rate and phase, so it is soon learnt."""
        depths = self.shape(F.rms_norm(states, states.shape[1:]) / 16).unflatten(1, (2 * HARMONICS, REGISTERS))
        depths = depths if self.training else EMPHASIS * depths
        waves = _waves(beats).unflatten(1, (2, mel.STACK)).transpose(1, 2).flatten(2)
        return (waves @ depths).float().repeat_interleave(mel.BANDS // REGISTERS, 2).flatten(1)

    def rate_for(self, words: Tensor, draw: np.random.Generator) -> float:
        odds = self._logits([words])[0].double().softmax(0).cpu().numpy()[1:]
        if odds.sum() < LIKELY:
            return 0
        favoured = odds**2  # a rare rate is more often a slip in measuring than a real one
        return SLOWEST * 2 ** (OCTAVES * (draw.choice(RATES, p=favoured / favoured.sum()) + draw.random()) / RATES)

    def loss(self, words: Sequence[Tensor], rates: Sequence[float]) -> Tensor:
        classes = [1 + int(np.clip(math.log2(rate / SLOWEST) / OCTAVES * RATES, 0, RATES - 1)) if rate else 0 for rate in rates]
        return F.cross_entropy(self._logits(words), torch.tensor(classes, device=words[0].device))

    def _logits(self, words: Sequence[Tensor]) -> Tensor:
        meanings = torch.stack([tokens.float().mean(0) for tokens in words])
        return self.guess(F.rms_norm(meanings, meanings.shape[1:]))


def _waves(beats: Tensor) -> Tensor:
    """(latent frames, 2 * STACK, HARMONICS): cosines for each spectrogram frame, then sines. Zeros where there is no beat."""
    rate, cycles = beats[:, :1, None], beats[:, 1:, None]
    orders = torch.arange(1, HARMONICS + 1).to(beats)
    angles = 2 * torch.pi * orders * (cycles + rate * torch.arange(mel.STACK).to(beats)[:, None] / FRAMES_A_SECOND)
    return torch.cat([angles.cos(), angles.sin()], 1) * ((rate > 0) & (orders * rate < FRAMES_A_SECOND / 2))
