"""Prints a model's figures: `python -m bench [--model M] [MEASURE ...]`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator
from typing import get_args

from bench import ablation, editing, listening, realism, restyling, speed, steadiness
from engine import Settings
from engine.render import Engine
from engine.take import Mix

Figures = Iterator[tuple[str, dict[str, float]]]


def _recognition(engine: Engine, settings: Settings) -> Figures:
    yield "40 labels, 6 seeds each", listening.recognition(engine, settings)


def _timing(engine: Engine, settings: Settings) -> Figures:
    yield "100 scenes of 10 s", listening.timing(engine, settings, 100, 10)


def _reworded(engine: Engine, settings: Settings) -> Figures:
    yield "40 labels, 2 other wordings each", listening.reworded(engine, settings)


def _realism(engine: Engine, settings: Settings) -> Figures:
    yield "the takes of recognition, against the test split", realism.realism(engine, settings)


def _timing_parts(engine: Engine, settings: Settings) -> Figures:
    yield "the first 30 scenes of 10 s", ablation.event_timing(engine, settings, 30)


def _long_parts(engine: Engine, settings: Settings) -> Figures:
    yield "6 sounds of 18 s", ablation.long_form(engine, settings)


def _long_timing(engine: Engine, settings: Settings) -> Figures:
    yield "20 scenes of 60 s", listening.timing(engine, settings, 20, 60)


def _steady(engine: Engine, settings: Settings) -> Figures:
    for text in steadiness.SOUNDS:
        yield f"10 minutes of {text}", steadiness.steadiness(engine, settings, text)


def _restyle(engine: Engine, settings: Settings) -> Figures:
    yield "80 references, 2 seeds each", restyling.likeness(engine, settings)


def _restyle_others(engine: Engine, settings: Settings) -> Figures:
    for method in ("guidance", "adapter", "both"):
        yield (
            f"{method}, with no matching",
            restyling.likeness(engine, settings.model_copy(update={"restyle": method, "match": 0})),
        )


def _strength(engine: Engine, settings: Settings) -> Figures:
    yield "40 references", restyling.by_strength(engine, settings, (0, 0.25, 0.5, 0.75, 1, 1.5))


def _restyled_scenes(engine: Engine, settings: Settings) -> Figures:
    yield "100 scenes of 10 s", restyling.in_scenes(engine, settings, 100)


def _stems(engine: Engine, settings: Settings) -> Figures:
    yield "100 scenes of 10 s", listening.timing(engine, settings, 100, 10, mix="stems")


def _onsets(engine: Engine, settings: Settings) -> Figures:
    for mix in get_args(Mix):
        yield f"60 knocks, barks and gunshots, {mix}", editing.onsets(engine, settings, mix)


def _short_windows(engine: Engine, settings: Settings) -> Figures:
    yield "40 labels in windows of 0.2 s", listening.short_windows(engine, settings)


def _edits(engine: Engine, settings: Settings) -> Figures:
    for seconds in (30, 300):
        yield f"one 2 s event changed in a {seconds} s blend", editing.local_change(engine, settings, seconds)


def _loops(engine: Engine, settings: Settings) -> Figures:
    for mix in get_args(Mix):
        yield f"12 loops of 8 s, {mix}", editing.seams(engine, settings, mix)


HEARD: dict[str, Callable[[Engine, Settings], Figures]] = {
    "recognition": _recognition,
    "timing": _timing,
    "reworded": _reworded,
    "realism": _realism,
    "timing-parts": _timing_parts,
    "long-parts": _long_parts,
    "long-timing": _long_timing,
    "steady": _steady,
    "restyle": _restyle,
    "restyle-others": _restyle_others,
    "strength": _strength,
    "restyled-scenes": _restyled_scenes,
    "stems": _stems,
    "onsets": _onsets,
    "short-windows": _short_windows,
    "edits": _edits,
    "loops": _loops,
}


def main() -> None:
    known = ["speed", *HEARD]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--model", default="starter", metavar="M")
    parser.add_argument("--settings", type=json.loads, default={}, metavar="JSON", help='such as {"timing": "sub-latents"}')
    args = parser.parse_args()
    if unknown := set(args.measures) - set(known):
        parser.error(f"no measure is called {min(unknown)}")
    measures, settings = args.measures or known, Settings(**args.settings)
    if "speed" in measures:  # first, since a new process starts with its parent's peak memory
        for seconds, repeats in ((10, 5), (120, 1), (600, 1)):
            _print(f"speed, a {seconds} s scene", speed.speed(args.model, settings, seconds, repeats))
    engine = Engine(args.model)
    for name in (name for name in HEARD if name in measures):
        for title, figures in HEARD[name](engine, settings):
            _print(f"{name}, {title}", figures)


def _print(title: str, figures: dict[str, float]) -> None:
    print(
        title, *(f"  {name:64}{value:8.{1 if abs(value) >= 10 else 2}f}" for name, value in figures.items()), sep="\n", flush=True
    )


if __name__ == "__main__":
    main()
