"""Hints as the starter's DiT takes them: a row for each latent frame, with NaN for whatever is left open."""

from __future__ import annotations

import torch
from torch import Tensor

from engine.models.mel import STACK
from engine.models.traits import TRAITS

BEAT, PITCH, CONTOUR, OVERALL = slice(0, 2), 2, slice(3, 3 + STACK), slice(3 + STACK, None)


def open_rows(frames: int) -> Tensor:
    return torch.full((frames, 3 + STACK + TRAITS), torch.nan)


def rows_of(rate: float, cycles: Tensor, traits: Tensor) -> Tensor:
    """`cycles` is how far into a beat each frame starts."""
    rows = open_rows(len(cycles))
    rows[:, BEAT], rows[:, OVERALL] = torch.stack([torch.full_like(cycles, rate), cycles], 1), traits
    return rows
