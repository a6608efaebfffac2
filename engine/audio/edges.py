"""The edges of a stretch of sound, placed to the sample: a quick attack and a short release."""

from __future__ import annotations

import numpy as np

ATTACK = 0.005  # seconds
RELEASE = 0.08  # seconds that a sound takes to die away after its end
LAST_RELEASE = 0.05  # seconds before the end of the file, where there is no room to ring on


def edge_gains(samples: range, start: float, end: float, length: int, rate: int) -> np.ndarray:
    """The gain at each of `samples`, for a sound from `start` to `end` seconds in a take of `length` samples."""
    times = np.arange(samples.start, samples.stop) / rate
    last = (length - 1) / rate
    ramps = (times - start) / ATTACK, (end + RELEASE - times) / RELEASE, (last - times) / min(LAST_RELEASE, last / 4)
    return np.sin(np.minimum.reduce(ramps).clip(0, 1).astype(np.float32) * np.float32(np.pi / 2)) ** 2


def ramp(length: int) -> np.ndarray:
    """A quarter of a sine, up from zero. With its mirror image it keeps power, and squared it keeps amplitude."""
    return np.sin(np.arange(length, dtype=np.float32) * np.float32(np.pi / 2 / max(length, 1)))


def cross_fade(leaving: np.ndarray, entering: np.ndarray) -> np.ndarray:
    """Keeps the level, whether the two are the same waveform or unrelated ones."""
    rising = ramp(leaving.shape[1]) ** 2
    alike = max(float(np.vdot(leaving, entering) / (np.linalg.norm(leaving) * np.linalg.norm(entering) + 1e-12)), 0)
    mixed = (leaving * (1 - rising) + entering * rising) / np.sqrt(1 - 2 * rising * (1 - rising) * (1 - alike))
    loudest = max(np.abs(leaving).max(), np.abs(entering).max())
    return mixed.clip(-loudest, loudest)
