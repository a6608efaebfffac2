"""Stereo width for a mono ambience."""

from __future__ import annotations

from functools import cache

import numpy as np

SIDE = 0.7  # against the middle: the two channels then correlate at a third
SPREAD = 0.02  # seconds
LOWEST = 150.0  # Hz; the bass stays in the middle


def widened(mono: np.ndarray, rate: int) -> np.ndarray:
    """The side is the sound with its phases scattered, so folding the two channels to mono gives it back exactly."""
    from scipy.signal import oaconvolve  # slow to import

    side = SIDE * oaconvolve(mono, _scattering(rate))[: len(mono)]
    fading = min(round(SPREAD * rate), len(side))
    side[-fading:] *= np.linspace(1, 0, fading)
    return (np.stack([mono + side, mono - side]) / np.hypot(1, SIDE)).astype(np.float32)


@cache
def _scattering(rate: int) -> np.ndarray:
    length = round(SPREAD * rate)
    burst = np.random.default_rng(0).standard_normal(length) * np.exp(-3 * np.arange(length) / length)
    phases = np.exp(1j * np.angle(np.fft.rfft(burst)))
    return np.fft.irfft(phases * (np.fft.rfftfreq(length, 1 / rate) / LOWEST).clip(0, 1) ** 2, length).astype(np.float32)
