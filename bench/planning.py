"""How fast planning by rule is. Run as `python -m bench.planning`."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from engine import Event, Scene
from engine.planning.planner import make_plan

EVENTS = 2000
RUNS = 5
SOUNDS = ["a dog barks", "rain falls", "an owl hoots", "a door slams", "footsteps", "a car passes", "thunder", "a bell rings"]


def main() -> None:
    print(f"{f'median of {RUNS} runs':58} wall time")
    for name, longest in [("up to 5 s long", 5), ("up to 10 min long, heavily overlapping", 600)]:
        _report(f"plan {EVENTS:,} events {name}", partial(_plan, [_scene(longest, run) for run in range(RUNS)]))
    texts = ["\n".join(f"{e.text} from {e.start} to {e.end} s" for e in _scene(5, RUNS + run).events) for run in range(RUNS)]
    _report(f"read and plan {EVENTS:,} lines of text", lambda: make_plan(Scene.parse(texts.pop())))
    _report("cueline plan TEXT", partial(_command, "owl hooted at 2.4s-5.2s and crickets chirping at 0s-24s"))
    with TemporaryDirectory() as folder:
        _scene(5, 0).save(file := Path(folder) / "regions.csv")
        _report(f"cueline plan --timeline, {EVENTS:,} regions", partial(_command, "--timeline", str(file)))


def _scene(longest: float, seed: int) -> Scene:
    """Every text differs, in every run, so that no cache helps."""
    draw = Random(seed)
    events = []
    for number in range(EVENTS):
        start = round(draw.uniform(0, 600), 3)
        end = round(start + draw.uniform(0.1, longest), 3)
        events.append(Event(text=f"{draw.choice(SOUNDS)} take{longest}x{seed}x{number}", start=start, end=end))
    return Scene(caption="a forest at night, a twig snaps", events=events)


def _plan(scenes: list[Scene]) -> None:
    make_plan(scenes.pop())


def _command(*arguments: str) -> None:
    program = "import sys; from engine.cli import main; sys.exit(main())"
    subprocess.run([sys.executable, "-c", program, "plan", *arguments], check=True, capture_output=True)


def _report(name: str, work: Callable[[], object]) -> None:
    times = []
    for _ in range(RUNS):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    print(f"{name:58} {median(times):7.3f} s")


if __name__ == "__main__":
    main()
