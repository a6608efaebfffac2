"""A look-ahead limiter. Its gain depends on a few milliseconds, never on the rest of the take."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

CEILING = 10 ** (-1.5 / 20)
REACH = 0.008  # seconds


class Limiter:
    def __init__(self, channels: int, rate: int) -> None:
        self._span = 2 * round(REACH * rate / 2) + 1
        self._held = np.zeros((channels, self._span), np.float32)  # context already given out, then samples not yet given

    def __call__(self, audio: np.ndarray, last: bool) -> np.ndarray:
        """Takes the next samples and gives those that became final."""
        span = self._span
        audio = np.concatenate([self._held, audio], 1)
        end = audio.shape[1] if last else max(audio.shape[1] - span, span)
        self._held = audio[:, end - span :].copy()
        allowed = CEILING / np.maximum(np.abs(audio).max(0), CEILING)
        # Smoothing over the span of the minimum cannot lift the gain above what any sample allows.
        gain = uniform_filter1d(minimum_filter1d(allowed, span), span)
        return (audio * gain)[:, span:end]
