"""How much one visitor may ask of the server. An environment variable sets each, up to its value in `HIGHEST`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from engine.errors import CuelineError
from engine.scene import LONGEST, MOST_EVENTS, Scene

MB = 1 << 20
IN_MEGABYTES = ("upload", "project", "disk")


@dataclass
class Limits:
    duration: int  # seconds, of a scene
    events: int
    upload: int  # bytes, of one file
    project: int  # bytes, of a project once unpacked
    takes: int  # variations in one request
    queue: int  # jobs that wait in one line
    jobs: int  # of one visitor in one line, waiting or running
    disk: int  # bytes, of everybody's takes and uploads, past which the least recently used are dropped

    def check(self, scene: Scene) -> None:
        if scene.duration > self.duration:
            raise CuelineError(f"This server makes scenes of up to {self.duration} s, and this one lasts {scene.duration:g} s.")
        self.check_events(len(scene.events))

    def check_events(self, count: int) -> None:
        if count > self.events:
            raise CuelineError(f"This server takes up to {self.events} events, and this scene has {count}.")

    def check_takes(self, count: int) -> None:
        if not 1 <= count <= self.takes:
            raise CuelineError(f"This server makes from 1 to {self.takes} takes at once, not {count}.")


HIGHEST = Limits(
    duration=int(LONGEST), events=MOST_EVENTS, upload=2048 * MB, project=4096 * MB, takes=16, queue=64, jobs=16, disk=4096 * MB
)
ON_A_SPACE = Limits(duration=300, events=200, upload=100 * MB, project=400 * MB, takes=4, queue=32, jobs=4, disk=2048 * MB)


def read_limits(environment: Mapping[str, str]) -> Limits:
    chosen = asdict(ON_A_SPACE if "SPACE_ID" in environment else HIGHEST)
    for name, highest in asdict(HIGHEST).items():
        unit = MB if name in IN_MEGABYTES else 1
        variable = f"CUELINE_MAX_{name.upper()}{'_MB' if unit == MB else ''}"
        if (text := environment.get(variable)) is None:
            continue
        if not text.isdecimal() or not 1 <= int(text) <= highest // unit:
            raise CuelineError(f"{variable} must be a whole number from 1 to {highest // unit}, not {text!r}.")
        chosen[name] = int(text) * unit
    return Limits(**chosen)


LIMITS = read_limits(os.environ)
