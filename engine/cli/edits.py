"""Changing a scene's events from the command line, as the page's inspector and description do."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from engine.errors import CuelineError
from engine.scene import Event, Scene, quoted

SETTABLE = [name for name in Event.model_fields if name != "id"]

_ASSIGNMENT = re.compile(r"(\d{1,9})\.([a-z_-]+)=(.*)", re.DOTALL)


def revised(old: Scene, typed: Scene) -> Scene:
    """The typed scene, in which an event that is still there stays itself, with its reference, its mix and its audio."""
    unclaimed = defaultdict(list)
    for event in old.events:
        unclaimed[event.text].append(event)
    earlier = {}
    for same_start in (True, False):  # or a new event would take over from a later one that has not moved
        for index, event in enumerate(typed.events):
            alike = unclaimed[event.text]
            if index not in earlier and (match := next((e for e in alike if not same_start or e.start == event.start), None)):
                alike.remove(match)
                earlier[index] = match
    events = [
        earlier.get(index, event).model_copy(update={"start": event.start, "end": event.end})
        for index, event in enumerate(typed.events)
    ]
    return Scene(**{**dict(old), "caption": typed.caption, "duration": typed.duration, "events": events})


def assigned(scene: Scene, assignments: Sequence[str], may_grow: bool) -> Scene:
    """Each is N.FIELD=VALUE. A start with no end moves the event, and an empty value is the default."""
    changes: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for text in assignments:
        match = _ASSIGNMENT.fullmatch(text)
        if not match or (name := match[2].replace("-", "_")) not in SETTABLE:
            raise CuelineError(f"--set takes N.FIELD=VALUE, as in 2.gain=-6, not {quoted(text)}. Fields: {', '.join(SETTABLE)}.")
        changes[event_index(scene, int(match[1]))][name] = match[3]
    events = [_changed(event, changes[index]) if index in changes else event for index, event in enumerate(scene.events)]
    duration = max(scene.duration, *(event.end for event in events)) if may_grow else scene.duration
    return Scene(**{**dict(scene), "events": events, "duration": duration})


def event_index(scene: Scene, number: int) -> int:
    if not 1 <= number <= len(scene.events):
        choices = f"Count from 1 through {listed([event.text for event in scene.events])}" if scene.events else "It has none"
        raise CuelineError(f"The scene has no event {number}. {choices}.")
    return number - 1


def listed(texts: Sequence[str]) -> str:
    return ", ".join(map(quoted, texts[:8])) + (f" and {len(texts) - 8:,} more" if texts[8:] else "")


def _changed(event: Event, changes: dict[str, str]) -> Event:
    from engine.formats.cells import read_time  # the package's libraries would slow the planning of plain text

    fields = {name: value for name, value in {**dict(event), **changes}.items() if value != ""}
    fields |= {name: read_time(changes[name]) for name in ("start", "end") if name in changes}
    if "start" in changes and "end" not in changes:
        fields["end"] = round(fields["start"] + event.end - event.start, 6)
    return Event(**fields)
