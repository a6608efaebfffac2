"""Numbers and amounts of time as people write them: 2.4s, 2,5 s, 1m30s, 0:05, half a second."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.errors import CuelineError
from engine.scene import quoted

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"  # noqa: E501
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS: dict[str, float] = {
    **{word: value for value, word in enumerate(_ONES.split())},
    **{word: 20 + 10 * value for value, word in enumerate(_TENS.split())},
    **{"half": 0.5, "quarter": 0.25, "couple": 2, "few": 3, "several": 4},
}
_UNITS = {
    **dict.fromkeys(["milliseconds", "millisecond", "msecs", "msec", "ms"], 0.001),
    **dict.fromkeys(["seconds", "second", "secs", "sec", "s"], 1.0),
    **dict.fromkeys(["minutes", "minute", "mins", "min", "m"], 60.0),
    **dict.fromkeys(["hours", "hour", "hrs", "hr", "h"], 3600.0),
}
_LONG_UNIT = "(?:millisecond|second|sec|minute|min|hour)"
# In "1,3,5" and "0.0,8.0" the comma parts numbers. In "2,5" it is a decimal point.
_DIGITS = r"(?<!\d,)\d{1,15},\d{1,20}(?![,.]?\d)|\d{1,15}(?:\.\d{1,20})?|\.\d{1,20}"
_SPELLED = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{'|'.join(_ONES.split()[1:10])}))?|{_ONES.replace(' ', '|')})\b"
    rf"|(?:half an?|(?:a )?half|a quarter(?: of an?)?|a couple(?: of)?|(?:a )?few|several|an?)(?=[ -]{_LONG_UNIT}s?\b)"
)
_AMOUNT = (
    rf"(?P<number>{_DIGITS}|{_SPELLED})(?P<half> and a half)?"
    rf"(?:[ -]?(?P<unit>{'|'.join(_UNITS)})(?![^\W\d]|')(?P<half_more> and a half\b(?! {_LONG_UNIT}))?|(?!\w|[.:]\d))"
)
_CLOCK = r"(?P<clock>\d{1,4}(?::[0-5]\d){1,2}(?:[.,]\d{1,9}(?!:?\d))?)(?!:?\d)(?: ?(?:s|secs?|mins?)\b)?"
_FIRST = re.compile(rf"(?<!\w)(?<!\d[.:])(?=[\d.acefhnostz])(?:{_CLOCK}|{_AMOUNT})", re.IGNORECASE)
_SMALLER = re.compile(rf"(?P<gap>(?<=[a-z]{{4}}) and | ?){_AMOUNT}", re.IGNORECASE)


class Quantity(NamedTuple):
    begin: int  # where it stands in the text
    stop: int
    value: float  # in seconds when it has a unit
    unit: float | None  # the seconds in its smallest unit


def find_quantities(text: str) -> Iterator[Quantity]:
    position = 0
    while match := _FIRST.search(text, position):
        position = match.end()
        if match["clock"]:
            parts = reversed(match["clock"].replace(",", ".").split(":"))
            yield Quantity(match.start(), position, sum(float(part) * 60**place for place, part in enumerate(parts)), 1.0)
            continue
        value, unit = _amount(match)
        while unit and unit >= 60 and (more := _SMALLER.match(text, position)):
            extra, smaller = _amount(more)
            if smaller is None and not more["gap"]:  # 1m30
                extra, smaller = extra * unit / 60, unit / 60
            if smaller is None or smaller >= unit or (extra >= unit and more["gap"]):
                break
            value, unit, position = value + extra, smaller, more.end()
        yield Quantity(match.start(), position, value, unit)


def _amount(match: re.Match[str]) -> tuple[float, float | None]:
    number, unit = match["number"].casefold(), _UNITS.get((match["unit"] or "").casefold())
    if unit and re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        if unit >= 1:
            raise CuelineError(f"The comma in {quoted(match[0])} could mark decimals or thousands. Use a point, or no comma.")
        number = number.replace(",", "")
    if number[-1].isdecimal():
        value = float(number.replace(",", "."))
    else:
        values = [_WORDS[word] for word in re.split("[ -]", number) if word in _WORDS]
        value = sum(values) if values else 1
    if match["half"] or match["half_more"]:
        value += 0.5
    return value * (unit or 1), unit
