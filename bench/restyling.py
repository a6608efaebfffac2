"""How closely takes follow a reference, with recordings that the model was never trained on."""

from __future__ import annotations

import time
from functools import cache
from pathlib import Path
from statistics import mean, median
from typing import TYPE_CHECKING

import numpy as np

from bench.listening import SCENE_SEED, SHARED, judge
from engine import Event, Reference, Scene, Settings
from engine.audio.read import read_mono
from engine.training.manifest import read_manifest

if TYPE_CHECKING:
    from engine.render import Engine

SECONDS = 4
UNSTYLED = {"restyle": "adapter", "match": None}  # these do nothing without a reference, so one take serves them all


@cache
def held_out() -> dict[str, list[Path]]:
    """For each judged label, the first clip of two different recordings in the test split."""
    groups: dict[str, dict[str, Path]] = {label: {} for label in judge().captions()}
    for entry in read_manifest(SHARED / "corpus"):
        if not entry.for_training and entry.label in groups:
            groups[entry.label].setdefault(entry.group, entry.path)
    return {label: list(clips.values())[:2] for label, clips in groups.items()}


def likeness(engine: Engine, settings: Settings, first_seed: int = SCENE_SEED) -> dict[str, float]:
    """Two seeds of each label with each of its two references, and with none."""
    alike, rate = judge().similarity, engine.rate
    found: dict[str, list[float]] = {}

    def note(name: str, value: float) -> None:
        found.setdefault(name, []).append(value)

    for number, (label, files) in enumerate(held_out().items()):
        seeds = first_seed + 2 * number, first_seed + 2 * number + 1
        recordings = [read_mono(file, rate) for file in files]
        plain = [_plain_take(engine, settings.model_copy(update=UNSTYLED), label, seed) for seed in seeds]
        styled = [[_take(engine, settings, label, file, seed) for seed in seeds] for file in files]
        real, unstyled, *heard = ([judge().embed(wave, rate) for wave in waves] for waves in (recordings, plain, *styled))
        for own, other in ((0, 1), (1, 0)):
            for seed in (0, 1):
                note("similarity to the reference, text alone", alike(unstyled[seed], real[own]))
                note("similarity to the reference", alike(heard[own][seed], real[own]))
                note(
                    "nearer its own reference, %",
                    100 * (alike(heard[own][seed], real[own]) > alike(heard[own][seed], real[other])),
                )
                note("recognised, %", 100 * (judge().recognise(styled[own][seed], rate) == label))
                note("envelopes: take and reference", _envelope_correlation(styled[own][seed], recordings[own], rate))
            note("recognised with no reference, %", 100 * (judge().recognise(plain[own], rate) == label))
            note("two takes, one reference", alike(heard[own][0], heard[own][1]))
            note("two takes, different references", alike(heard[own][0], heard[other][1]))
            note("envelopes: two seeds", _envelope_correlation(styled[own][0], styled[own][1], rate))
    return {name: (median if name.startswith("envelopes") else mean)(values) for name, values in found.items()}


def by_strength(engine: Engine, settings: Settings, strengths: tuple[float, ...]) -> dict[str, float]:
    def similarity(seed: int, label: str, strength: float) -> float:
        file = held_out()[label][0]
        waves = _take(engine, settings, label, file, seed, strength), read_mono(file, engine.rate)
        return judge().similarity(*(judge().embed(wave, engine.rate) for wave in waves))

    labels = list(enumerate(held_out(), SCENE_SEED))
    return {f"similarity at strength {s:g}": mean(similarity(seed, label, s) for seed, label in labels) for s in strengths}


def in_scenes(engine: Engine, settings: Settings, count: int) -> dict[str, float]:
    """The judge's 10 s scenes, with a reference on every event but the background, and with none."""
    figures, seconds = {}, {}
    for name, styled in (("with references", True), ("without", False)):
        pairs, backgrounds, seconds[styled] = [], [], 0.0
        for seed, asked in enumerate(judge().scenes(count, SCENE_SEED), SCENE_SEED):
            bed = asked[0] if asked[0].end - asked[0].start > 3.5 else None
            events = [
                Event(
                    text=judge().captions()[e.label],
                    start=e.start,
                    end=e.end,
                    reference=Reference(file=held_out()[e.label][seed % 2]) if styled and e is not bed else None,
                )
                for e in asked
            ]
            began = time.process_time()
            take = engine.render(Scene(duration=10, events=events), seed, settings=settings)
            seconds[styled] += time.process_time() - began
            heard = judge().detect(take.audio, take.rate)
            pairs.append((asked, heard))
            if bed:
                backgrounds.append(any(event.label == bed.label for event in heard))
        figures[f"event F1 {name}"] = judge().timing(pairs)["event"]
        figures[f"backgrounds detected {name}, %"] = 100 * mean(backgrounds)
    return figures | {"processor time added, reading the references included, %": 100 * (seconds[True] / seconds[False] - 1)}


@cache
def _plain_take(engine: Engine, settings: Settings, label: str, seed: int) -> np.ndarray:
    return _take(engine, settings, label, None, seed)


def _take(engine: Engine, settings: Settings, label: str, file: Path | None, seed: int, strength: float = 1) -> np.ndarray:
    reference = Reference(file=file, strength=strength) if file else None
    event = Event(text=judge().captions()[label], start=0, end=SECONDS, reference=reference)
    return engine.render(Scene(events=[event]), seed, settings=settings).audio.mean(0)


def _envelope_correlation(a: np.ndarray, b: np.ndarray, rate: int) -> float:
    hop = rate // 50
    length = min(len(a), len(b)) // hop * hop
    return float(np.corrcoef([wave[:length].reshape(-1, hop).std(1) for wave in (a, b)])[0, 1])
