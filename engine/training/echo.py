"""Reverberation worked out on band power, for training."""

from __future__ import annotations

import math
from functools import cache
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel

FALLS = (25.0, 38.0)  # dB by which the lowest band has died away at the clip's end
HIGHS = 1.6  # times as fast
EARLY_SHARES, TAIL_SHARES = (0.15, 1.0), (0.07, 0.35)  # of the direct sound's energy
SMOOTHED = 17  # bands; a blow's chance peaks would otherwise ring on like metal
EARLY_FRAMES = (4.0, 12.0)  # in which the first reflections fall by 20 dB


def with_echo(power: Tensor, draw: Random) -> Tensor:
    """Adds early reflections, which give a close recording its body, and a tail that dies away over the clip's own length."""
    early = _ringing(power, 20 / min(draw.uniform(*EARLY_FRAMES), len(power) / 2)) * draw.uniform(*EARLY_SHARES)
    tail = _ringing(power, draw.uniform(*FALLS) / len(power)) * draw.uniform(*TAIL_SHARES)
    start = draw.randint(0, len(_roughness()) - len(power))
    return power + (early + tail) * _roughness()[start : start + len(power)]


def _ringing(power: Tensor, fall: float) -> Tensor:
    """The same energy again, spread out to fall by so many decibels a frame."""
    decay = fall / 10 * math.log(10) * torch.linspace(1, HIGHS, mel.BANDS)
    ramp = torch.arange(len(power))[:, None] * decay
    smooth = F.avg_pool1d(power, SMOOTHED, 1, SMOOTHED // 2, count_include_pad=False)
    return ((smooth.log() + ramp).logcumsumexp(0) - ramp).exp() * -(-decay).expm1()


@cache
def _roughness() -> Tensor:
    """Half a minute of the ups and downs that noise has in each band."""
    power = mel.band_power(torch.randn(30 * mel.RATE, generator=torch.Generator().manual_seed(0)))[2:-2]
    return power / power.mean(0)
