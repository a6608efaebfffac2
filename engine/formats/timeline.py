"""What a timeline file holds, before it has to be a valid scene."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite

from engine.errors import CuelineError
from engine.scene import LONGEST, LONGEST_TEXT, MOST_EVENTS, Event, Scene, quoted

MARKER_LENGTH = 1.0  # seconds
LATE_START = 600.0  # a first label later than this is more likely an offset than a wish for silence

_ONTOLOGY_ID = re.compile(r"/[mtg]/[0-9a-z_]+")


@dataclass(frozen=True)
class Cue:
    text: str  # empty for a label with no name
    start: float
    end: float
    is_marker: bool = False  # the file gave it no length


def make_cue(text: str, start: float, end: float | None) -> Cue:
    """A checked cue on one line, to the microsecond."""
    text = " ".join(text.split())
    name = quoted(text) if text else "A label"
    if not isfinite(start) or not isfinite(end or 0):
        raise CuelineError(f"{name} has a time that is not a number.")
    if len(text) > LONGEST_TEXT:
        raise CuelineError(f"{name} is longer than {LONGEST_TEXT:,} characters.")
    if start < 0:
        raise CuelineError(f"{name} starts at {start:g} s, before zero.")
    if end is not None and end < start:
        raise CuelineError(f"{name} ends at {end:g} s, before its start at {start:g} s.")
    start = round(start, 6)
    if end is None or round(end, 6) == start:
        return Cue(text, start, round(start + MARKER_LENGTH, 6), is_marker=True)
    return Cue(text, start, round(end, 6))


@dataclass(frozen=True)
class Timeline:
    by_clip: Mapping[str, Sequence[Cue]]  # a file that names no clip has the one key ""
    caption: str = ""
    duration: float | None = None
    saved: Scene | None = None  # from Cueline's own format, references included
    replies: Mapping[str, str] = field(default_factory=dict)  # the LLM's, if it was saved from a plan

    @property
    def clips(self) -> list[str]:
        return list(self.by_clip)

    def cues(self, clip: str | None = None, shift: bool = False) -> list[Cue]:
        """Named or not. The first is moved to zero with `shift`, and whenever they could not otherwise fit a scene."""
        cues = self._of_clip(clip)
        offset = _offset(cues, shift)
        return [replace(cue, start=round(cue.start - offset, 6), end=round(cue.end - offset, 6)) for cue in cues]

    def notes(self, clip: str | None = None, shift: bool = False) -> list[str]:
        """What the user should know of how `scene` differs from the file."""
        cues, notes = self._of_clip(clip), []
        first = min((cue.start for cue in cues), default=0.0)
        if offset := _offset(cues, shift):
            notes.append(f"The timeline began at {offset:.3f} s and was shifted to zero.")
        elif first > LATE_START:
            notes.append(f"The timeline begins {first / 60:.0f} minutes in. Shift it to zero if that silence is not wanted.")
        if unnamed := [f"{cue.start - offset:g} s" for cue in cues if not cue.text]:
            count = "1 label has no name and is" if len(unnamed) == 1 else f"{len(unnamed)} labels have no name and are"
            notes.append(f"{count} left out: at {', '.join(unnamed[:5])}{' and later' if unnamed[5:] else ''}.")
        return notes

    def scene(self, clip: str | None = None, duration: float | None = None, shift: bool = False) -> Scene:
        """The named cues as events."""
        cues, offset = self.cues(clip, shift), _offset(self._of_clip(clip), shift)
        if duration is None and self.duration:
            duration = max([self.duration - offset, *(cue.end for cue in cues if cue.text)])
        if self.saved:
            events = [
                event.model_copy(update={"start": cue.start, "end": cue.end}) if offset else event
                for event, cue in zip(self.saved.events, cues, strict=True)
            ]
            return Scene(**{**dict(self.saved), "events": events, "duration": duration if offset else duration or self.duration})
        events = [Event(text=cue.text, start=cue.start, end=_end_within(cue, duration)) for cue in cues if cue.text]
        if not events and not self.caption:
            raise CuelineError("None of the labels has a name. Name them, or open the file in the page to do so.")
        return Scene(caption=self.caption, events=events, duration=duration)

    def _of_clip(self, clip: str | None) -> Sequence[Cue]:
        name = self._choose(clip)
        cues = self.by_clip[name]
        if not cues and not self.caption:
            raise CuelineError(f"The clip {quoted(name)} has no events." if name else "The file has no events.")
        if len(cues) > MOST_EVENTS:
            raise CuelineError(f"The timeline has {len(cues):,} labels, and a scene holds at most {MOST_EVENTS:,}.")
        if cues and all(_ONTOLOGY_ID.fullmatch(cue.text) for cue in cues):
            raise CuelineError(
                f"The labels are AudioSet ontology ids such as {cues[0].text}, not words. Replace them with their display names."
            )
        return cues

    def _choose(self, clip: str | None) -> str:
        clips = self.clips
        if clip is None and len(clips) == 1:
            return clips[0]
        if clip in self.by_clip:
            return str(clip)
        listing = ", ".join(map(quoted, clips[:8])) + (f" and {len(clips) - 8:,} more" if clips[8:] else "")
        if clip is None:
            raise CuelineError(f"The file holds {len(clips):,} clips. Choose one with --clip: {listing}.")
        matches = [name for name in clips if clip.casefold() in _short_names(name)]
        if len(matches) != 1:
            raise CuelineError(
                f"No single clip is called {quoted(clip)}. The file has {'no clips' if clips == [''] else listing}."
            )
        return matches[0]


def _short_names(clip: str) -> tuple[str, ...]:
    file = re.split(r"[/\\]", clip.casefold())[-1]
    return clip.casefold(), file, file.rsplit(".", 1)[0]


def _offset(cues: Sequence[Cue], shift: bool) -> float:
    return min(cue.start for cue in cues) if cues and (shift or max(cue.end for cue in cues) > LONGEST) else 0.0


def _end_within(cue: Cue, duration: float | None) -> float:
    return min(cue.end, duration) if cue.is_marker and duration and cue.start < duration else cue.end
