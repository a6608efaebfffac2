"""A loop's seam. Sounds that run through it are made past the end, and that overhang is laid over the start."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from engine.plan import Plan, Window
from engine.scene import Event, lane_of

OVERHANG = 0.5  # seconds
QUICKEST = 0.02  # seconds of cross-fade
TOUCHING = 0.001  # seconds from an end of the scene


class Seam:
    """A sound runs through it if its lane is heard at both ends of the scene."""

    def __init__(self, plan: Plan) -> None:
        self.at = plan.duration
        self.overhang = self.fade = min(OVERHANG, plan.duration / 2)
        first = {lane_of(sound.text) for sound in plan.sounds if sound.start <= TOUCHING}
        self._lanes = first & {lane_of(sound.text) for sound in plan.sounds if sound.end >= self.at - TOUCHING}

    def enters(self, sound: Event) -> bool:
        return sound.start <= TOUCHING and lane_of(sound.text) in self._lanes

    def leaves(self, sound: Event) -> bool:
        return sound.end >= self.at - TOUCHING and lane_of(sound.text) in self._lanes

    def unrolled(self, sounds: Iterable[Event]) -> list[Event]:
        return [sound.model_copy(update={"end": self.at + self.overhang}) if self.leaves(sound) else sound for sound in sounds]

    def make_way(self, windows: Sequence[Window]) -> None:
        """Shortens the cross-fade, so that it does not soften another sound that shares these windows."""
        if any(map(self.enters, windows[0].sounds)):
            others = (window.start for window in windows if not all(map(self.enters, window.sounds)))
            self.fade = min(self.fade, max(next(others, self.at), QUICKEST))

    def gains(self, samples: range, opening: Sequence[Event], closing: Sequence[Event], rate: int) -> np.ndarray:
        """For a run that opens and closes with these sounds. The two sides are unrelated, so they cross at equal power."""
        places = np.arange(samples.start, samples.stop)
        share = np.ones(len(samples))
        if any(map(self.enters, opening)):
            share = np.minimum(share, places / (self.fade * rate))
        if any(map(self.leaves, closing)):
            share = np.minimum(share, 1 - (places - round(self.at * rate)) / (self.fade * rate))
        return np.sin(share.clip(0, 1) * np.pi / 2).astype(np.float32)
