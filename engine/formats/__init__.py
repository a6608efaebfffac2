"""Timeline files in and out. Nothing here imports torch."""

from engine.formats.read import read_timeline
from engine.formats.timeline import Cue, Timeline
from engine.formats.write import FORMATS, save_scene

__all__ = ["FORMATS", "Cue", "Timeline", "read_timeline", "save_scene"]
