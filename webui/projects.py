"""Routes that save and open .cueline projects."""

from __future__ import annotations

import hashlib
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, ValidationError

from engine.errors import CuelineError
from engine.project import Project
from engine.scene import LONGEST_TEXT, Reference, Scene
from engine.settings import Settings
from engine.take import Mix, Take
from webui.downloads import download
from webui.draft import beside, show_scene
from webui.limits import LIMITS
from webui.models import Models
from webui.references import decode_preview
from webui.rendering import TakeRequest
from webui.shelf import Shelf, Sound
from webui.sounds import describe, describe_take
from webui.uploads import called, save_body

MOST_TAKES = 100


class Timecode(BaseModel):
    shown: bool
    fps: float = Field(ge=1, le=1000)
    start: str = Field(max_length=20)


class TakeNote(BaseModel):
    label: str = Field(max_length=2 * LONGEST_TEXT)
    kept: bool


class Extras(BaseModel):
    """What the page keeps in a project's `editor`."""

    prompt: str = ""
    timecode: Timecode | None = None
    media: list[str] = Field(default_factory=list, max_length=2)  # the names of the video and the guide, which are not inside
    takes: list[TakeNote] = Field(default_factory=list)
    names: dict[str, str] = Field(default_factory=dict)  # of references, by a digest of their content


class SaveRequest(TakeRequest):
    takes: list[str] = Field(max_length=MOST_TAKES)  # the last is the one in hand
    names: dict[str, str]  # of references, by key
    editor: Extras


def project_routes(shelf: Shelf, models: Models) -> APIRouter:
    router = APIRouter()

    @router.post("/project")
    def save(request: SaveRequest) -> FileResponse:
        draft, sounds = request.scene, [shelf.get(key) for key in request.takes]
        scene, takes = draft.scene(shelf), [sound.take for sound in sounds]
        _check_size(sum(map(_size, takes)))
        with beside("reference"):
            names = {_digest(shelf.get(key).recording): name for key, name in request.names.items()}
        editor = request.editor.model_dump() | {"names": names}
        project = Project(scene, request.checked_settings(), draft.mix, draft.loop, takes, editor)
        return download(shelf, "scene.cueline", project.save)

    @router.post("/upload/project")
    async def upload(request: Request, name: str, model: str | None = None) -> dict[str, Any]:
        rate = (models.loaded(model) or models.first).rate
        with shelf.scratch() as folder, shelf.adding(rate, channels=1) as unpacked:
            path = Path(folder, "project.cueline")
            await save_body(request, path)
            with called(name, path):
                return await to_thread.run_sync(_Opening(shelf, unpacked).open, path)

    return router


class _Opening:
    """Puts a project's takes and references on the shelf, and describes them for the page."""

    def __init__(self, shelf: Shelf, unpacked: Sound) -> None:
        """`unpacked` holds the files that the takes' plans point to."""
        self._shelf, self._unpacked = shelf, unpacked
        self._recordings: dict[Path, Sound] = {}
        self._extras, self._size = Extras(), 0

    def open(self, path: Path) -> dict[str, Any]:
        project = Project.load(path, self._unpacked.folder, largest=LIMITS.project)
        for scene in (project.scene, *(take.plan.scene for take in project.takes)):
            LIMITS.check(scene)
        if len(project.takes) > MOST_TAKES:
            raise CuelineError(f"{path.name} holds {len(project.takes)} takes, and the page opens up to {MOST_TAKES}.")
        self._size = sum(map(_size, project.takes))  # takes may share arrays in the file, but not on the shelf
        _check_size(self._size)
        with suppress(ValidationError):  # another program may keep something else there
            self._extras = Extras.model_validate(project.editor)
        notes = self._extras.takes
        if len(notes) != len(project.takes):  # the command line adds takes
            notes = [*notes, *[TakeNote(label="From the project", kept=True)] * len(project.takes)]
        return {
            **self._asked(project.scene, project.settings, project.mix, project.loop),
            "takes": [self._shelved(take) | dict(note) for take, note in zip(project.takes, notes, strict=False)],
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
        shown = show_scene(scene)
        shown |= {"mix": mix, "loop": loop, "reference": self._reference(scene.reference)}
        for fields, event, name in zip(shown["events"], scene.events, _ids(scene), strict=True):
            fields |= {"id": name, "reference": self._reference(event.reference)}
        return {"scene": shown, "settings": settings.model_dump(exclude_defaults=True)}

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
            _check_size(self._size)
        return reference.model_dump(exclude={"file"}) | {"key": self._recordings[reference.file].key}

    def _name(self, file: Path) -> str:
        return self._extras.names.get(_digest(file), file.name)


def _size(take: Take) -> int:
    return take.audio.nbytes + sum(source.values.nbytes for source in take.sources)


def _check_size(size: int) -> None:
    if size > LIMITS.project:
        raise CuelineError(f"On this server a project may hold {LIMITS.project >> 20} MB of audio. Keep fewer takes in it.")


def _ids(scene: Scene) -> list[str]:
    """An event with no id gets one from its text and order, which is the same in each take."""
    seen: Counter[str] = Counter()
    ids = []
    for event in scene.events:
        seen[event.text] += 1
        ids.append(event.id or hashlib.sha256(f"{seen[event.text]} {event.text}".encode()).hexdigest()[:20])
    return ids


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except FileNotFoundError:
        raise CuelineError("That is not a reference recording.") from None
