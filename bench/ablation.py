"""What each part of the sampler contributes to timing, and to the likeness of a long sound's two ends."""

from __future__ import annotations

from statistics import mean
from typing import TYPE_CHECKING, Any

from bench.listening import SCENE_SEED, alone, judge, timing
from engine import Settings

if TYPE_CHECKING:
    from engine.render import Engine

TIMING: dict[str, dict[str, Any]] = {
    "defaults": {},
    "no control": {"timing": "off"},
    "sub-latents": {"timing": "sub-latents"},
    "one layer": {"layers": 1},
    "one layer, α 0.2": {"layers": 1, "alpha": 0.2},
    "one layer, β 0": {"layers": 1, "beta": 0},
}
LONG_FORM: dict[str, dict[str, Any]] = {
    "defaults": {},
    "λ 0": {"consistency": 0},
    "λ 0.2": {"consistency": 0.2},
    "λ 0.5": {"consistency": 0.5},
    "composition by centre": {"composition": "centre"},
    "composition by edge": {"composition": "edge"},
}
LONG_LABELS = ("man speaking", "dog barking", "siren", "baby crying", "keyboard typing", "chainsaw")
LONG_SECONDS = 18  # two segments, which overlap from 8 s to 10 s


def event_timing(engine: Engine, settings: Settings, count: int) -> dict[str, float]:
    return {
        f"{name}: event F1": timing(engine, settings.model_copy(update=changes), count, 10)["event F1"]
        for name, changes in TIMING.items()
    }


def long_form(engine: Engine, settings: Settings) -> dict[str, float]:
    """The judge's similarity between the first and the last 6 s, and between the 2 s on each side of the join's middle."""
    figures = {}
    for name, changes in LONG_FORM.items():
        changed, rate = settings.model_copy(update=changes), engine.rate
        takes = [engine.render(alone(label, LONG_SECONDS), SCENE_SEED, settings=changed).audio for label in LONG_LABELS]
        for what, stretches in (("ends", ((0, 6), (12, 18))), ("sides of the join", ((7, 9), (9, 11)))):
            figures[f"{name}: likeness of the {what}"] = mean(
                judge().similarity(*(judge().embed(audio[:, start * rate : end * rate], rate) for start, end in stretches))
                for audio in takes
            )
    return figures
