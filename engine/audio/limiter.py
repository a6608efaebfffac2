"""A look-ahead limiter. Its gain depends on a few milliseconds, never on the rest of the take."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

CEILING = 10 ** (-1.5 / 20)
REACH = 0.008  # seconds
BLOCK = 1 << 14  # samples; most blocks have no peak, and are skipped


def limiting_gain(audio: np.ndarray, rate: int, loop: bool = False) -> np.ndarray:
    """For each sample of (channels, samples), the gain that keeps it under the ceiling."""
    span, length = _span(rate), audio.shape[1]
    gain = np.ones(length, np.float32)
    for start in range(0, length, BLOCK):
        end = min(start + BLOCK, length)
        if span <= start and end + span <= length:
            around = audio[:, start - span : end + span]
        else:
            around = audio[
                :,
                np.arange(start - span, end + span) % length if loop else np.arange(start - span, end + span).clip(0, length - 1),
            ]
        peaks = np.abs(around).max(0)
        if peaks.max() > CEILING:
            # Smoothing over the span of the minimum cannot lift the gain above what any sample allows.
            gain[start:end] = uniform_filter1d(minimum_filter1d(CEILING / np.maximum(peaks, CEILING), span), span)[span:-span]
    return gain


class Limiter:
    """The same, on a stream."""

    def __init__(self, channels: int, rate: int) -> None:
        self._rate, self._span = rate, _span(rate)
        self._held = np.zeros((channels, self._span), np.float32)  # context already given out, then samples not yet given

    def __call__(self, audio: np.ndarray, last: bool) -> np.ndarray:
        """Takes the next samples and gives those that became final."""
        span = self._span
        audio = np.concatenate([self._held, audio], 1)
        end = audio.shape[1] if last else max(audio.shape[1] - span, span)
        self._held = audio[:, end - span :].copy()
        return (audio * limiting_gain(audio, self._rate))[:, span:end]


def _span(rate: int) -> int:
    return 2 * round(REACH * rate / 2) + 1
