"""A take in which each event is a clip of its own. A clip that an earlier take has is used again."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from engine.audio.trimming import LONGEST_LEAD, RING, trimmed
from engine.audio.width import widened
from engine.looping import Seam
from engine.mixes.changes import Redo
from engine.mixing import Mixer
from engine.plan import Plan, Window
from engine.planning.captions import caption_together
from engine.planning.words import is_steady, is_struck
from engine.sampling.job import Job
from engine.sampling.playback import Playback
from engine.sampling.track import Track
from engine.scene import Event, lane_of
from engine.source import Asked, Source
from engine.take import Progress, Take

SAME_LENGTH = 0.002  # seconds: a move may round an event's two ends differently
AMBIENCE = 8.0  # seconds past which any sound is given width


class Stems:
    def __init__(self, job: Job, take: Take, previous: Take | None, redo: Redo | None) -> None:
        self._job, self._take = job, take
        plan, earlier = take.plan, previous.sources if previous else ()
        self._sounds = Seam(plan).unrolled(plan.sounds) if take.loop else plan.sounds
        self._asked = [job.asked(sound) for sound in self._sounds]
        self._seeds = _seeds(plan, take.seed, _inherited(self._asked, earlier), redo)
        made: defaultdict[tuple[str, str, int], list[Source]] = defaultdict(list)
        for source in earlier:
            made[source.sounds[0].text, source.sounds[0].voice, source.seed].append(source)
        self._sources = [
            _moved(made[asked.text, asked.voice, seed], asked) for asked, seed in zip(self._asked, self._seeds, strict=True)
        ]
        self.lacking = [index for index, source in enumerate(self._sources) if source is None]

    def render(self) -> Iterator[Progress]:
        take = self._take
        take = replace(take, audio=np.zeros((2, round(take.plan.duration * take.rate)), np.float32))
        self._job.hear_references(self._sounds[index] for index in self.lacking)
        lengths = {index: self._sounds[index].end - self._sounds[index].start + RING for index in self.lacking}
        work, done = sum(lengths.values()) * 1.01, 0.0
        for index, length in lengths.items():
            for share in self._make(index):
                yield Progress(take, 0, (done + share * length) / work)
            done += length
        sources = tuple(filter(None, self._sources))
        audio = Mixer(take.plan, sources, take.rate, take.loop).mix()
        yield Progress(replace(take, audio=audio, sources=sources), audio.shape[1], 1.0)

    def _make(self, index: int) -> Iterator[float]:
        """Renders one sound as a small scene, with time to spare before its onset and after its end."""
        sound, model = self._sounds[index], self._job.model
        length = round(sound.end - sound.start, 3)
        alone = sound.model_copy(update={"start": 0.0, "end": length + LONGEST_LEAD + RING})
        track = Track(self._job, [alone], [Window(0, alone.end, (alone,), caption_together([sound.text]))], (self._seeds[index],))
        audio = np.zeros((model.channels, round(alone.end * model.rate)), np.float32)
        playback = Playback(track, audio, range(audio.shape[1]))
        for share, final in track.fill(track.frames):
            playback.advance(final)
            yield share
        is_ambience = is_steady(sound.text) or length > AMBIENCE
        clip = trimmed(audio, length, model.rate, is_struck(sound.text), is_ambience)
        if is_ambience and len(clip) == 1:
            clip = widened(clip[0], model.rate)
        self._sources[index] = Source((self._asked[index],), self._seeds[index], clip)


def _moved(sources: Sequence[Source], asked: Asked) -> Source | None:
    """The clip keeps the length that it was made for, so that roundings do not add up over many moves."""
    for source in sources:
        length = source.sounds[0].end - source.sounds[0].start
        if abs(length - (asked.end - asked.start)) < SAME_LENGTH:
            return replace(source, sounds=(replace(asked, end=asked.start + length),))
    return None


def _inherited(sounds: Sequence[Asked], earlier: Sequence[Source]) -> dict[int, int]:
    """The seeds of the sounds that an earlier take had, by index. With no id, one is known by its place, or else its order."""
    seeds: dict[int, int] = {}
    left = dict(enumerate(earlier))
    for identity in (
        lambda sound: sound.id or (sound.text, sound.start),
        lambda sound: sound.id or (sound.text, round(sound.end - sound.start, 2)),
        lambda sound: sound.id or sound.text,
    ):
        numbers = defaultdict(list)
        for number, source in reversed(left.items()):
            numbers[identity(source.sounds[0])].append(number)
        for index, sound in enumerate(sounds):
            if index not in seeds and (found := numbers[identity(sound)]):
                seeds[index] = left.pop(found.pop()).seed
    return seeds


def _seeds(plan: Plan, seed: int, inherited: dict[int, int], redo: Redo | None) -> list[int]:
    kept = {index: own for index, own in inherited.items() if not _is_redone(plan.sounds[index], index, redo)}
    used = set(kept.values())
    turns: defaultdict[str, Iterator[int]] = defaultdict(count)

    def drawn(sound: Event) -> int:
        name = lane_of(sound.text)
        digests = (hashlib.blake2b(f"{seed} {turn} {name}".encode(), digest_size=6).digest() for turn in turns[name])
        return next(own for own in map(int.from_bytes, digests) if own not in used)

    return [
        sound.seed if sound.seed is not None else kept[index] if index in kept else drawn(sound)
        for index, sound in enumerate(plan.sounds)
    ]


def _is_redone(sound: Event, index: int, redo: Redo | None) -> bool:
    """A clip is redone whole or not at all, so a selection takes those that lie mostly inside it."""
    if redo is None or sound.locked:
        return False
    if isinstance(redo, int):
        return index == redo
    return min(sound.end, redo[1]) - max(sound.start, redo[0]) >= (sound.end - sound.start) / 2
