"""What the starter settles about a sound before it makes it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor

from engine.models.hint_rows import CONTOUR, PITCH, rows_of
from engine.models.mel import FRAME_RATE
from engine.models.melody import Tune
from engine.models.phrasing import Phrase

FIRST_BEAT = 0.02  # seconds into a sound


class Hints(NamedTuple):
    rate: float  # beats a second, or 0
    traits: Tensor
    tune: Tune | None
    phrase: Phrase | None
    pitches_of: Callable[[Tensor], Tensor]  # latents

    def at(self, frames: range, start: float, end: float, kept: tuple[Tensor, Tensor] | None) -> Tensor:
        """A row for each frame. The sound's times are in seconds. `kept` is which frames an edit keeps, with their latents."""
        cycles = (torch.tensor(frames, dtype=torch.float64) / FRAME_RATE - start - FIRST_BEAT) * self.rate % 1
        rows, whole = rows_of(self.rate, cycles, self.traits), range(int(start * FRAME_RATE), round(end * FRAME_RATE))
        if self.tune:
            known = {}
            if kept:
                known = dict(zip(compress(frames, kept[0].tolist()), self.pitches_of(kept[1]).tolist(), strict=True))
            rows[:, PITCH] = torch.tensor(self.tune.at(frames, whole.stop, known))
        if self.phrase and not kept:
            rows[:, CONTOUR] = self.phrase.at(frames, whole, rows)
        return rows
