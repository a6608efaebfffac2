"""Which sounds run through a loop's seam. They are made past the end, and that overhang is laid over the start."""

from __future__ import annotations

from collections.abc import Sequence

from engine.scene import Event, lane_of

SEAM = 0.5  # seconds of overhang
TOUCHING = 0.001  # seconds


def through_seam(sounds: Sequence[Event], duration: float) -> set[Event]:
    """The sounds at either end of the scene whose lane is heard at both."""
    first = [sound for sound in sounds if sound.start <= TOUCHING]
    last = [sound for sound in sounds if sound.end >= duration - TOUCHING]
    lanes = {lane_of(sound.text) for sound in first} & {lane_of(sound.text) for sound in last}
    return {sound for sound in (*first, *last) if lane_of(sound.text) in lanes}
