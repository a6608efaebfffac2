"""Bringing a stretch of sound to a set loudness, for a model whose own level wanders."""

from __future__ import annotations

import math

import numpy as np
import torch

from engine.models import mel
from engine.style.pieces import level_gain

FIRST_LISTEN = 4.0  # seconds heard before the first gain is chosen
MOST_GAIN = 36.0  # dB
FASTEST = 0.3  # dB a second: enough to undo drift, and too slow to flatten a decay


class Leveller:
    """The gain depends on the sound so far and on the block at hand, never on the rest of the take."""

    def __init__(self, channels: int, rate: int, offset_db: float) -> None:
        self._rate, self._offset = rate, offset_db
        self._held = np.zeros((channels, 0), np.float32)
        self._gain: float | None = None

    def __call__(self, audio: np.ndarray, last: bool) -> np.ndarray:
        """Takes the next samples and gives those that became final."""
        audio, self._held = np.concatenate([self._held, audio], 1), self._held[:, :0]
        seconds = audio.shape[1] / self._rate
        if not audio.size or (self._gain is None and seconds < FIRST_LISTEN and not last):
            self._held = audio
            return audio[:, :0]
        wanted = min(10 * math.log10(level_gain(mel.band_power(torch.from_numpy(audio.mean(0))))) + self._offset, MOST_GAIN)
        before = wanted if self._gain is None else self._gain
        self._gain = float(np.clip(wanted, before - FASTEST * seconds, before + FASTEST * seconds))
        return audio * 10 ** (np.linspace(before, self._gain, audio.shape[1], dtype=np.float32) / 20)
