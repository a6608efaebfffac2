"""Saving a scene in the format that a name or a file's ending asks for."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from engine.errors import CuelineError
from engine.files import replacing
from engine.formats.jams import jams_document
from engine.formats.native import native_document
from engine.formats.references import with_lasting_references
from engine.formats.subtitles import webvtt_cues
from engine.formats.tables import audacity_labels, desed_table, reaper_regions
from engine.scene import Scene, quoted

FORMATS = {"cueline": ".json", "audacity": ".txt", "reaper": ".csv", "desed": ".tsv", "jams": ".jams", "webvtt": ".vtt"}


def save_scene(scene: Scene, path: str | Path, format: str | None = None, replies: Mapping[str, str] | None = None) -> None:
    path = Path(path)
    format = format or next((name for name, ending in FORMATS.items() if ending == path.suffix.lower()), path.name)
    writers = {
        "cueline": lambda: native_document(with_lasting_references(scene, path), path.parent, replies or {}),
        "audacity": lambda: audacity_labels(scene),
        "reaper": lambda: reaper_regions(scene),
        "desed": lambda: desed_table(scene, f"{path.stem}.wav"),
        "jams": lambda: jams_document(scene),
        "webvtt": lambda: webvtt_cues(scene),
    }
    if format not in writers:
        known = ", ".join(f"{name} ({ending})" for name, ending in FORMATS.items())
        raise CuelineError(f"{quoted(format)} names no timeline format. Use one of {known}.")
    if not scene.events and format not in ("cueline", "jams"):
        raise CuelineError(f"The scene has no events, and the {format} format holds nothing else. Save it as .json.")
    with replacing(path) as draft:
        draft.write_text(writers[format](), encoding="utf-8")
