"""A take's sources on disk. They are mapped into memory only while a render or an export reads them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from engine.source import Source

NOTHING = np.empty((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class StoredSource:
    facts: Source  # less its values
    file: Path
    offset: int
    size: int  # bytes
    shape: tuple[int, ...]
    dtype: np.dtype


def store(sources: Sequence[Source], file: Path) -> list[StoredSource]:
    """All in one file, since each map holds a file descriptor."""
    stored = []
    with file.open("wb") as content:
        for source in sources:
            values = np.ascontiguousarray(source.values)
            facts = replace(source, values=NOTHING)
            stored.append(StoredSource(facts, file, content.tell(), values.nbytes, values.shape, values.dtype))
            values.tofile(content)
        content.write(b"\0")  # an empty file cannot be mapped
    return stored


def mapped(stored: Sequence[StoredSource]) -> tuple[Source, ...]:
    content = cache(lambda file: np.asarray(np.memmap(file, np.uint8, "r")))
    return tuple(
        replace(one.facts, values=content(one.file)[one.offset : one.offset + one.size].view(one.dtype).reshape(one.shape))
        for one in stored
    )


def shared(sources: Sequence[Source], earlier: Sequence[Source], stored: Sequence[StoredSource]) -> list[StoredSource]:
    """For a remix, whose every clip is one of `earlier`, the maps of `stored`."""
    places = {id(source.values): place for source, place in zip(earlier, stored, strict=True)}
    return [replace(places[id(source.values)], facts=replace(source, values=NOTHING)) for source in sources]
