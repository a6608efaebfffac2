"""What the page keeps in a project beside its scene and takes, and how much a project may hold on this server."""

from __future__ import annotations

import hashlib
from pathlib import Path

from pydantic import BaseModel, Field

from engine.errors import CuelineError
from engine.project import LARGEST_JSON, MOST_MEMBERS
from engine.scene import LONGEST_TEXT
from engine.take import Take
from webui.limits import HIGHEST, LIMITS

MOST_TAKES = 100


class Timecode(BaseModel):
    shown: bool
    fps: float = Field(ge=1, le=1000)
    start: str = Field(max_length=20)


class TakeNote(BaseModel):
    label: str = Field(max_length=2 * LONGEST_TEXT)
    kept: bool


class Extras(BaseModel):
    """What the page keeps in a project's `editor`."""

    prompt: str = ""
    timecode: Timecode | None = None
    media: list[str] = Field(default_factory=list, max_length=2)  # the names of the video and the guide, which are not inside
    takes: list[TakeNote] = Field(default_factory=list)
    names: dict[str, str] = Field(default_factory=dict)  # of references, by a digest of their content


def file_limits() -> dict[str, int]:
    """They fall with the limit on a project's size. Saving has them too, so that the server opens whatever it saves."""
    share = LIMITS.project / HIGHEST.project
    return {"largest": LIMITS.project, "largest_json": round(LARGEST_JSON * share), "most_members": round(MOST_MEMBERS * share)}


def size_of(take: Take) -> int:
    return take.audio.nbytes + sum(source.values.nbytes for source in take.sources)


def check_size(size: int) -> None:
    if size > LIMITS.project:
        raise CuelineError(f"On this server a project may hold {LIMITS.project >> 20} MB of audio. Keep fewer takes in it.")


def digest(file: Path) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except FileNotFoundError:
        raise CuelineError("That is not a reference recording.") from None
