"""The files that go in and out of the API. Each is on the shelf, under a key that only its owner is told."""

from __future__ import annotations

import shutil
from typing import Annotated, Any

from fastapi import APIRouter, File, UploadFile
from fastapi.responses import FileResponse

from engine.delivery import Delivery
from engine.errors import CuelineError
from engine.models import mel
from engine.scene import Reference
from engine.style.reference import check_reference
from engine.take import Take
from webui.shelf import Gone, Shelf
from webui.uploads import called


def file_routes(shelf: Shelf) -> APIRouter:
    router = APIRouter()

    @router.post("/upload/files")
    def upload(files: Annotated[UploadFile, File()]) -> list[str]:
        with shelf.adding(mel.RATE, channels=1) as sound, sound.recording.open("wb") as copy:
            shutil.copyfileobj(files.file, copy)
        return [sound.key]

    @router.get("/files/{key}/{name}")
    def download(key: str, name: str) -> FileResponse:
        for path in shelf.get(key).folder.glob("cueline-*"):
            if path.name == name:
                return FileResponse(path, filename=name)
        raise Gone("There is no such file.")

    return router


def offer(take: Take, ending: str, delivery: Delivery, shelf: Shelf) -> dict[str, Any]:
    """Saves a take. Gradio's clients download whatever has a `path`."""
    with shelf.adding(take.rate, len(take.audio)) as sound:
        path = sound.folder / f"cueline-{take.seed}.{ending}"
        notes = take.save(path, **dict(delivery))
    return {"audio": {"path": f"{sound.key}/{path.name}"}, "notes": [*take.notes, *notes]}


def uploaded_reference(given: Any, shelf: Shelf, checked: set[Reference]) -> Reference | None:
    """From an upload, or from a reference's fields with an upload as its `file`. Those in `checked` are not decoded again."""
    match given:
        case None:
            return None
        case {"path": str()}:
            return uploaded_reference({"file": given}, shelf, checked)
        case {"file": {"path": str(key), **upload}}:
            try:
                path = shelf.get(key).recording
            except Gone:
                raise CuelineError("The server does not have that reference. Upload it: addresses are not fetched.") from None
            with called(str(upload.get("orig_name", "The reference")), path):
                reference = Reference(**given | {"file": path})
                if reference not in checked:
                    check_reference(reference)
            checked.add(reference)
            return reference
    raise CuelineError("A reference is an uploaded file. Wrap its name in handle_file().")
