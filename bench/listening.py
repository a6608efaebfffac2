"""What the judge hears in a model's takes, by the methods in its README."""

from __future__ import annotations

import importlib
import sys
import tomllib
from functools import cache
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any

import numpy as np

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


@cache
def single_takes(engine: Engine, settings: Settings, first_seed: int = SCENE_SEED) -> list[tuple[str, np.ndarray]]:
    """Six of each label."""
    labels = enumerate(list(judge().captions()) * 6, first_seed)
    return [(label, engine.render(alone(label), seed, settings=settings).audio) for seed, label in labels]


def recognition(engine: Engine, settings: Settings, first_seed: int = SCENE_SEED) -> dict[str, float]:
    pairs, rate = single_takes(engine, settings, first_seed), engine.rate
    return {
        "recognised, %": 100 * mean(judge().recognise(audio, rate) == label for label, audio in pairs),
        "sounds real, %": 100 * mean(judge().sounds_real(audio, rate, label) for label, audio in pairs),
    }


def reworded(engine: Engine, settings: Settings) -> dict[str, float]:
    wordings = tomllib.loads(Path(__file__).with_name("rewordings.toml").read_text("utf-8"))
    pairs, right = [(label, text) for label in wordings for text in wordings[label]], []
    for seed, (label, text) in enumerate(pairs, SCENE_SEED):
        take = engine.render(Scene(events=[Event(text=text, start=0, end=4)]), seed, settings=settings)
        right.append(judge().recognise(take.audio, take.rate) == label)
    return {"recognised, %": 100 * mean(right)}


def short_windows(engine: Engine, settings: Settings) -> dict[str, float]:
    """Each label in a window of 0.2 s."""
    levels, recognised = [], []
    for seed, (label, text) in enumerate(judge().captions().items(), SCENE_SEED):
        audio = engine.render(Scene(duration=1, events=[Event(text=text, start=0.4, end=0.6)]), seed, settings=settings).audio
        levels.append(20 * np.log10(audio[:, round(0.4 * engine.rate) : round(0.6 * engine.rate)].std() + 1e-9))
        recognised.append(judge().recognise(audio, engine.rate) == label)
    return {"level of the quietest window, dBFS": min(levels), "recognised, %": 100 * mean(recognised)}


def timing(
    engine: Engine, settings: Settings, count: int, seconds: float, scene_seed: int = SCENE_SEED, mix: Mix = "blend"
) -> dict[str, float]:
    pairs = []
    for seed, asked in enumerate(judge().scenes(count, scene_seed, seconds), scene_seed):
        take = engine.render(as_scene(asked, seconds), seed, settings=settings, mix=mix)
        pairs.append((asked, judge().detect(take.audio, take.rate)))
    return {f"{name} F1": score for name, score in judge().timing(pairs).items()}
