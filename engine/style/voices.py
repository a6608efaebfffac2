"""References known by their content, so that each is encoded once, wherever its file lies."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from pathlib import Path

from engine.errors import CuelineError
from engine.models.model import Model
from engine.scene import Reference
from engine.style.reference import Voice, encode_reference

REMEMBERED = 64


class Voices:
    def __init__(self, model: Model) -> None:
        self._encoded = lru_cache(REMEMBERED)(lambda reference, _content: encode_reference(reference, model))

    def __getitem__(self, reference: Reference) -> Voice:
        return self._encoded(reference.model_copy(update={"strength": 1.0}), _content(reference.file))


def digest(reference: Reference) -> str:
    return f"{_content(reference.file)} {reference.start} {reference.end} {reference.strength}"


def _content(file: Path) -> str:
    try:
        facts = file.stat()
        if not file.is_file():
            raise CuelineError(f"{file.name} is not a file.")
        return _hashed(file, (facts.st_ino, facts.st_size, facts.st_mtime_ns))
    except OSError as error:
        raise CuelineError(f"Cannot read {file.name}: {error.strerror}.") from error


@lru_cache(1024)
def _hashed(file: Path, _version: tuple[int, ...]) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]
