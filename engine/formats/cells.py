"""One cell of a table: a time, or text that must not become a spreadsheet formula."""

from __future__ import annotations

import re

from engine.errors import CuelineError
from engine.planning.quantities import find_quantities
from engine.scene import quoted

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,3})?", re.IGNORECASE)
_GROUPED = re.compile(r"(?P<whole>\d{1,3}(?P<mark>[.,' ])\d{3}(?:(?P=mark)\d{3})*)(?:(?!(?P=mark))[.,](?P<fraction>\d+))?")
_BARS = re.compile(r"\d+[.|]\d+[.|]\d+")
_TIMECODE = re.compile(r"\d+:\d\d:\d\d[:;]\d\d")
# A spreadsheet may split a line at any separator, so the text after a comma or semicolon is guarded as well.
_RISKY = re.compile(r"""^(?=['"=+@-])|(?<=[,;])(?=['"]*+[=+@-])""")
_GUARD = re.compile(r"""^'(?=['"=+@-])|(?<=[,;])'(?=['"]*+[=+@-])""")


def looks_like_time(cell: str) -> bool:
    return _seconds(cell, 1.0) is not None or bool(_BARS.fullmatch(cell) or _TIMECODE.fullmatch(cell))


def read_time(cell: str, unit: float = 1.0) -> float:
    """Seconds. `unit` is what a plain number counts."""
    if (seconds := _seconds(cell, unit)) is not None:
        return seconds
    if _BARS.fullmatch(cell):
        raise CuelineError(f"{quoted(cell)} is in bars and beats, and the file has no tempo. Export it in seconds.")
    if _TIMECODE.fullmatch(cell):
        raise CuelineError(f"{quoted(cell)} is a timecode, and the file has no frame rate. Export it in seconds.")
    raise CuelineError(f"{quoted(cell)} is not a time. Write it like 2.5, 1:05.25 or 1m30s.")


def _seconds(cell: str, unit: float) -> float | None:
    if not 0 < len(cell) <= 40:
        return None
    cell = " ".join(cell.split())
    if _NUMBER.fullmatch(cell):
        return float(cell.replace(",", ".")) * unit
    if grouped := _GROUPED.fullmatch(cell):
        return float(f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['fraction'] or 0}") * unit
    quantity = next(find_quantities(cell), None) if cell[:1].isdecimal() else None
    return quantity.value if quantity and quantity.unit and (quantity.begin, quantity.stop) == (0, len(cell)) else None


def guarded(text: str) -> str:
    return _RISKY.sub("'", text)


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)
