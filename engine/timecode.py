"""SMPTE timecode, to and from seconds of real time."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from timecode import Timecode

from engine.errors import CuelineError
from engine.scene import quoted

FRAME_RATES = ("23.976", "24", "25", "29.97", "29.97df", "30", "50", "59.94", "59.94df", "60")
FASTEST = 120  # frames a second

_RATE = re.compile(r"(?P<number>\d{1,6}(?:\.\d{1,20}|/[1-9]\d{0,5})?) ?(?P<counting>n?df)?", re.IGNORECASE | re.ASCII)
_TIMECODE = re.compile(r"(\d\d?)[:;](\d\d)[:;](\d\d)[:;](\d{2,3})", re.ASCII)
_TIMECODE_IN_TEXT = re.compile(r"(?<![\d:])\d\d?:\d\d:\d\d[:;]\d{2,3}(?!:?\d)", re.ASCII)


@dataclass(frozen=True)
class FrameRate:
    exact: Fraction
    drop: bool = False

    @classmethod
    def of(cls, fps: FrameRate | Fraction | float | str) -> FrameRate:
        """From 25, 23.976, "30000/1001" or "29.97df". A rate is non-drop unless it says otherwise."""
        if isinstance(fps, FrameRate):
            return fps
        if (match := _RATE.fullmatch(str(fps).strip())) and 1 <= (number := Fraction(match["number"])) <= FASTEST:
            whole, drop = round(number), (match["counting"] or "").lower() == "df"
            if number == whole and not drop:
                return cls(number)
            slowed = Fraction(whole * 1000, 1001)
            if abs(number - slowed) < 0.005 and whole % (30 if drop else 6) == 0:
                return cls(slowed, drop)
        raise CuelineError(f"{quoted(str(fps))} is not a frame rate that timecode counts. Use one of {', '.join(FRAME_RATES)}.")

    def __str__(self) -> str:
        return f"{round(float(self.exact), 3):g}{'df' if self.drop else ''}"


def timecodes_as_seconds(text: str, start: float, fps: FrameRate | Fraction | float | str | None) -> str:
    """Each timecode in the text becomes a time such as 9.5s, counted from `start`."""

    def since_start(match: re.Match[str]) -> str:
        if (seconds := parse_timecode(match[0], fps) - start) < 0:
            raise CuelineError(f"The timecode {match[0]} is before the scene's start.")
        return f"{seconds:.6f}s"

    return _TIMECODE_IN_TEXT.sub(since_start, text)


def parse_timecode(text: str, fps: FrameRate | Fraction | float | str | None = None) -> float:
    """Seconds since 00:00:00:00. A semicolon means drop-frame. With no rate, only a whole second can be read."""
    if not (match := _TIMECODE.fullmatch(text.strip())):
        raise CuelineError(f"{quoted(text)} is not a timecode. Write it like 01:00:00:00.")
    text, fields = match[0], tuple(map(int, match.groups()))
    if fps is None and (fields[3] or ";" in text):
        raise CuelineError(f"The timecode {text} needs a frame rate, such as 24 or 29.97.")
    rate = FrameRate.of(1 if fps is None else fps)
    if ";" in text:
        if rate.exact.denominator == 1 or round(rate.exact) % 30:
            raise CuelineError(f"The semicolon in {text} means drop-frame, which {rate} fps does not have. Use colons.")
        rate = FrameRate(rate.exact, drop=True)
    counter = _counter(rate)
    frames = counter.tc_to_frames(text)
    if counter.frames_to_tc(frames) != fields:  # out of range, or one of the numbers that drop-frame skips
        raise CuelineError(f"There is no frame {text}{'' if fps is None else f' at {rate} fps'}.")
    return float((frames - 1) / rate.exact)


def format_timecode(seconds: float, fps: FrameRate | Fraction | float | str) -> str:
    """The frame that is showing at that time. It wraps at 24 hours."""
    rate = FrameRate.of(fps)
    counter = _counter(rate)
    frame = math.floor(seconds * rate.exact + 1e-3)  # a frame's own start may have been rounded down
    return counter.tc_to_string(*counter.frames_to_tc(frame + 1))


def _counter(rate: FrameRate) -> Timecode:
    """The library counts frames from one."""
    return Timecode(rate.exact, force_non_drop_frame=not rate.drop)
