"""Audacity labels, Reaper regions, DESED and AudioSet tables, and any other CSV or TSV of labelled times."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from engine.errors import CuelineError
from engine.formats.cells import guarded, looks_like_time, read_time, unguarded
from engine.formats.columns import Columns, guessed_columns, named_columns
from engine.formats.rows import SAMPLE, Row, read_rows
from engine.formats.timeline import Cue, Timeline, make_cue
from engine.scene import Scene, quoted

_COMMA_AND_THREE = re.compile(r"[1-9]\d{0,2},\d{3}")
_DECIMAL_POINT = re.compile(r"\d+\.\d+")


def read_table(text: str) -> Timeline:
    rows = read_rows(text)
    head = list(islice(rows, SAMPLE))
    header, columns, body = _shape(head)
    counts_thousands = any(_DECIMAL_POINT.fullmatch(row.cell(column)) for row in body for column in columns[:3])
    by_clip: dict[str, list[Cue]] = {}
    for row in chain(body, rows):
        if row.cells == header or _is_remark(row):
            continue
        try:
            if header and len(row.cells) > len(header):
                raise CuelineError(
                    f"It has {len(row.cells)} cells and the header {len(header)}. Quote any cell with a separator in it."
                )
            by_clip.setdefault(row.cell(columns.clip), []).extend(_cue_in(row, columns, counts_thousands))
        except CuelineError as error:
            raise CuelineError(f"line {row.line}: {error}") from None
    return Timeline(by_clip or {"": []})


def _shape(head: list[Row]) -> tuple[list[str] | None, Columns, list[Row]]:
    """The header if there is one, the columns, and the rows below any title."""
    for number, row in enumerate(head):
        if columns := named_columns(row.cells):
            if columns.text is None:
                raise CuelineError(f'line {row.line}: No column is plainly the sounds\' names. Call it "text".')
            return row.cells, columns, head[number + 1 :]
    first = next((number for number, row in enumerate(head) if _is_data(row)), None)
    if first is None:
        raise CuelineError("This is not a timeline: no row holds a label with its times. Give a description as text instead.")
    return None, guessed_columns([row.cells for row in head[first:]]), head[first:]


def _has_time(row: Row) -> bool:
    return any(map(looks_like_time, row.cells[:12]))


def _is_remark(row: Row) -> bool:
    """A comment, or the sums that a spreadsheet puts under a table."""
    return row.cells[0].casefold() in ("total", "totals") or (row.cells[0].startswith("#") and not _has_time(row))


def _is_data(row: Row) -> bool:
    return len(row.cells) > 1 and _has_time(row)


def _cue_in(row: Row, columns: Columns, counts_thousands: bool) -> Iterator[Cue]:
    def time_in(column: int | None) -> float | None:
        if column is None or not (cell := row.cell(column)):
            return None
        unit = columns.units[column] if columns.units else 1.0
        if (counts_thousands or unit < 1) and _COMMA_AND_THREE.fullmatch(cell):
            raise CuelineError(f"The comma in {cell} could mark decimals or thousands. Use a point, or no comma.")
        return read_time(cell, unit)

    text, start, end = unguarded(row.cell(columns.text)), time_in(columns.start), time_in(columns.end)
    if start is None:
        if text or end is not None or not row.cell(columns.clip):
            raise CuelineError(f"{quoted(text or ' '.join(row.cells))} has no start.")
        return  # how DESED lists a clip with no events
    if end is None and (length := time_in(columns.length)) is not None:
        end = start + length
    yield make_cue(text, start, end)


def audacity_labels(scene: Scene) -> str:
    return "".join(f"{start:.6f}\t{end:.6f}\t{text}\n" for text, start, end in _labels(scene))


def reaper_regions(scene: Scene, offset: float = 0.0) -> str:
    rows = [
        (f"R{number}", text, _seconds(offset + start), _seconds(offset + end), _seconds(end - start))
        for number, (text, start, end) in enumerate(_labels(scene), 1)
    ]
    return _table([("#", "Name", "Start", "End", "Length"), *rows], ",")


def desed_table(scene: Scene, clip: str) -> str:
    rows = [(guarded(clip), _seconds(start), _seconds(end), text) for text, start, end in _labels(scene)]
    return _table([("filename", "onset", "offset", "event_label"), *rows], "\t")


def _labels(scene: Scene) -> Iterator[tuple[str, float, float]]:
    return ((guarded(" ".join(event.text.split())), event.start, event.end) for event in scene.events)


def _seconds(time: float) -> str:
    return f"{time:.6f}".removesuffix("000")


def _table(rows: Iterable[Sequence[str]], separator: str) -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
    return out.getvalue()
