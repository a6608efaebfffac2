"""Bringing a stretch of sound to a set loudness, for a model whose own level wanders."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from engine.models import mel
from engine.scene import Event
from engine.style.pieces import level_gain

FIRST_LISTEN = 4.0  # seconds heard before the first gain is chosen
MOST_GAIN = 36.0  # dB
FASTEST = 0.3  # dB a second: enough to undo drift, and too slow to flatten a decay
BY_LENGTH = ((4.0, 7.0, 30.0), (0.0, -3.5, -6.0))  # a sound that goes on sits under the others: seconds, and decibels


class Leveller:
    """The gain depends on the sound so far and on the block at hand, never on the rest of the take."""

    def __init__(self, sounds: Sequence[Event]) -> None:
        """The level is that of the most prominent of `sounds`."""
        self._offset = max(float(np.interp(sound.end - sound.start, *BY_LENGTH)) for sound in sounds)
        self._gain: float | None = None

    def __call__(self, power: Tensor, frames: int) -> np.ndarray:
        """Takes the next block's band power, and gives a factor for each of its latent frames."""
        most = FASTEST * len(power) * mel.HOP / mel.RATE
        wanted = min(10 * math.log10(level_gain(power)) + self._offset, MOST_GAIN)
        before = wanted if self._gain is None else self._gain
        self._gain = float(np.clip(wanted, before - most, before + most))
        return 10 ** (np.linspace(before, self._gain, frames) / 20)
