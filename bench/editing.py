"""The editing loop: onsets, the time that a local change takes, and the seams of loops."""

from __future__ import annotations

import time
from statistics import median
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import uniform_filter1d

from bench.listening import SCENE_SEED
from bench.speed import busy_scene
from bench.steadiness import LOOKS, SOUNDS, band_power
from engine import Event, Scene, Settings

if TYPE_CHECKING:
    from engine.render import Engine
    from engine.take import Mix

STRUCK = ("knocking on a door", "a dog barking", "a gunshot")
THRESHOLDS = (-20, -10)  # dB from an event's loudest 5 ms


def onsets(engine: Engine, settings: Settings, mix: Mix, takes: int = 20) -> dict[str, float]:
    """An onset is the first 5 ms whose energy passes a threshold."""
    errors: dict[int, list[float]] = {threshold: [] for threshold in THRESHOLDS}
    draw = np.random.default_rng(SCENE_SEED)
    for seed, text in enumerate(STRUCK * takes, SCENE_SEED):
        start = round(draw.uniform(0.2, 1), 3)
        scene = Scene(duration=4, events=[Event(text=text, start=start, end=start + draw.uniform(0.3, 2.5))])
        take = engine.render(scene, seed, mix=mix, settings=settings)
        energy = uniform_filter1d(np.square(take.audio.mean(0)), round(0.005 * take.rate))
        for threshold, found in errors.items():
            found.append(abs(np.argmax(energy >= energy.max() * 10 ** (threshold / 10)) / take.rate - start))
    return {
        f"within {reach} ms at {threshold} dB, %": 100 * np.mean(np.array(found) <= reach / 1000)
        for threshold, found in errors.items()
        for reach in (20, 100)
    }


def local_change(engine: Engine, settings: Settings, seconds: float) -> dict[str, float]:
    scene = busy_scene(seconds)
    take, times = engine.render(scene, 0, settings=settings), []
    for index, text in enumerate(("a cow mooing", "a baby crying", "a siren wailing", "glass breaking", "a frog croaking"), 1):
        began = time.perf_counter()
        engine.render(scene.with_event(index, text=text), previous=take)
        times.append(time.perf_counter() - began)
    return {"seconds": median(times)}


def seams(engine: Engine, settings: Settings, mix: Mix, seconds: float = 8) -> dict[str, float]:
    """Each change at the seam as a percentile of the changes elsewhere in its file: 50 is as usual."""
    ranks: dict[str, list[float]] = {"step between samples": [], "change of level": [], "change of spectrum": []}
    dips = []
    for seed, text in enumerate(SOUNDS * 4, SCENE_SEED):
        take = engine.render(Scene(events=[Event(text=text, start=0, end=seconds)]), seed, mix=mix, loop=True, settings=settings)
        turned = np.roll(take.audio.mean(0), take.audio.shape[1] // 2)
        power = band_power(turned, take.rate)
        spectra, levels = 10 * np.log10(power + 1e-14), 10 * np.log10(power.sum(1))
        changes = np.abs(np.diff(turned)), np.abs(np.diff(levels)), np.abs(np.diff(spectra, axis=0)).mean(1)
        for found, change in zip(ranks.values(), changes, strict=True):
            found.append(100 * np.mean(change < change[len(change) // 2]))
        dips.append(10 * np.log10(power[len(power) // 2 :][: LOOKS // 2].mean() / power.mean()))
    figures = {f"{name}, mean percentile": float(np.mean(found)) for name, found in ranks.items()}
    return figures | {"level of the half second after the seam against the whole, dB": float(np.mean(dips))}
