"""Sharing out overlapping sounds among latents that are denoised side by side.

In one latent, a background is made anew in every window that another sound enters, and an ending cannot ring on.
In a layer of its own it keeps its character, and the other sound has exact edges.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from engine.audio.edges import RELEASE
from engine.plan import Plan, Window
from engine.planning.captions import caption_of, caption_together
from engine.planning.windows import stretches
from engine.scene import Event
from engine.settings import Settings

ROOM = RELEASE + 0.1  # seconds after a sound: its release, and enough frames to part it from the next
TICKS = 20  # a second: how finely overlaps are weighed


def share_out(sounds: Sequence[Event], count: int, placed: Mapping[int, int]) -> list[int]:
    """Each sound's layer, given that of some by their index. Sounds share a window only when every layer is taken."""
    count = max(count, *(layer + 1 for layer in placed.values()), 1)
    crowding = np.zeros((count, round((max((sound.end for sound in sounds), default=0) + ROOM) * TICKS) + 1), np.int32)
    layers = dict(placed)
    for index in sorted(range(len(sounds)), key=lambda i: (i not in placed, sounds[i].start - sounds[i].end)):  # longest first
        heard = crowding[:, int(sounds[index].start * TICKS) : int((sounds[index].end + ROOM) * TICKS) + 1]
        heard[layers.setdefault(index, int(heard.sum(1).argmin()))] += 1
    return [layers[index] for index in range(len(sounds))]


def windows_of(sounds: Sequence[Event], duration: float, plan: Plan, settings: Settings) -> list[Window]:
    """One layer's windows, which tile the duration. One that the plan also has keeps its caption."""
    if settings.timing == "off":
        return [Window(0, duration, tuple(sounds), caption_of(plan.windows))]
    planned = {(window.start, window.end, len(window.sounds)): window.caption for window in plan.windows}
    return [
        Window(start, end, own, planned.get((start, min(end, plan.duration), len(own))) or caption_together(names))
        for start, end, own, names, _ in stretches(duration, sounds)
    ]
