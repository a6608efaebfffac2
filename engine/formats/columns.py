"""Which column of a table is which, from its header or else from what it holds."""

from __future__ import annotations

import re
from typing import NamedTuple

from engine.errors import CuelineError
from engine.formats.cells import looks_like_time

MOST_COLUMNS = 500

# Each role's names, the most telling first.
_NAMES = {
    "start": "start starttime onset onsettime eventonset begin begintime from in timein tstart time timestamp position at",
    "end": "end endtime offset offsettime eventoffset stop stoptime finish to until out timeout tend",
    "length": "length duration dur len",
    "text": "text eventlabel label sound eventname name event prompt description caption title annotation class species cue "
    "sfx effect marker markername comment note notes",
    "clip": "filename file segmentid clip clipname clipid audiofile ytid",
}
_UNITS = {"ms": 0.001, "msec": 0.001, "millis": 0.001, "milliseconds": 0.001, "min": 60.0, "mins": 60.0, "minutes": 60.0}
_UNITS |= dict.fromkeys(["s", "sec", "secs", "seconds", "mm", "ss", "hh"], 1.0)
_HEADING_WORD = re.compile(r"[^\W_]+")
_FILE_NAME = re.compile(r"\.(?:wav|flac|mp3|mp4|m4a|ogg|opus|aiff?|webm)$", re.IGNORECASE)


class Columns(NamedTuple):
    start: int
    end: int | None = None
    length: int | None = None
    text: int | None = None
    clip: int | None = None
    units: tuple[float, ...] = ()  # the seconds in a plain number, for each column of the header


def named_columns(cells: list[str]) -> Columns | None:
    """None unless the row is a header."""
    if len(cells) > MOST_COLUMNS:
        return None
    names, units = zip(*map(_name_and_unit, cells), strict=True)
    found = {role: next((names.index(name) for name in known.split() if name in names), None) for role, known in _NAMES.items()}
    start = found.pop("start")
    if start is None or all(column is None for column in found.values()) or any(map(looks_like_time, cells)):
        return None
    if found["text"] is None:
        others = [column for column, name in enumerate(names) if name and column != start and column not in found.values()]
        if len(others) == 1:
            found["text"] = others[0]
    return Columns(start, found["end"], found["length"], found["text"], found["clip"], units)


def _name_and_unit(heading: str) -> tuple[str, float]:
    words = _HEADING_WORD.findall(heading[:80].casefold())
    unit = next((_UNITS[word] for word in reversed(words) if word in _UNITS), 1.0)
    return "".join(word for word in words if word not in _UNITS), unit


def guessed_columns(rows: list[list[str]]) -> Columns:
    """With no header, the first two columns of times are start and end, and the words nearest them the text."""
    times: list[int] = []
    words: list[int] = []
    for column in range(min(max(map(len, rows)), 12)):
        filled = [row[column] for row in rows if column < len(row) and row[column]]
        if filled:
            (times if 2 * sum(map(looks_like_time, filled)) >= len(filled) else words).append(column)
    if len(times) > 2 and words and all(row[0] == str(number) for number, row in enumerate(rows, 1)):
        times.pop(0)  # row numbers
    if not times:
        raise CuelineError("No column holds times. Name the columns text, start and end in a header row.")
    start, end = times[0], times[1] if times[1:] else None
    before = [column for column in words if column < start]
    texts = [column for column in words if column > start] or before[::-1] or times[2:]
    text = texts[0] if texts else None
    is_clip = before[:1] == [0] and text != 0 and (len(before) > 1 or any(_FILE_NAME.search(row[0]) for row in rows))
    return Columns(start, end, text=text, clip=0 if is_clip else None)
