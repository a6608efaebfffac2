"""A scene cut into windows, which is all that the sampler reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from engine.scene import Event, Scene


@dataclass(frozen=True)
class Window:
    """A stretch in which the same sounds are heard throughout. With none, it is quiet and has no caption."""

    start: float
    end: float
    sounds: tuple[Event, ...]  # the events that cover it, then any sound that only the scene's caption names
    caption: str


@dataclass(frozen=True)
class Plan:
    scene: Scene
    windows: tuple[Window, ...]  # in time order, tiling the duration
    notes: tuple[str, ...] = ()  # what the user should know about how it was made
    replies: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)  # the LLM's, by question

    @property
    def duration(self) -> float:
        return self.scene.duration

    @property
    def events(self) -> tuple[Event, ...]:
        return tuple(self.scene.events)

    @cached_property
    def sounds(self) -> tuple[Event, ...]:
        """The events, then any sound that only the scene's caption names."""
        heard = {id(sound): sound for window in self.windows for sound in window.sounds}
        events = set(self.events)
        return (*self.events, *(sound for sound in heard.values() if sound not in events))

    def to_dict(self) -> dict[str, object]:
        return {
            "duration": self.duration,
            "events": [{"text": event.text, "start": event.start, "end": event.end} for event in self.events],
            "windows": [{"start": window.start, "end": window.end, "caption": window.caption} for window in self.windows],
        }

    def save(self, path: str | Path) -> None:
        """As `Scene.save`. A .json file also keeps the LLM's replies, from which `load` makes this plan again."""
        from engine.formats import save_scene

        save_scene(self.scene, path, replies=self.replies)

    @classmethod
    def load(cls, path: str | Path) -> Plan:
        """The plan that `save` wrote. No server is asked."""
        from engine.formats import read_timeline
        from engine.planning.llm import replay

        timeline = read_timeline(path)
        plan = replay(timeline.scene(), timeline.replies)
        return replace(plan, notes=(*timeline.notes(), *plan.notes))
