"""Putting a project's takes and references on the shelf, and describing them for the page."""

from __future__ import annotations

import hashlib
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine.errors import CuelineError
from engine.project import Project
from engine.scene import Reference, Scene
from engine.settings import Settings
from engine.take import Mix, Take
from webui.draft import show_scene
from webui.limits import LIMITS
from webui.project_contents import MOST_TAKES, Extras, TakeNote, check_size, digest, file_limits, size_of
from webui.references import decode_preview
from webui.shelf import Shelf, Sound
from webui.sounds import describe, describe_take
from webui.uploads import called


class Opening:
    def __init__(self, shelf: Shelf, unpacked: Sound) -> None:
        """`unpacked` holds the files that the takes' plans point to."""
        self._shelf, self._unpacked = shelf, unpacked
        self._recordings: dict[Path, Sound] = {}
        self._extras, self._size = Extras(), 0

    def open(self, path: Path) -> dict[str, Any]:
        project = Project.load(path, self._unpacked.folder, **file_limits())
        for scene in (project.scene, *project.drafts, *(take.plan.scene for take in project.takes)):
            LIMITS.check(scene)
        if len(project.takes) > MOST_TAKES:
            raise CuelineError(f"{path.name} holds {len(project.takes)} takes, and the page opens up to {MOST_TAKES}.")
        self._size = sum(map(size_of, project.takes))  # takes may share arrays in the file, but not on the shelf
        check_size(self._size)
        with suppress(ValidationError):  # another program may keep something else there
            self._extras = Extras.model_validate(project.editor)
        notes = self._extras.takes
        if len(notes) != len(project.takes):  # the command line adds takes
            notes = [*notes, *[TakeNote(label="From the project", kept=True)] * len(project.takes)]
        return {
            **self._asked(project.scene, project.settings, project.mix, project.loop),
            "takes": [self._shelved(take) | dict(note) for take, note in zip(project.takes, notes, strict=False)],
            "drafts": [self._shown(scene, project.mix, project.loop) for scene in project.drafts],
            "recordings": [{"name": self._name(file), "sound": describe(sound)} for file, sound in self._recordings.items()],
            "editor": self._extras.model_dump(include={"prompt", "timecode", "media"}),
        }

    def _shelved(self, take: Take) -> dict[str, Any]:
        made = self._asked(take.plan.scene, take.settings, take.mix, take.loop) | {"model": take.model, "llm": False}
        if take.mix == "stems":  # a clip is found by its event's id
            ids, sources = _ids(take.plan.scene), list(take.sources)
            for index, name in enumerate(ids):
                sources[index] = replace(sources[index], sounds=tuple(replace(asked, id=name) for asked in sources[index].sounds))
            take = replace(take, sources=tuple(sources))
        with self._shelf.adding(take.rate, len(take.audio)) as sound:
            sound.append(take.audio)
            sound.finish(take, [self._unpacked])
        return describe_take(sound, take) | {"made": made}

    def _asked(self, scene: Scene, settings: Settings, mix: Mix, loop: bool) -> dict[str, Any]:
        return {"scene": self._shown(scene, mix, loop), "settings": settings.model_dump(exclude_defaults=True)}

    def _shown(self, scene: Scene, mix: Mix, loop: bool) -> dict[str, Any]:
        shown = show_scene(scene)
        shown |= {"mix": mix, "loop": loop, "reference": self._reference(scene.reference)}
        for fields, event, name in zip(shown["events"], scene.events, _ids(scene), strict=True):
            fields |= {"id": name, "reference": self._reference(event.reference)}
        return shown

    def _reference(self, reference: Reference | None) -> dict[str, Any] | None:
        if reference is None:
            return None
        if reference.file not in self._recordings:
            with (
                self._shelf.adding(self._unpacked.rate, channels=1) as sound,
                called(self._name(reference.file), sound.recording),
            ):
                shutil.copyfile(reference.file, sound.recording)
                decode_preview(sound)
            self._recordings[reference.file] = sound
            self._size += sound.size
            check_size(self._size)
        return reference.model_dump(exclude={"file"}) | {"key": self._recordings[reference.file].key}

    def _name(self, file: Path) -> str:
        return self._extras.names.get(digest(file), file.name)


def _ids(scene: Scene) -> list[str]:
    """An event with no id gets one from its text and order, which is the same in each take."""
    seen: Counter[str] = Counter()
    ids = []
    for event in scene.events:
        seen[event.text] += 1
        ids.append(event.id or hashlib.sha256(f"{seen[event.text]} {event.text}".encode()).hexdigest()[:20])
    return ids
