"""Cutting a scene's duration at every start and end."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from engine.scene import Event

MOST_NAMED = 8  # sounds in one window's caption


class Stretch(NamedTuple):
    start: float
    end: float
    sounds: tuple[Event, ...]
    names: tuple[str, ...]  # their distinct texts, or in a crowd those that began last
    is_crowded: bool


def stretches(duration: float, events: Sequence[Event], extras: Sequence[Event] = ()) -> Iterator[Stretch]:
    """One sweep through time. Each stretch holds its events in order of their starts, and then its extras."""
    changes: defaultdict[float, list[tuple[int, Event]]] = defaultdict(list, {0.0: [], duration: []})
    for number, event in enumerate([*events, *extras]):
        changes[event.start].append((number, event))
        changes[event.end].append((number, event))
    heard: dict[int, Event] = {}
    heard_extras: dict[int, Event] = {}
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for start, end in pairwise(sorted(changes)):
        for number, event in changes[start]:
            group, key = heard if number < len(events) else heard_extras, event.text.casefold()
            if group.pop(number, None) is None:
                group[number] = event
                counts[key] += 1
                names.setdefault(key, event.text)
            else:
                counts[key] -= 1
                if not counts[key]:
                    del names[key]
        latest = tuple(islice(reversed(names.values()), MOST_NAMED))
        yield Stretch(start, end, (*heard.values(), *heard_extras.values()), latest[::-1], len(names) > MOST_NAMED)
