"""Cueline's own JSON, which holds every field of a scene."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.errors import CuelineError
from engine.formats.references import with_references
from engine.formats.timeline import Cue, Timeline
from engine.scene import Event, Scene

VERSION = 1


def read_native(content: dict[str, Any], folder: Path) -> Timeline:
    """Also reads what `cueline plan --json` prints, whose windows are made again."""
    version, replies = content.pop("cueline", VERSION), content.pop("replies", {})
    content.pop("windows", None)
    if version not in (VERSION, str(VERSION)):
        raise CuelineError(f"It is in version {version!r:.20} of Cueline's format, and this Cueline reads version {VERSION}.")
    if not isinstance(replies, dict) or not all(isinstance(reply, str) for reply in replies.values()):
        raise CuelineError('Its "replies" are damaged. Remove them to plan by rule.')
    return timeline_of(with_references(Scene(**content), lambda file: os.path.normpath(folder.resolve() / file)), replies)


def timeline_of(scene: Scene, replies: Mapping[str, str]) -> Timeline:
    cues = [Cue(event.text, event.start, event.end) for event in scene.events]
    return Timeline({"": cues}, scene.caption, scene.duration, scene, replies)


def native_document(scene: Scene, folder: Path, replies: Mapping[str, str]) -> str:
    def fields(owner: Scene | Event) -> dict[str, Any]:
        content = owner.model_dump(mode="json", exclude={"events"}, exclude_defaults=True)
        if owner.reference:
            content["reference"]["file"] = _relative(owner.reference.file, folder)
        return content

    document = {"cueline": VERSION, **fields(scene), "events": [fields(event) for event in scene.events]}
    return json.dumps({**document, "replies": dict(replies)} if replies else document, indent=2, ensure_ascii=False) + "\n"


def _relative(file: Path, folder: Path) -> str:
    file, folder = file.resolve(), folder.resolve()
    return (Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file).as_posix()
