"""One layer, from its windows to its samples."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from engine.audio.edges import edge_gains
from engine.audio.leveller import Leveller
from engine.models.model import Model
from engine.plan import Window
from engine.planning.words import is_steady
from engine.sampling.director import Director
from engine.sampling.sampler import sample
from engine.sampling.segments import Span, common, cut, spans_of

STEADY_DB = -4.0  # rain, wind and the like sit under other sounds
BY_LENGTH = ((3.0, 6.0, 15.0), (0.0, -3.0, -6.0))  # and so does anything that goes on: seconds, and decibels


def add_track(
    audio: np.ndarray, windows: Sequence[Window], model: Model, director: Director, composition: str, seeds: tuple[int, ...]
) -> Iterator[tuple[float, int]]:
    """Adds the layer into `audio`. After each piece of work, yields the share done and how many samples are whole."""
    frames = model.frames_to_decode(audio.shape[1])
    spans = spans_of(windows, model.rate / model.hop, frames)
    segments = cut(spans, frames, model.longest_clip)
    waiting = deque(_Run(run, model, seeds) for run in _unbroken(spans))
    work = len(segments) * len(director.sigmas)  # a pass for each step, and one decoding
    block = range(0)
    for done, latents in enumerate(sample(segments, director.denoiser_for, director.sigmas, composition, model.renoises), 1):
        if latents is not None:
            block = range(block.stop, block.stop + len(latents))
            while waiting and (part := common(waiting[0].frames, block)):
                waiting[0].add_to(audio, latents[part.start - block.start : part.stop - block.start], part)
                if part.stop < waiting[0].frames.stop:
                    break
                waiting.popleft()
        yield done / work, min(waiting[0].written if waiting else audio.shape[1], block.stop * model.hop, audio.shape[1])


class _Run:
    """A stretch of sound with no quiet in it. It is decoded, levelled and given its edges as its latents arrive."""

    def __init__(self, spans: Sequence[Span], model: Model, seeds: tuple[int, ...]) -> None:
        self.frames = range(spans[0].frames.start, spans[-1].frames.stop)
        self.written = self.frames.start * model.hop
        self._start, self._end, self._rate = spans[0].window.start, spans[-1].window.end, model.rate
        self._decode = model.decoder((*seeds, self.frames.start))
        self._level = Leveller(model.channels, model.rate, _loudness(spans)) if model.needs_levelling else None

    def add_to(self, audio: np.ndarray, latents: Tensor, frames: range) -> None:
        last, length = frames.stop == self.frames.stop, audio.shape[1]
        sound = self._decode(latents, last)
        sound = (self._level(sound, last) if self._level else sound)[:, : max(length - self.written, 0)]
        samples = range(self.written, self.written + sound.shape[1])
        audio[:, samples.start : samples.stop] += sound * edge_gains(samples, self._start, self._end, length, self._rate)
        self.written = samples.stop


def _unbroken(spans: Sequence[Span]) -> list[list[Span]]:
    runs: list[list[Span]] = []
    for span in spans:
        if not runs or runs[-1][-1].frames.stop < span.frames.start:
            runs.append([])
        runs[-1].append(span)
    return runs


def _loudness(spans: Sequence[Span]) -> float:
    """In decibels from the standard level: that of the run's most prominent sound."""
    sounds = {id(sound): sound for span in spans for sound in span.window.sounds}.values()
    return max(STEADY_DB * is_steady(s.text) + float(np.interp(s.end - s.start, *BY_LENGTH)) for s in sounds)
