"""A corpus's `manifest.csv`: which recordings to train on, and what each one is."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.errors import CuelineError
from engine.formats.decoding import decode

SPLITS = {"": True, "train": True, "training": True, "test": False, "val": False, "validation": False}  # trained on?


@dataclass(frozen=True)
class Entry:
    path: Path
    label: str
    caption: str
    group: str  # recordings of one group come from one source
    licence: str
    ambience: bool
    for_training: bool


def read_manifest(folder: Path) -> list[Entry]:
    manifest = folder / "manifest.csv"
    if not manifest.is_file():
        raise CuelineError(f"{folder} has no manifest.csv. It needs one, with the columns path and label.")
    entries = []
    for line, row in _rows(decode(manifest.read_bytes())):
        path, label = folder / row.get("path", "").replace("\\", "/"), row.get("label", "").lower()
        split = row.get("split", "").lower()
        if not label or not path.is_file():
            problem = f'there is no file "{row.get("path", "")}"' if label else "the label is empty"
            raise CuelineError(f"manifest.csv, line {line}: {problem}.")
        if split not in SPLITS:
            raise CuelineError(f'manifest.csv, line {line}: the split is "{split}", not train, val or test.')
        licence = row.get("licence") or row.get("license") or "unstated"
        entries.append(
            Entry(
                path=path,
                label=label,
                caption=row.get("caption") or label,
                group=row.get("group") or row["path"],
                licence=_without_version(licence),
                ambience=row.get("kind", "").lower() == "ambience",
                for_training=SPLITS[split],
            )
        )
    return entries


def for_training(entries: Sequence[Entry], licences: Sequence[str] = ()) -> list[Entry]:
    """Those not held out, and under one of `licences` if any are given. "CC BY" does not let in "CC BY-NC"."""
    entries = [entry for entry in entries if entry.for_training]
    present = {_key(entry.licence): entry.licence for entry in entries}
    if not entries:
        raise CuelineError("manifest.csv lists no recording to train on.")
    for licence in licences:
        if _key(licence) not in present:
            raise CuelineError(f'No recording has the licence "{licence}". They have: {", ".join(sorted(present.values()))}.')
    wanted = set(map(_key, licences)) or set(present)
    return [entry for entry in entries if _key(entry.licence) in wanted]


def _without_version(licence: str) -> str:
    return re.split(r"[\s-]+[\d(\[]", licence)[0]


def _key(licence: str) -> str:
    return re.sub(r"\W", "", _without_version(licence)).lower()


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header, which may have a title above it. The header shows which separator is in use."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        header: list[str] = []
        for cells in ([cell.strip() for cell in row] for row in reader):
            names = [cell.lower() for cell in cells]
            if {"path", "label"} <= set(names):
                header = names
            elif header and any(cells[len(header) :]):
                raise CuelineError(f"manifest.csv, line {reader.line_num}: more cells than columns. Quote any with a separator.")
            elif header and any(cells):
                yield reader.line_num, dict(zip(header, cells, strict=False))
        if header:
            return
    raise CuelineError("manifest.csv needs a header with the columns path and label.")
