"""A scene's plan, by rule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from engine.plan import Plan, Window
from engine.planning.captions import caption_together
from engine.planning.unplaced import Named, place, sounds_named, wanted_part
from engine.planning.windows import MOST_NAMED, stretches
from engine.scene import Event, Scene, quoted


def make_plan(scene: Scene, named: Sequence[Named] | None = None) -> Plan:
    """`named` is the sounds in the scene's caption, when something other than the rules has read it."""
    wanted, unwanted = wanted_part(scene.caption)
    notes = [f"{quoted(words)} asks for no sound, so it is left out of the captions." for words in dict.fromkeys(unwanted)]
    if scene.events:
        extras = place(sounds_named(wanted) if named is None else named, scene)
    else:
        extras = [Event(text=wanted, start=0, end=scene.duration)] if wanted else []
    windows, crowded = [], []
    caption = cache(caption_together)
    for start, end, sounds, names, is_crowded in stretches(scene.duration, scene.events, extras):
        windows.append(Window(start, end, sounds, caption(names)))
        if is_crowded:
            crowded.append(start)
    if crowded:
        notes.append(
            f"More than {MOST_NAMED} different sounds overlap, first at {crowded[0]:g} s. "
            f"Those windows' captions name the {MOST_NAMED} that began last."
        )
    return Plan(scene, tuple(windows), tuple(notes))
