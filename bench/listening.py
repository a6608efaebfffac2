"""What the judge hears in a model's takes, by the methods in its README."""

from __future__ import annotations

import importlib
import sys
from functools import cache
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any

from engine import Event, Scene, Settings

if TYPE_CHECKING:
    from engine.render import Engine
    from engine.take import Mix

SHARED = Path(__file__).parents[2] / "shared"
SCENE_SEED = 2027  # kept for reporting: tune on other seeds


@cache
def judge() -> Any:
    if not (SHARED / "judge").is_dir():
        sys.exit(f"This measure needs the judge, in {SHARED / 'judge'}.")
    sys.path.append(str(SHARED / "judge"))
    return importlib.import_module("judge")


def alone(label: str, seconds: float = 4) -> Scene:
    return Scene(events=[Event(text=judge().captions()[label], start=0, end=seconds)])


def as_scene(asked: list[Any], seconds: float) -> Scene:
    return Scene(duration=seconds, events=[Event(text=judge().captions()[e.label], start=e.start, end=e.end) for e in asked])


def recognition(engine: Engine, settings: Settings, seeds: int = 3, first_seed: int = SCENE_SEED) -> dict[str, float]:
    labels = list(judge().captions()) * seeds
    takes = {seed: engine.render(alone(label), seed, settings=settings).audio for seed, label in enumerate(labels, first_seed)}
    pairs = list(zip(labels, takes.values(), strict=True))
    rate = engine.rate
    return {
        "recognised, %": 100 * mean(judge().recognise(audio, rate) == label for label, audio in pairs),
        "sounds real, %": 100 * mean(judge().sounds_real(audio, rate, label) for label, audio in pairs),
    }


def timing(
    engine: Engine, settings: Settings, count: int, seconds: float, scene_seed: int = SCENE_SEED, mix: Mix = "blend"
) -> dict[str, float]:
    pairs = []
    for seed, asked in enumerate(judge().scenes(count, scene_seed, seconds), scene_seed):
        take = engine.render(as_scene(asked, seconds), seed, settings=settings, mix=mix)
        pairs.append((asked, judge().detect(take.audio, take.rate)))
    return {f"{name} F1": score for name, score in judge().timing(pairs).items()}
