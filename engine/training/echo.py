"""Reverberation worked out on band power, for training."""

from __future__ import annotations

import math
from functools import cache
from random import Random

import torch
from torch import Tensor

from engine.models import mel
from engine.models.smoothing import running_mean

FALLS = (9.0, 16.0)  # dB by which the lowest band has died away at the clip's end
FURTHER, FURTHEST = 0.045, 20.0  # dB on top for each frame, and in all, since a long and level tail sounds like wind
HIGHS = 1.6  # times as fast
EARLY_SHARES, TAIL_SHARES = (0.25, 1.0), (0.08, 0.3)  # of the direct sound's energy
SMOOTHED = 8  # bands each way; a blow's chance peaks would otherwise ring on like metal
EARLY_FRAMES = (6.0, 12.0)  # in which the first reflections fall by 20 dB


def with_reflections(power: Tensor, draw: Random) -> Tensor:
    """Early ones, which give a close recording its body."""
    early = _ringing(power, 20 / min(draw.uniform(*EARLY_FRAMES), len(power) / 2))
    return power + _rough(early, draw) * draw.uniform(*EARLY_SHARES)


def with_echo(power: Tensor, draw: Random) -> Tensor:
    """Adds early reflections, and a tail that dies away over the clip's own length."""
    tail = _ringing(power, (draw.uniform(*FALLS) + min(FURTHER * len(power), FURTHEST)) / len(power))
    return with_reflections(power, draw) + _rough(tail, draw) * draw.uniform(*TAIL_SHARES)


def _rough(power: Tensor, draw: Random) -> Tensor:
    start = draw.randint(0, len(_roughness()) - len(power))
    return power * _roughness()[start : start + len(power)]


def _ringing(power: Tensor, fall: float) -> Tensor:
    """The same energy again, spread out to fall by so many decibels a frame."""
    decay = fall / 10 * math.log(10) * torch.linspace(1, HIGHS, mel.BANDS)
    ramp = torch.arange(len(power))[:, None] * decay
    smooth = running_mean(power, SMOOTHED)
    return ((smooth.log() + ramp).logcumsumexp(0) - ramp).exp() * -(-decay).expm1()


@cache
def _roughness() -> Tensor:
    """Half a minute of the ups and downs that noise has in each band."""
    power = mel.band_power(torch.randn(30 * mel.RATE, generator=torch.Generator().manual_seed(0)))[2:-2]
    return power / power.mean(0)
