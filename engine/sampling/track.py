"""One layer's latents, and the sampling that fills in those that it lacks."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from engine.plan import Window
from engine.sampling.director import Director
from engine.sampling.job import Job
from engine.sampling.leveller import FIRST_LISTEN, Leveller
from engine.sampling.sampler import sample
from engine.sampling.segments import Span, common, cut, spans_of
from engine.scene import Event


@dataclass(frozen=True)
class Run:
    """A stretch of sound with no quiet in it."""

    spans: Sequence[Span]

    @property
    def frames(self) -> range:
        return range(self.spans[0].frames.start, self.spans[-1].frames.stop)


class Track:
    def __init__(self, job: Job, sounds: Sequence[Event], windows: Sequence[Window], seeds: tuple[int, ...]) -> None:
        model = job.model
        self.job, self.sounds, self.seeds, self.duration = job, sounds, seeds, windows[-1].end
        self.frames = range(model.frames_to_decode(round(self.duration * model.rate)))
        self.values = np.zeros((len(self.frames), model.dit.config.channels + 1), np.float32)
        self.latents, self.gains = self.values[:, :-1], self.values[:, -1]  # a frame with no gain has not been made
        self._runs = _unbroken(spans_of(windows, model.rate / model.hop, len(self.frames)))

    def runs_in(self, frames: range) -> Sequence[Run]:
        first = bisect_right(self._runs, frames.start, key=lambda run: run.frames.stop)
        return self._runs[first : bisect_left(self._runs, frames.stop, key=lambda run: run.frames.start)]

    def fill(self, region: range) -> Iterator[tuple[float, int]]:
        """Samples the frames that `region` lacks, beside those it has. Yields the share done, and the first frame not final."""
        model = self.job.model
        kept = self.gains > 0
        runs = [run for run in self.runs_in(region) if not kept[as_slice(common(run.frames, region))].all()]
        spans = [Span(span.window, part) for run in runs for span in run.spans if (part := common(span.frames, region))]
        segments = cut(spans, region, model.longest_clip)
        director = Director(self.job, self.duration, self.seeds, (kept, self.latents))
        levellers = [self._level(run, region, kept) for run in reversed(runs)]
        work = len(segments) * len(director.sigmas)  # a pass for each step, and one decoding
        final = made = region.start
        sampled = sample(segments, director.denoiser_for, director.sigmas, self.job.settings.composition, model.renoises)
        for done, latents in enumerate(sampled, 1):
            if latents is not None:
                new = np.flatnonzero(~kept[made : made + len(latents)] & latents.any(1).cpu().numpy())
                self.latents[made + new] = latents.cpu().numpy()[new]
                final = made = made + len(latents)
                while levellers and (final := levellers[-1].advance(made)) >= levellers[-1].frames.stop:
                    levellers.pop()
                    final = made
            yield done / work, final

    def _level(self, run: Run, region: range, kept: np.ndarray) -> _Levelling:
        """New frames of a run that was levelled before go on at its gain."""
        levelled = run.frames.start + np.flatnonzero(kept[as_slice(run.frames)])
        frames = common(run.frames, region)
        if len(levelled) or not self.job.model.band_power:
            self.gains[as_slice(frames)] = np.interp(frames, levelled, self.gains[levelled]) if len(levelled) else 1
        return _Levelling(self, run, frames)


class _Levelling:
    """Gives a run's frames their gains as its latents arrive."""

    def __init__(self, track: Track, run: Run, frames: range) -> None:
        self._track, self.frames = track, frames
        self._next = frames.stop if track.gains[frames.start] else frames.start
        self._leveller = Leveller([sound for span in run.spans for sound in span.window.sounds])

    def advance(self, made: int) -> int:
        """Gives the first frame that has no gain yet, or no latents."""
        model, block = self._track.job.model, range(self._next, min(made, self.frames.stop))
        enough = block.stop == self.frames.stop or block.stop - self.frames.start >= FIRST_LISTEN * model.rate / model.hop
        if block and enough and model.band_power:
            power = model.band_power(torch.from_numpy(self._track.latents[as_slice(block)]))
            self._track.gains[as_slice(block)] = self._leveller(power, len(block))
            self._next = block.stop
        return min(self._next, made)


def as_slice(frames: range) -> slice:
    return slice(frames.start, frames.stop)


def _unbroken(spans: Sequence[Span]) -> list[Run]:
    runs: list[list[Span]] = []
    for span in spans:
        if not runs or runs[-1][-1].frames.stop < span.frames.start:
            runs.append([])
        runs[-1].append(span)
    return [Run(run) for run in runs]
