"""A whole blend: its layers are sampled side by side, and early audio is final while later audio is being made."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.audio.limiter import Limiter, limiting_gain
from engine.looping import Seam
from engine.sampling.job import Job
from engine.sampling.layers import share_out, windows_of
from engine.sampling.playback import Playback
from engine.sampling.track import Track
from engine.scene import Event
from engine.source import Source
from engine.take import Progress, Take


class Blend:
    def __init__(self, job: Job, take: Take) -> None:
        self.job, self.take, self.length = job, take, round(take.plan.duration * take.rate)
        self.seam = Seam(take.plan) if take.loop else None
        self.sounds: Sequence[Event] = self.seam.unrolled(take.plan.sounds) if self.seam else take.plan.sounds
        self.duration = take.plan.duration + (self.seam.overhang if self.seam else 0)

    def tracks(self, placed: Mapping[int, int]) -> list[Track]:
        """`placed` has the layers of some sounds, by their index."""
        job, tracks = self.job, []
        count = 1 if job.settings.timing == "off" else job.settings.layers or job.model.layers
        layers = share_out(self.sounds, count, placed)
        for layer in range(max(layers, default=-1) + 1):
            sounds = [sound for sound, own in zip(self.sounds, layers, strict=True) if own == layer]
            windows = windows_of(sounds, self.duration, self.take.plan, job.settings)
            if self.seam:
                self.seam.make_way(windows)
            tracks.append(Track(job, sounds, windows, (self.take.seed, layer)))
        return tracks

    def render(self, tracks: Sequence[Track]) -> Iterator[Progress]:
        """Samples whatever the tracks lack, and decodes all of them."""
        take = self.take
        audio = np.zeros((self.job.model.channels, round(self.duration * take.rate)), np.float32)
        take = replace(take, audio=audio[:, : self.length])
        playbacks = [Playback(track, audio, range(audio.shape[1]), self.seam) for track in tracks]
        limit = Limiter(len(audio), take.rate)
        mixed = ready = 0
        # The layers have the same segments, so they keep in step.
        for reports in zip(*(track.fill(track.frames) for track in tracks), strict=True):
            whole = min(playback.advance(final) for playback, (_, final) in zip(playbacks, reports, strict=True))
            if whole > mixed and not self.seam:
                limited = limit(audio[:, mixed:whole], whole == audio.shape[1])
                audio[:, ready : ready + limited.shape[1]] = limited
                mixed, ready = whole, ready + limited.shape[1]
            if (fraction := reports[0][0]) < 1:
                yield Progress(take, ready, fraction)
        if self.seam:
            audio[:, : audio.shape[1] - self.length] += audio[:, self.length :]
            take.audio[:] *= limiting_gain(take.audio, take.rate, loop=True)
        yield self.finished(np.ascontiguousarray(take.audio), tracks)

    def finished(self, audio: np.ndarray, tracks: Sequence[Track]) -> Progress:
        sources = tuple(Source(tuple(map(self.job.asked, track.sounds)), self.take.seed, track.values) for track in tracks)
        return Progress(replace(self.take, audio=audio, sources=sources), self.length, 1.0)


def render_blend(job: Job, take: Take) -> Iterator[Progress]:
    job.hear_references(take.plan.sounds)
    blend = Blend(job, take)
    return blend.render(blend.tracks({}))
