"""Time and memory of a render once the model is loaded. Each length runs in a fresh process, for its own peak."""

from __future__ import annotations

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import median

from engine import Event, Scene, Settings

SOUNDS = ("a dog barking", "a rooster crowing", "knocking on a door", "a cat meowing", "footsteps")


def busy_scene(seconds: float) -> Scene:
    """A background that never stops, under an event every four seconds."""
    starts = range(1, int(seconds) - 2, 4)
    events = [Event(text=SOUNDS[index % len(SOUNDS)], start=start, end=start + 2) for index, start in enumerate(starts)]
    return Scene(events=[Event(text="rain falling", start=0, end=seconds), *events])


def speed(model: str, settings: Settings, seconds: float, repeats: int) -> dict[str, float]:
    return in_fresh_process(_measure, model, settings, seconds, repeats)


def in_fresh_process[Result](function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def peak_memory() -> float:
    """This process's, in bytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _measure(model: str, settings: Settings, seconds: float, repeats: int) -> dict[str, float]:
    from engine.render import Engine

    engine = Engine(model)
    engine.render(Scene(caption="wind", duration=1))
    times = []
    for seed in range(repeats):
        began = time.perf_counter()
        samples = engine.render(busy_scene(seconds), seed, settings=settings).audio.nbytes
        times.append(time.perf_counter() - began)
    return {"seconds": median(times), "peak memory, MB": peak_memory() / 1e6, "of which samples, MB": samples / 1e6}
