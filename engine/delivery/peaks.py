"""A limiter that heeds the peaks between samples. It gives a gain curve, so that stems can share it."""

from __future__ import annotations

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from engine.audio.write import BLOCK

CELL = 64  # samples that share a point of the curve
REACH = 0.01  # seconds over which the gain falls before a peak, and again rises after it
OVERSAMPLING = 4
MARGIN = 1024  # samples of context on each side of a block
MOST_OVERSHOOT = 3.0  # of a true peak over the samples near it


class Peaks:
    """The highest level in each cell. Oversampling is slow, so it waits until a block could matter."""

    def __init__(self, audio: np.ndarray, loop: bool) -> None:
        self._audio, self._loop = audio, loop
        self._rough = list(range(0, audio.shape[1], BLOCK))
        self._levels = sample_peaks(audio)

    def above(self, level: float) -> np.ndarray:
        """True peaks wherever they could pass `level`, and sample peaks elsewhere."""
        rough, self._rough = self._rough, []
        for start in rough:
            cells = self._levels[start // CELL : (start + BLOCK) // CELL]
            if cells.max() * MOST_OVERSHOOT > level:
                np.maximum(cells, self._true_peaks(start), out=cells)
            else:
                self._rough.append(start)
        return self._levels

    def _true_peaks(self, start: int) -> np.ndarray:
        length = self._audio.shape[1]
        stop = min(start + BLOCK, length)
        edges = np.r_[start - MARGIN : start, stop : stop + MARGIN]
        before, after = np.hsplit(self._audio[:, edges % length] * (self._loop | (edges % length == edges)), 2)
        # By FFT, since a short filter misses a decibel of what lies near the top of the band.
        size = next_fast_len(stop - start + 2 * MARGIN, real=True)
        spectrum = rfft(np.hstack([before, self._audio[:, start:stop], after]), size, norm="forward")
        fine = irfft(spectrum, size * OVERSAMPLING, norm="forward")[:, MARGIN * OVERSAMPLING :]
        return _highest(fine[:, : (stop - start) * OVERSAMPLING], CELL * OVERSAMPLING)


def sample_peaks(audio: np.ndarray) -> np.ndarray:
    return np.concatenate([_highest(audio[:, start : start + BLOCK], CELL) for start in range(0, audio.shape[1], BLOCK)])


def limiting_curve(peaks: np.ndarray, ceiling: float, rate: int, loop: bool) -> np.ndarray:
    """A gain for each cell. Smoothing over less than the span of the minimum cannot lift it above what a peak allows."""
    span = 2 * round(REACH * rate / CELL / 2) + 1
    allowed = minimum_filter1d(ceiling / np.maximum(peaks, ceiling), span + 2, mode="wrap" if loop else "nearest")
    return uniform_filter1d(allowed, span, mode="wrap" if loop else "nearest")


def gains_between(curve: np.ndarray, start: int, stop: int, loop: bool) -> np.ndarray:
    """The curve at each sample of a block."""
    points = curve.take(np.arange(start // CELL, -(-stop // CELL) + 1), mode="wrap" if loop else "clip")
    return (points[:-1, None] + np.diff(points)[:, None] * (np.arange(CELL, dtype=np.float32) / CELL)).ravel()[: stop - start]


def _highest(audio: np.ndarray, cell: int) -> np.ndarray:
    return np.maximum.reduceat(np.abs(audio).max(0), np.arange(0, audio.shape[1], cell))
