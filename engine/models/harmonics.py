"""Tells the starter's DiT where a pitch's harmonics lie. From noise alone it smears them, and cannot make them glide together."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel
from engine.models.pitch import PITCHES, VALLEYS, combs
from engine.models.smoothing import nearness

RANGES = 13  # of pitch, half an octave apart
REGISTERS = 16  # groups of bands
STEEPEST = 12  # pitches in a latent frame; a larger change is a leap, with nothing in between


class Harmonics(nn.Module):
    """`pitches` has one for each latent frame: 0 for none, and NaN where it is left open. Untrained, it changes nothing."""

    combs: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.emphasis = 1.0
        self.register_buffer("combs", combs().clone(), persistent=False)
        self.embed = nn.Linear(len(VALLEYS) * mel.BANDS + RANGES + 3, width, bias=False)
        self.shape = nn.Linear(width, mel.STACK * len(VALLEYS) * REGISTERS)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, pitches: Tensor) -> Tensor:
        """For the DiT's input."""
        known = pitches.nan_to_num()
        ranges = nearness(known / PITCHES * (RANGES - 1), RANGES)
        states = torch.stack([pitches == 0, pitches > 0, _glides(known) / STEEPEST], 1)
        comb = self.combs[known.long()].flatten(1)
        return self.embed(torch.cat([comb, 4 * ranges * (known[:, None] > 0), 6 * states], 1)).float()

    def ripples(self, pitches: Tensor, states: Tensor) -> Tensor:
        """(latent frames, STACKED), from the DiT's output, which says only how deep they are in each register."""
        known = pitches.nan_to_num()
        within = (torch.arange(mel.STACK).to(known) + 0.5) / mel.STACK - 0.5
        gliding = (known[:, None] + _glides(known)[:, None] * within).round().clamp(0, PITCHES)
        comb = self.combs[gliding.long()].unflatten(3, (REGISTERS, -1))
        depths = self.shape(F.rms_norm(states, states.shape[1:]) / 16).float()
        return self.emphasis * (comb * depths.view(*comb.shape[:4], 1)).sum(2).flatten(1)


def _glides(pitches: Tensor) -> Tensor:
    """How far each frame's pitch moves within it."""
    steps = pitches.diff()
    steps = steps * ((steps.abs() <= STEEPEST) & (pitches[1:] * pitches[:-1] > 0))
    return (F.pad(steps, (1, 0)) + F.pad(steps, (0, 1))) / 2
