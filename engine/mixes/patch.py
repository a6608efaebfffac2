"""A local change to a blend: new frames are sampled beside those that stay, and spliced into the earlier audio."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from engine.audio.edges import LAST_RELEASE, RELEASE, cross_fade
from engine.audio.limiter import limiting_gain
from engine.looping import OVERHANG
from engine.mixes.blend import Blend
from engine.mixes.changes import Redo, Stretch, compare, merged
from engine.sampling.job import Job
from engine.sampling.playback import Playback
from engine.sampling.segments import common
from engine.sampling.track import Track, as_slice
from engine.scene import Event
from engine.take import Progress, Take

CONTEXT = 2.0  # seconds of what stays that the model hears on each side
SPLICE = 0.03  # seconds of cross-fade
SAMPLING_SHARE = 0.9  # of the progress shown


def render_patch(job: Job, take: Take, previous: Take, redo: Redo | None) -> Iterator[Progress]:
    blend = Blend(job, take)
    changes = compare([job.asked(sound) for sound in blend.sounds], previous.sources)
    tracks = blend.tracks(changes.placed)
    new = {id(blend.sounds[index]): stretches for index, stretches in changes.new.items()}
    changed = [stretch for stretches in (*changes.gone.values(), *new.values()) for stretch in stretches]
    holes = []
    for layer, track in enumerate(tracks):
        stale = [stretch for sound in track.sounds for stretch in new.get(id(sound), ())]
        if layer < len(previous.sources):
            _inherit(track, previous.sources[layer].values)
        _forget(track, stale, changes.gone[layer], _redone(blend, track, redo))
        holes += [(track, hole) for hole in _holes(track)]
    job.hear_references(sound for track, hole in holes for sound in _sounds_in(track, hole))

    model = job.model
    stretches = [range(round(start * take.rate), round((end + RELEASE) * take.rate)) for start, end in changed]
    stretches += [range(hole.start * model.hop, hole.stop * model.hop) for _, hole in holes]
    splices = _to_splice(blend, previous, stretches)
    if splices is None:
        yield from blend.render(tracks)
        return

    audio = np.zeros((model.channels, blend.length), np.float32)
    audio[:, : previous.audio.shape[1]] = previous.audio[:, : blend.length]
    take, context = replace(take, audio=audio), round(CONTEXT * model.rate / model.hop)
    regions = [
        (track, common(range(joined.start - context, joined.stop + context), track.frames))
        for track in tracks
        for joined in merged((hole for own, hole in holes if own is track), context)
    ]
    work, done = sum(len(region) for _, region in regions), 0
    for track, region in regions:
        for share, _ in track.fill(region):
            yield Progress(take, 0, SAMPLING_SHARE * (done + share * len(region)) / work)
        done += len(region)
    for stretch in splices:
        _splice(audio, stretch, blend, tracks)
    yield blend.finished(audio, tracks)


def _inherit(track: Track, values: np.ndarray) -> None:
    for run in track.runs_in(track.frames):
        frames = as_slice(common(run.frames, range(len(values))))
        track.values[frames] = values[frames]


def _redone(blend: Blend, track: Track, redo: Redo | None) -> list[Stretch]:
    if isinstance(redo, int):
        return [(sound.start, sound.end) for sound in track.sounds if sound is blend.sounds[redo]]
    if redo is None:
        return []
    start, end = redo
    return [(start, blend.duration if end >= blend.take.plan.duration else end)]


def _forget(track: Track, new: Sequence[Stretch], gone: Sequence[Stretch], redone: Sequence[Stretch]) -> None:
    """Marks the frames that no longer hold what is asked."""
    rate = track.job.model.rate / track.job.model.hop
    stale = np.zeros(len(track.frames), bool)

    def frames(start: float, end: float) -> slice:
        return slice(math.floor(start * rate), math.ceil(end * rate))

    for start, end in redone:
        stale[frames(start, end + RELEASE * any(sound.end == end for sound in track.sounds))] = True
    for sound in track.sounds:
        if sound.locked:
            stale[frames(sound.start, sound.end + RELEASE)] = False
    for start, end in new:
        stale[frames(start, end + RELEASE)] = True
    for start, end in gone:  # where another sound shared the frames. A sound that was only trimmed keeps its release.
        if any(sound.start < end and sound.end > start for sound in track.sounds):
            stale[frames(start, end)] = True
    track.values[stale] = 0


def _holes(track: Track) -> list[range]:
    lacking = np.zeros(len(track.frames) + 2, bool)
    for run in track.runs_in(track.frames):
        lacking[run.frames.start + 1 : run.frames.stop + 1] = track.gains[as_slice(run.frames)] == 0
    return [range(start, stop) for start, stop in np.flatnonzero(np.diff(lacking)).reshape(-1, 2).tolist()]


def _sounds_in(track: Track, hole: range) -> Iterator[Event]:
    return (sound for run in track.runs_in(hole) for span in run.spans for sound in span.window.sounds)


def _to_splice(blend: Blend, previous: Take, stretches: list[range]) -> list[range] | None:
    """The stretches of samples to decode again, cross-fades included, or None for all. In a loop one may pass the end."""
    length, rate = blend.length, blend.take.rate
    fade, before = round(SPLICE * rate), previous.audio.shape[1]
    if before != length or previous.loop != blend.take.loop:
        stretches += [range(min(before, length) - round(LAST_RELEASE * rate), length)]
        stretches += [range(round(OVERHANG * rate))] * (previous.loop or blend.take.loop)
    stretches = merged(range(stretch.start - fade, stretch.stop + fade) for stretch in stretches)
    if not blend.seam:
        return [part for stretch in stretches if (part := common(stretch, range(-fade, length + fade)))]
    overhang = round(blend.seam.overhang * rate) + fade
    if not stretches or (stretches[0].start >= overhang and stretches[-1].stop <= length):
        return stretches
    # The seam's two sides are decoded as one, so its stretch is moved past the end.
    opening, *rest = merged([range(-fade, overhang), *stretches])
    around = merged([*(common(stretch, range(length)) for stretch in rest), range(length - fade, length + opening.stop)])
    return around if around[0].start >= opening.stop else None


def _splice(audio: np.ndarray, stretch: range, blend: Blend, tracks: Sequence[Track]) -> None:
    length, rate = blend.length, blend.take.rate
    new = np.zeros((len(audio), len(stretch)), np.float32)
    turns = [range(stretch.start - turn, stretch.stop - turn) for turn in ((0, length) if blend.seam else (0,))]
    for samples, track in product(turns, tracks):
        Playback(track, new, samples, blend.seam).advance(len(track.frames))
    new *= limiting_gain(new, rate)
    fade = round(SPLICE * rate)
    new[:, :fade] = cross_fade(audio[:, np.array(stretch[:fade]) % length], new[:, :fade])
    new[:, -fade:] = cross_fade(new[:, -fade:], audio[:, np.array(stretch[-fade:]) % length])
    for samples in turns:
        if inside := common(samples, range(length)):
            audio[:, as_slice(inside)] = new[:, inside.start - samples.start : inside.stop - samples.start]
