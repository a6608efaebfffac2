"""What the user asks for: sounds, and when they happen."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from engine.errors import CuelineError
from engine.validated import Validated

DEFAULT_DURATION = 10.0
SHORTEST = 0.01  # seconds, of a scene
LONGEST = 2 * 3600.0
MOST_EVENTS = 5000
LONGEST_TEXT = 2000  # characters, of a caption or an event's text
SEEDS = range(2**63)

Strength = Annotated[float, Field(ge=0, le=2)]


class Reference(Validated):
    """A recording whose character a sound should take on."""

    file: Path
    strength: Strength = 1.0
    start: float = Field(0.0, ge=0)  # the part of the recording to use, in seconds
    end: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"The part of {self.file.name} to use ends at {self.end:g} s, not after its start.")
        return self


class _Styled(Validated):
    reference: Reference | None = None

    @field_validator("reference", mode="before")
    @classmethod
    def _from_file_name(cls, value: object) -> object:
        return Reference(file=Path(value)) if isinstance(value, str | Path) else value


class Event(_Styled):
    text: str = Field(max_length=LONGEST_TEXT)
    start: float
    end: float
    id: str | None = Field(None, max_length=100)  # tells it from the others across edits; without one, its text and order do
    seed: int | None = Field(None, ge=0, lt=SEEDS.stop)  # of its own clip, with stems; by default drawn from the take's
    locked: bool = False  # `redo` leaves it alone
    gain: float = Field(0.0, ge=-60, le=24)  # dB. This and the next three need stems.
    pan: float = Field(0.0, ge=-1, le=1)
    fade_in: float = Field(0.0, ge=0)  # seconds
    fade_out: float = Field(0.0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.text:
            raise ValueError(f"The event at {self.start:g} s has no text. Say what sound it is.")
        if self.start < 0:
            raise ValueError(f"{quoted(self.text)} starts at {self.start:g} s, before the scene does.")
        if self.end <= self.start:
            raise ValueError(f"{quoted(self.text)} ends at {self.end:g} s, which is not after its start at {self.start:g} s.")
        return self


class Scene(_Styled):
    """A scene's own `reference` serves every sound that has none."""

    caption: str = Field("", max_length=LONGEST_TEXT)
    events: Sequence[Event] = Field((), max_length=MOST_EVENTS)
    duration: float = Field(default_factory=lambda data: max((e.end for e in data.get("events", ())), default=DEFAULT_DURATION))
    mute: Sequence[str] = Field((), max_length=MOST_EVENTS)  # lanes, by their events' text. These two need stems.
    solo: Sequence[str] = Field((), max_length=MOST_EVENTS)

    @model_validator(mode="before")
    @classmethod
    def _none_is_default(cls, fields: object) -> object:
        return {name: value for name, value in fields.items() if value is not None} if isinstance(fields, dict) else fields

    @field_validator("events", "mute", "solo")
    @classmethod
    def _freeze(cls, items: Sequence[object]) -> Sequence[object]:
        return tuple(items)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.caption and not self.events:
            raise ValueError("The scene is empty. Describe it, or add an event.")
        check_duration(self.duration)
        for event in self.events:
            if event.end > self.duration:
                raise ValueError(f"{quoted(event.text)} ends at {event.end:g} s, past the scene's end at {self.duration:g} s.")
        for name, count in Counter(event.id for event in self.events).items():
            if name and count > 1:
                raise ValueError(f"{count} events have the id {quoted(name)}. Give each its own.")
        return self

    def with_event(self, index: int, **changes: object) -> Scene:
        """A copy in which one event is changed, as in `scene.with_event(0, start=3, end=5)`."""
        events = list(self.events)
        events[index] = Event(**{**dict(events[index]), **changes})
        return Scene(**{**dict(self), "events": events})

    @classmethod
    def parse(cls, text: str, duration: float | None = None) -> Scene:
        """Reads a description such as "an owl hoots at 2.4s-5.2s and crickets chirp throughout"."""
        from engine.planning.text import parse_scene

        return parse_scene(text, duration)

    @classmethod
    def load(cls, path: str | Path, clip: str | None = None, *, duration: float | None = None, shift: bool = False) -> Scene:
        """Reads a saved scene or a timeline file. Warns of labels with no name, which are left out, and of a shift."""
        from engine.formats import read_timeline

        timeline = read_timeline(path)
        scene = timeline.scene(clip, duration, shift)
        for note in timeline.notes(clip, shift):
            warnings.warn(note, stacklevel=2)
        return scene

    def save(self, path: str | Path, format: str | None = None) -> None:
        """A .json file keeps everything. Another ending, or a name from `engine.formats.FORMATS`, exports the events."""
        from engine.formats import save_scene

        save_scene(self, path, format)


def check_duration(duration: float) -> None:
    if not SHORTEST <= duration <= LONGEST:
        raise CuelineError(f"A scene lasts from {SHORTEST:g} s to {LONGEST / 3600:g} hours, not {duration:g} s.")


def lane_of(text: str) -> str:
    """Events whose texts differ only in case and spacing share a lane and a stem."""
    return " ".join(text.lower().split())


def quoted(text: str) -> str:
    """A user's words as they appear in a one-line message."""
    words = " ".join(text[:200].split())
    return f'"{words}"' if len(words) <= 60 else f'"{words[:59]}…"'
