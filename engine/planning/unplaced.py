"""Finding a place for the sounds that only the caption names."""

from __future__ import annotations

import heapq
import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.planning.windows import stretches
from engine.planning.words import (
    is_steady,
    only_describes,
    say_the_same,
    split_off_backdrop,
    split_off_negation,
    stems,
)
from engine.scene import Event, Scene

ROOM_ENOUGH = 0.5  # seconds; a shorter window takes a sound only when all are that short

_CLAUSES = re.compile(r"([,;\n]|[.!?](?=\s|$))")
_SOUNDS = re.compile(r"[,;:\n]|[.!?](?=\s|$)|\b(?:and|while|with|then|followed by|but)\b", re.IGNORECASE)


class Named(NamedTuple):
    text: str
    is_steady: bool


def wanted_part(caption: str) -> tuple[str, list[str]]:
    """The caption without words such as "no voices", which a model would take as a request for voices, and those words."""
    parts = _CLAUSES.split(caption)
    kept, unwanted = [], []
    for clause, mark in zip(parts[::2], [*parts[1::2], ""], strict=True):
        wanted, negated = split_off_negation(clause.strip())
        unwanted += [negated] if negated else []
        kept += [wanted + mark] if wanted else []
    return " ".join(kept).strip(" ,;") if unwanted else caption, unwanted


def sounds_named(caption: str) -> list[Named]:
    parts = (part.strip() for part in _SOUNDS.split(caption))
    texts = (text for part in parts for text in split_off_backdrop(part))
    return [Named(text, is_steady(text)) for text in texts if not only_describes(text)]


def place(named: Sequence[Named], scene: Scene) -> list[Event]:
    """Steady sounds run under the whole scene. Each other takes one window, the emptiest first."""
    if not named:
        return []
    known = {stems(text) for text in {event.text for event in scene.events}}
    new = []
    for sound in named:
        words = stems(sound.text)
        if not any(say_the_same(words, other) for other in known):
            known.add(words)
            new.append(sound)
    extras = [Event(text=sound.text, start=0, end=scene.duration) for sound in new if sound.is_steady]
    if len(extras) == len(new):
        return extras
    windows = [
        (end - start < ROOM_ENOUGH, len(sounds), start - end, start, end)
        for start, end, sounds, *_ in stretches(scene.duration, scene.events)
    ]
    heapq.heapify(windows)
    for sound in new:
        if not sound.is_steady:
            is_short, count, rank, start, end = windows[0]
            extras.append(Event(text=sound.text, start=start, end=end))
            heapq.heapreplace(windows, (is_short, count + 1, rank, start, end))
    return extras
