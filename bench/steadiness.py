"""Whether a long steady sound keeps its level, hides its joins and never repeats."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy.signal import resample_poly, spectrogram

from engine import Event, Scene, Settings
from engine.sampling.segments import cut

if TYPE_CHECKING:
    from engine.render import Engine

SOUNDS = ("rain falling", "an engine running", "crickets chirping")
LOOKS = 20  # a second
BANDS = 24


def steadiness(engine: Engine, settings: Settings, text: str, seconds: float = 600, seed: int = 1) -> dict[str, float]:
    take = engine.render(Scene(events=[Event(text=text, start=0, end=seconds)]), seed, settings=settings)
    power = band_power(take.audio.mean(0), take.rate)
    halves = power[: len(power) // (LOOKS // 2) * (LOOKS // 2)].reshape(-1, LOOKS // 2, BANDS).mean(1)
    levels, spectra = _decibels(halves.sum(1)), _decibels(halves / halves.sum(1, keepdims=True))
    # A change between neighbouring half seconds is "at a join" from the start of an overlap to its end.
    times = np.arange(1, len(halves)) / 2
    at_join = np.any([(start <= times) & (times <= end) for start, end in _overlaps(engine, seconds)], 0)
    level_change, spectrum_change = np.abs(np.diff(levels)), np.abs(np.diff(spectra, axis=0)).mean(1)
    slow_levels = _decibels(halves[: len(halves) // 6 * 6].sum(1).reshape(-1, 6).mean(1))
    return {
        "level change at joins, dB": level_change[at_join].mean(),
        "level change elsewhere, dB": level_change[~at_join].mean(),
        "spectrum change at joins, dB": spectrum_change[at_join].mean(),
        "spectrum change elsewhere, dB": spectrum_change[~at_join].mean(),
        "range of 3 s levels, dB": np.ptp(slow_levels),
        "likeness of the two most alike 4 s stretches (a repeat is 1)": most_alike(_decibels(power)),
    }


def _overlaps(engine: Engine, seconds: float) -> list[tuple[float, float]]:
    frame_rate = engine.rate / engine.model.hop
    segments = cut([], range(round(seconds * frame_rate)), engine.model.longest_clip)
    return [(later.frames.start / frame_rate, earlier.frames.stop / frame_rate) for earlier, later in pairwise(segments)]


def band_power(wave: np.ndarray, rate: int) -> np.ndarray:
    """(looks, bands), spaced by octaves up to 16 kHz."""
    frequencies, _, power = spectrogram(resample_poly(wave, 32_000, rate), 32_000, "hann", 32_000 // LOOKS, 0)
    return np.add.reduceat(power, np.searchsorted(frequencies, np.geomspace(100, 16_000, BANDS + 1)[:-1])).T


def most_alike(decibels: np.ndarray, length: int = 4 * LOOKS) -> float:
    """The highest correlation between the fine structure of two stretches that do not overlap, at any offset."""
    stretches = np.lib.stride_tricks.sliding_window_view(decibels.astype(np.float32), length, 0)
    stretches = (stretches - stretches.mean(2, keepdims=True)).reshape(len(stretches), -1)
    stretches /= np.linalg.norm(stretches, axis=1, keepdims=True) + 1e-9
    probes = np.arange(0, len(stretches), LOOKS)
    apart = np.abs(probes[:, None] - np.arange(len(stretches))) >= length
    return float((stretches[probes] @ stretches.T)[apart].max())


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-14)
