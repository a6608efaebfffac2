"""Telling a timeline file's format from its content, and reading it."""

from __future__ import annotations

import re
from pathlib import Path

from pydantic_core import from_json

from engine.errors import CuelineError
from engine.formats.decoding import decode
from engine.formats.jams import read_jams
from engine.formats.native import read_native, timeline_of
from engine.formats.subtitles import are_subtitles, read_subtitles
from engine.formats.tables import read_table
from engine.formats.timeline import Timeline
from engine.formats.wav import SIGNATURES, read_markers

PROJECT = ".cueline"
LARGEST_FILE = 16_000_000  # bytes, of any format but WAV
MOST_LINES = 250_000

_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{])')


def read_timeline(path: str | Path) -> Timeline:
    path = Path(path)
    if path.suffix.lower() == PROJECT:  # by its name alone, so that no other upload is ever unpacked
        from engine.project import read_scene

        return timeline_of(*read_scene(path))
    try:
        with path.open("rb") as file:
            if file.peek(4).startswith(SIGNATURES):
                return read_markers(file)
            return _read_text(file.read(LARGEST_FILE + 1), path)
    except OSError as error:
        raise CuelineError(f"Cannot read {path}: {error.strerror}.") from None
    except CuelineError as error:
        raise CuelineError(f"{path.name}{',' if str(error).startswith('line ') else ':'} {error}") from None


def _read_text(data: bytes, path: Path) -> Timeline:
    if len(data) > LARGEST_FILE:
        raise CuelineError(f"A timeline file may be at most {LARGEST_FILE // 1_000_000} MB.")
    text = decode(data)
    if not text.strip():
        raise CuelineError("The file is empty.")
    if "\0" in text:
        raise CuelineError("This is neither text nor a WAV file. Save a spreadsheet as CSV, in UTF-8.")
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise CuelineError(f"A timeline file may have at most {MOST_LINES:,} lines.")
    if _JSON.match(text) or path.suffix.lower() in (".json", ".jams"):
        return _read_json(text, path.parent)
    return read_subtitles(text) if are_subtitles(text) else read_table(text)


def _read_json(text: str, folder: Path) -> Timeline:
    try:
        content = from_json(text)
    except ValueError as error:
        raise CuelineError(f"This is not valid JSON: {error}.") from None
    if not isinstance(content, dict) or content.keys().isdisjoint({"annotations", "cueline", "events", "caption"}):
        raise CuelineError('This JSON is not a timeline: it has neither "events" nor JAMS "annotations".')
    return read_jams(content) if "annotations" in content else read_native(content, folder)
