"""Tells the starter's DiT how loud each 10 ms is. From noise alone it blurs a bell's strike, and leaves the drops out of rain."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel
from engine.models.smoothing import nearness

QUIETEST, LOUDEST = -5.0, 2.0
FAST_BEAT = 3.0  # a second; from this rate on the beat says how loudness runs, and a drawn contour only roughens it
KNOTS = 8
REGISTERS = 16  # groups of bands


def contour_of(power: Tensor) -> Tensor:
    """Each frame's loudness, as a log magnitude over that of the sound's louder moments."""
    loudness = 2 * (power.sqrt() + mel.FLOOR).sqrt().mean(1).log()  # compressed as the ear does, so that no one band rules
    return (loudness - loudness.topk(max(len(loudness) // 4, 1)).values.mean()).clamp(QUIETEST, LOUDEST)


class Dynamics(nn.Module):
    """`contours` is (latent frames, STACK), with NaN where it is left open. Untrained, it changes nothing."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(KNOTS + 1 + 2 * mel.STACK, width, bias=False)
        self.shape = nn.Linear(width, 2 * REGISTERS)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, contours: Tensor) -> Tensor:
        """For the DiT's input."""
        level = contours.mean(1, keepdim=True)
        within = contours - level
        levels = nearness(level[:, 0] - QUIETEST, KNOTS)
        return self.embed(torch.cat([4 * levels, 4 * level, 6 * within, 3 * (8 * within).tanh()], 1).nan_to_num()).float()

    def swings(self, contours: Tensor, states: Tensor) -> Tensor:
        """(latent frames, STACKED), from the DiT's output, which says only how far each register follows the contour."""
        known = contours.nan_to_num()
        level = known.mean(1, keepdim=True)
        depths = self.shape(F.rms_norm(states, states.shape[1:]) / 16).float().unflatten(1, (2, REGISTERS))
        swings = torch.stack([2 * (known - level), level.expand_as(known) / 4], 2) @ depths
        return swings.float().repeat_interleave(mel.BANDS // REGISTERS, 2).flatten(1)
