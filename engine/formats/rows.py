"""Splitting a table's text into rows of cells, whatever parts them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from engine.errors import CuelineError
from engine.formats.cells import looks_like_time
from engine.formats.columns import named_columns

SAMPLE = 60  # rows that decide a table's shape

_SEPARATORS = "\t;|, "  # in order of trust: a comma may be a decimal point, and a space part of a name
_WORDS = re.compile(r"(\S+)(?:\s+(\d\S*))?(?:\s+(.*))?")


class Row(NamedTuple):
    line: int
    cells: list[str]  # up to the last that is not empty

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def read_rows(text: str) -> Iterator[Row]:
    """All but empty rows, ruled lines and Audacity's frequency lines."""
    scores = {separator: _score(text.lstrip()[:50_000], separator) for separator in _SEPARATORS}
    best = max(scores.values())
    trusted = next(separator for separator, score in scores.items() if score >= best / 2)
    return _split(text, trusted)


def _score(text: str, separator: str) -> int:
    score = 0
    try:
        for row in islice(_split(text, separator), SAMPLE):
            if named_columns(row.cells) and separator != " ":
                return 3 * SAMPLE
            score += len(row.cells) > 1 and any(map(looks_like_time, row.cells[:8]))
    except CuelineError:
        pass  # if this separator wins all the same, reading the rows reports it
    return score


def _split(text: str, separator: str) -> Iterator[Row]:
    for line, cells in _records(text, separator):
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and cells[0] != "\\" and "".join(cells).strip("-=:`"):
            yield Row(line, cells)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    if separator == " ":
        for number, line in enumerate(lines, 1):
            if words := _WORDS.fullmatch(line.strip()):
                yield number, [word for word in words.groups() if word]
        return
    number = 0
    while line := lines.readline():
        number += 1
        if '"' not in line:
            yield number, line.rstrip(f"{separator} \n").split(separator)
            continue
        next_line = lines.tell()
        reader = csv.reader(_continuing(line, lines), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield number, next(reader)
            number += reader.line_num - 1
        except csv.Error:
            if separator != "\t" and reader.line_num > 1:
                raise CuelineError(f"line {number}: A quotation mark is opened and never closed.") from None
            # Audacity quotes nothing, so a quotation mark counts only where it makes a well-formed cell.
            yield number, _unquoted(line, separator)
            lines.seek(next_line)


def _continuing(line: str, lines: io.StringIO) -> Iterator[str]:
    """A quoted cell may hold line breaks, but not swallow the rows below it."""
    yield line
    for more in islice(iter(lines.readline, ""), 20):
        if "\t" in more.partition('"')[0]:
            return
        yield more


def _unquoted(line: str, separator: str) -> list[str]:
    cells = (cell.strip() for cell in line.split(separator))
    return [cell[1:-1] if cell.count('"') == 2 and cell[0] == cell[-1] == '"' else cell for cell in cells]
