"""What a text says about one sound's time, before the scene's duration is known."""

from __future__ import annotations

from typing import Any, NamedTuple


class Moment(NamedTuple):
    """`seconds` past a `share` of the duration, so that "5 s before the end" can wait for the end."""

    seconds: float
    share: float = 0.0

    def within(self, duration: float) -> float:
        return self.seconds + self.share * duration if self.share else self.seconds


START, MIDDLE, END = Moment(0.0), Moment(0.0, 0.5), Moment(0.0, 1.0)


class Timing(NamedTuple):
    start: Moment | None = None
    end: Moment | None = None
    length: float | None = None
    every: float | None = None
    delay: float | None = None  # since the sound that it follows
    is_point: bool | None = None  # "at 3 s", where "from 3 s" would run on
    leaves_more: bool | None = None  # "the first 3 s" implies a longer scene

    def clashes_with(self, other: Timing) -> bool:
        return any(mine is not None and theirs is not None for mine, theirs in zip(self, other, strict=True))

    def joined(self, other: Timing) -> Timing:
        values: list[Any] = [theirs if mine is None else mine for mine, theirs in zip(self, other, strict=True)]
        return Timing(*values)
