"""What an edit leaves of a blend: which sounds carry on, and which stretches of time differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.planning.words import is_steady
from engine.source import Asked, Source

LASTING = 8.0  # seconds; a longer sound, like a steady one, has no one onset, so it can keep its middle when its start moves
SAME = 1e-6  # seconds

Stretch = tuple[float, float]
Redo = Stretch | int  # in seconds, or an event's index


class Changes(NamedTuple):
    placed: dict[int, int]  # the layer of each sound that carries on, by its index
    gone: dict[int, list[Stretch]]  # by layer: where it held a sound that it no longer does
    new: dict[int, list[Stretch]]  # by a sound's index: where it was not heard before


def compare(sounds: Sequence[Asked], layers: Sequence[Source]) -> Changes:
    earlier: defaultdict[tuple[str, str], list[tuple[int, Asked]]] = defaultdict(list)
    in_place: defaultdict[tuple[str, str, float, float], list[tuple[int, Asked]]] = defaultdict(list)
    for layer, source in enumerate(layers):
        for old in source.sounds:
            in_place[old.text, old.voice, old.start, old.end].append((layer, old))
    changes = Changes({}, defaultdict(list), {})
    for index, sound in enumerate(sounds):
        if same := in_place[sound.text, sound.voice, sound.start, sound.end]:
            changes.placed[index] = same.pop(0)[0]
    for (text, voice, *_), left in in_place.items():
        earlier[text, voice] += left
    for index, sound in enumerate(sounds):
        if index in changes.placed:
            continue
        alike = earlier[sound.text, sound.voice]
        if match := next((pair for pair in alike if _carries_on(pair[1], sound)), None):
            alike.remove(match)
            layer, old = match
            changes.placed[index] = layer
            changes.gone[layer] += _outside(old, sound)
        changes.new[index] = _outside(sound, match[1]) if match else [(sound.start, sound.end)]
    for layer, old in (pair for left in earlier.values() for pair in left):
        changes.gone[layer].append((old.start, old.end))
    return changes


def _carries_on(old: Asked, new: Asked) -> bool:
    if min(old.end, new.end) <= max(old.start, new.start):
        return False
    return abs(old.start - new.start) < SAME or is_steady(new.text) or min(old.end - old.start, new.end - new.start) > LASTING


def _outside(sound: Asked, other: Asked) -> list[Stretch]:
    return [(start, end) for start, end in ((sound.start, other.start), (other.end, sound.end)) if end - start > SAME]


def merged(stretches: Iterable[range], gap: int = 0) -> list[range]:
    """In order, with those that come within `gap` of each other joined."""
    joined: list[range] = []
    for stretch in sorted(filter(None, stretches), key=lambda stretch: stretch.start):
        if joined and stretch.start <= joined[-1].stop + gap:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, stretch.stop))
        else:
            joined.append(stretch)
    return joined
