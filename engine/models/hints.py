"""What the starter settles about a sound before it makes it."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from engine.models.traits import TRAITS

HINTS = 2 + TRAITS  # in a frame's row
FIRST_BEAT = 0.02  # seconds into a sound


class Hints(NamedTuple):
    rate: float  # beats a second, or 0
    traits: Tensor

    def at(self, ages: Tensor) -> Tensor:
        """A row for each frame, from the seconds since its sound began: the rate, how far into a beat, then the traits."""
        cycles = (ages - FIRST_BEAT) * self.rate % 1
        beats = torch.stack([torch.full_like(ages, self.rate), cycles], 1).float().to(self.traits.device)
        return torch.cat([beats, self.traits.expand(len(ages), -1)], 1)
