"""Bringing a sound to the delivered rate and loudness, with its true peaks held down."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from engine.audio.write import BLOCK, Encoding, blocks_of
from engine.delivery.meter import SILENCE, measure, measure_file
from engine.delivery.peaks import Peaks, gains_between, limiting_curve, sample_peaks
from engine.delivery.resampling import resampled
from engine.errors import CuelineError

HIGHEST_PEAK = -1.0  # dBTP
METERS_DIFFER = 0.2  # dB
CEILING, LOSSY_CEILING = -1.5, -2.0  # dB. Lossy encoding raises peaks.
NEAR_ENOUGH, WORTH_A_NOTE = 0.05, 0.5  # LU from the target
MOST_PUSH = 12.0  # dB of gain added to make up for limiting. More would crush the sound.
MOST_TRIES = 8
FULL_SCALE = 0.999


class Master:
    """One gain curve, fitted to a mix. Its parts get the same curve, and so still sum to it."""

    def __init__(
        self,
        audio: np.ndarray,
        rate: int,
        encoding: Encoding,
        loudness: float | None,
        loop: bool = False,
        parts: Iterable[np.ndarray] = (),
    ) -> None:
        self.encoding, self._rate, self._target, self._loop = encoding, rate, loudness, loop
        self._audio = self._resampled(audio)
        self._curve: np.ndarray | None = None
        self._reached: float | None = None
        # A part can be higher than the mix, where others cancel it. It need only stay under full scale.
        self._part_peaks = np.zeros(1, np.float32)
        for part in () if encoding.depth == "float" else parts:
            self._part_peaks = np.maximum(self._part_peaks, sample_peaks(self._resampled(part)) / FULL_SCALE)
        if encoding.is_lossy or encoding.rate != rate or loudness is not None:
            self._peaks = Peaks(self._audio, loop)
            self._ceiling = LOSSY_CEILING if encoding.is_lossy else CEILING
            self._fit(loudness)
        elif self._part_peaks.max() > 1:
            self._curve = limiting_curve(self._part_peaks, 1, rate, loop)

    @property
    def length(self) -> int:
        return self._audio.shape[1]

    @property
    def notes(self) -> list[str]:
        if self._target is None or self._reached is None or abs(self._reached - self._target) <= WORTH_A_NOTE:
            return []
        if self._reached <= SILENCE:
            return ["The sound is too quiet to have a loudness, so its level was kept."]
        return [f"The loudness is {self._reached:.1f} LUFS, not {self._target:g}: more limiting would crush its peaks."]

    def blocks(self, part: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Of the mix, or of one of its parts."""
        for number, block in enumerate(blocks_of(self._audio if part is None else self._resampled(part))):
            start = number * BLOCK
            yield block if self._curve is None else block * gains_between(self._curve, start, start + block.shape[1], self._loop)

    def write(self, path: Path, encode: Callable[[Iterator[np.ndarray]], None]) -> None:
        """Has `encode` write the mix to `path`. What a lossy codec does to peaks is known only by decoding it."""
        for attempt in range(MOST_TRIES):
            encode(self.blocks())
            if not self.encoding.is_lossy:
                return
            loudness, peak = measure_file(path)
            over = peak - (HIGHEST_PEAK - METERS_DIFFER)
            lost = self._reached - loudness if self._reached and loudness > SILENCE else 0.0
            if over <= 0 and (attempt or abs(lost) < WORTH_A_NOTE / 2):
                self._reached = self._reached and loudness
                return
            self._ceiling -= max(over + METERS_DIFFER, 0) * (1 + attempt / 2)
            self._fit(None if self._target is None else self._target + lost)
        raise CuelineError(f"This sound's peaks stay above {HIGHEST_PEAK:g} dBTP once encoded. Use a lossless format.")

    def _fit(self, target: float | None) -> None:
        self._curve = None
        self._reached = None if target is None else self._loudness()
        if target is None or self._reached is None or self._reached <= SILENCE:
            self._limit(0.0)
            return
        gain, step = 0.0, target - self._reached
        most = step + MOST_PUSH
        for attempt in range(MOST_TRIES):
            gain += step
            self._limit(gain)
            before, self._reached = self._reached, self._loudness()
            short = target - self._reached
            if abs(short) < NEAR_ENOUGH or (short > 0 and gain >= most - NEAR_ENOUGH):
                return
            # Limiting takes back part of each decibel.
            slope = min(max((self._reached - before) / step, 0.1), 1.0) if attempt else 1.0
            step = min(short / slope, most - gain)

    def _limit(self, decibels: float) -> None:
        gain, ceiling = 10 ** (decibels / 20), 10 ** (self._ceiling / 20)
        peaks = np.maximum(self._peaks.above(ceiling / gain), self._part_peaks * ceiling)
        self._curve = gain * limiting_curve(peaks, ceiling / gain, self.encoding.rate, self._loop)

    def _loudness(self) -> float:
        return measure(self.blocks(), self.encoding.rate, self.encoding.channels).loudness

    def _resampled(self, audio: np.ndarray) -> np.ndarray:
        return resampled(audio, self._rate, self.encoding.rate, self._loop)
