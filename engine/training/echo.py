"""Reverberation worked out on band power, for training."""

from __future__ import annotations

import math
from functools import cache
from random import Random

import torch
from torch import Tensor

from engine.models import mel

FALLS = (25.0, 38.0)  # dB by which the lowest band has died away at the clip's end
HIGHS = 1.6  # times as fast
WETNESS = (0.15, 1.0)  # of the direct sound's energy


def with_echo(power: Tensor, draw: Random) -> Tensor:
    """Adds a tail that dies away over the clip's own length."""
    decay = draw.uniform(*FALLS) / 10 * math.log(10) / len(power) * torch.linspace(1, HIGHS, mel.BANDS)
    growth = (torch.arange(len(power))[:, None] * decay).exp()
    tail = (power * growth).cumsum(0) / growth * decay * draw.uniform(*WETNESS)
    start = draw.randint(0, len(_roughness()) - len(power))
    return power + tail * _roughness()[start : start + len(power)]


@cache
def _roughness() -> Tensor:
    """Half a minute of the ups and downs that noise has in each band."""
    power = mel.band_power(torch.randn(30 * mel.RATE, generator=torch.Generator().manual_seed(0)))[2:-2]
    return power / power.mean(0)
