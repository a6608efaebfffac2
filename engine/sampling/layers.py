"""Sharing out overlapping sounds among latents that are denoised side by side.

In one latent, a background is made anew in every window that another sound enters, and an ending cannot ring on.
In a layer of its own it keeps its character, and the other sound has exact edges.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from engine.audio.edges import RELEASE
from engine.plan import Plan, Window
from engine.planning.captions import caption_of, caption_together
from engine.planning.windows import stretches
from engine.scene import Event
from engine.settings import Settings

ROOM = RELEASE + 0.1  # seconds after a sound: its release, and enough frames to part it from the next
TICKS = 20  # a second: how finely overlaps are weighed


def sounds_of(plan: Plan) -> tuple[Event, ...]:
    return tuple({id(sound): sound for window in plan.windows for sound in window.sounds}.values())


def layers_of(plan: Plan, settings: Settings, count: int) -> list[Sequence[Window]]:
    """Each layer's windows tile the duration. Sounds share a window only when every layer is taken."""
    sounds = sounds_of(plan)
    if settings.timing == "off":
        return [[Window(0, plan.duration, sounds, caption_of(plan.windows))]]
    members: list[list[Event]] = [[] for _ in range(count)]
    crowding = np.zeros((count, round((plan.duration + ROOM) * TICKS) + 1), np.int32)
    for sound in sorted(sounds, key=lambda sound: sound.start - sound.end):  # backgrounds first
        heard = crowding[:, int(sound.start * TICKS) : int((sound.end + ROOM) * TICKS) + 1]
        emptiest = int(heard.sum(1).argmin())
        heard[emptiest] += 1
        members[emptiest].append(sound)
    planned = {(window.start, window.end, len(window.sounds)): window for window in plan.windows}
    return [
        [
            planned.get((s.start, s.end, len(s.sounds))) or Window(s.start, s.end, s.sounds, caption_together(s.names))
            for s in stretches(plan.duration, layer)
        ]
        for layer in members
        if layer
    ]
