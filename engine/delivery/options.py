"""What a delivered file must be like."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.audio.write import OPUS_RATE, Depth, Encoding
from engine.errors import CuelineError
from engine.timecode import FrameRate, parse_timecode
from engine.validated import Validated

DAY = 24 * 3600 * 1.001  # seconds, in the slowest timecode


class Delivery(Validated):
    depth: Depth = 24  # of a lossless format
    rate: Literal[44100, 48000] | None = None  # None keeps the take's
    loudness: float | None = Field(None, ge=-60, le=-5)  # integrated, in LUFS. None keeps the take's level.
    start: float | str = 0.0  # where a DAW places the file: seconds, or a timecode
    fps: str | None = None  # of that timecode

    @field_validator("fps", mode="before")
    @classmethod
    def _name_the_rate(cls, fps: object) -> str | None:
        return None if fps is None else str(FrameRate.of(str(fps)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0 <= self.start_seconds < DAY:
            raise ValueError(f"A start lies within 24 hours of zero, not at {self.start_seconds:g} s.")
        return self

    @property
    def start_seconds(self) -> float:
        try:
            return float(self.start)
        except ValueError:
            return parse_timecode(str(self.start), self.fps)

    def check(self, encoder: str) -> None:
        if encoder == "flac" and self.depth == "float":
            raise CuelineError("FLAC cannot hold float samples. Use a depth of 16 or 24, or a .wav file.")

    def encoding(self, encoder: str, rate: int, channels: int) -> Encoding:
        """`rate` serves when none was asked for."""
        self.check(encoder)
        return Encoding(encoder, OPUS_RATE if encoder == "libopus" else self.rate or rate, channels, self.depth)
