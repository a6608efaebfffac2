"""Cueline's engine: a scene goes in, and audio comes out with each sound at its time."""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import CuelineError
from engine.plan import Plan, Window
from engine.scene import Event, Reference, Scene
from engine.settings import Settings

if TYPE_CHECKING:
    from engine.delivery import Delivery
    from engine.project import Project
    from engine.render import Engine
    from engine.take import Take

__all__ = ["CuelineError", "Delivery", "Engine", "Event", "Plan", "Project", "Reference", "Scene", "Settings", "Take", "Window"]

# Imported on first use, so that planning never waits for torch or FFmpeg.
_LATE = {"Delivery": "engine.delivery", "Engine": "engine.render", "Project": "engine.project", "Take": "engine.take"}


def __getattr__(name: str) -> object:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
