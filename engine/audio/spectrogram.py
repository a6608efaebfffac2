"""A sound boiled down to a given number of columns, however long it is."""

from __future__ import annotations

from functools import cache
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

BANDS = 128
FRAME = 1024  # samples
FRAMES_AT_ONCE = 2048  # keeps memory flat for a long take
QUIETEST, LOUDEST = -82.0, -14.0  # dB, fixed so that any two pictures can be compared
LANDMARKS = {250: "250", 1000: "1k", 4000: "4k", 10_000: "10k"}  # Hz, and how an axis names them


def spectrogram(audio: np.ndarray, rate: int, columns: int, start: int = 0, end: int | None = None) -> np.ndarray:
    """Mel band levels in dB, shaped (BANDS, columns), between two samples of audio shaped (channels, samples).

    A column averages every frame in its stretch, so that no short sound falls between two columns.
    """
    end = audio.shape[1] if end is None else end
    per_column = max(1, ceil((end - start) / columns / (FRAME // 2)))
    count = columns * per_column
    firsts = (start + (np.arange(count) + 0.5) * (end - start) / count).astype(np.int64).reshape(columns, -1) - FRAME // 2
    step = max(1, FRAMES_AT_ONCE // per_column)
    power = np.concatenate([_power(audio, firsts[at : at + step]).mean(axis=1) for at in range(0, columns, step)])
    return 10 * np.log10(np.maximum(_mel_filters(rate) @ power.T, 10 ** (QUIETEST / 10)))


def peaks(audio: np.ndarray, columns: int, start: int = 0, end: int | None = None) -> np.ndarray:
    """The largest magnitude in each column's stretch."""
    part = audio[:, start:end]
    firsts = np.arange(columns) * part.shape[1] // columns
    return np.maximum(np.maximum.reduceat(part, firsts, axis=1), -np.minimum.reduceat(part, firsts, axis=1)).max(axis=0)


def landmarks(rate: int) -> dict[str, float]:
    """Frequencies to mark on an axis, each with its height from 0 to 1."""
    return {name: float(_mel(hertz) / _mel(rate / 2)) for hertz, name in LANDMARKS.items() if hertz < rate / 2}


def band_centres(rate: int) -> np.ndarray:
    """In Hz."""
    return 700 * np.expm1((np.arange(BANDS) + 0.5) / BANDS * _mel(rate / 2))


def _mel(hertz: float) -> float:
    return float(np.log1p(hertz / 700))


@cache
def _mel_filters(rate: int) -> np.ndarray:
    centres = band_centres(rate)
    widths = np.maximum(np.gradient(centres), rate / FRAME)  # a band narrower than a bin could be empty
    distances = np.abs(np.fft.rfftfreq(FRAME, 1 / rate) - centres[:, None]) / widths[:, None]
    return np.maximum(0, 1 - distances).astype(np.float32)


def _power(audio: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The spectra of the frames that begin at `firsts`, which may overhang the audio. A full-scale sine gives 1."""
    low, high = int(firsts.min()), int(firsts.max()) + FRAME
    part = audio[:, max(low, 0) : high]
    before = max(-low, 0)
    padded = np.pad(part, ((0, 0), (before, high - low - before - part.shape[1])))
    window = np.hanning(FRAME).astype(np.float32)
    frames = sliding_window_view(padded, FRAME, axis=1)[:, firsts - low] * (2 * window / window.sum())
    return (np.abs(rfft(frames)) ** 2).mean(axis=0)
