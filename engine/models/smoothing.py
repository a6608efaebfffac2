"""Smoothing that several measures of a spectrogram, and several hints, rest on."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor


def running_mean(rows: Tensor, reach: int) -> Tensor:
    """Along the last axis, over `reach` places each way, or as many as there are."""
    return F.avg_pool1d(rows, 2 * reach + 1, 1, reach, count_include_pad=False)


def peaks_of(rows: Tensor, reach: int) -> Tensor:
    """How far each value stands above that mean."""
    return rows - running_mean(rows, reach)


def nearness(places: Tensor, knots: int) -> Tensor:
    """Shares each place between the two whole numbers around it, along a new last axis."""
    return (1 - (places[..., None] - torch.arange(knots).to(places)).abs()).clamp(min=0)
