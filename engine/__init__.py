"""Cueline's engine: a scene goes in, and audio comes out with each sound at its time."""

from typing import TYPE_CHECKING

from engine.errors import CuelineError
from engine.plan import Plan, Window
from engine.scene import Event, Reference, Scene
from engine.settings import Settings

if TYPE_CHECKING:
    from engine.render import Engine

__all__ = ["CuelineError", "Engine", "Event", "Plan", "Reference", "Scene", "Settings", "Window"]


def __getattr__(name: str) -> object:
    if name == "Engine":  # imported on first use, so that planning never waits for torch
        from engine.render import Engine

        return Engine
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
