"""Routes that save and open .cueline projects."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import Field

from engine.project import Project
from webui.downloads import download
from webui.draft import Draft, beside
from webui.models import Models
from webui.project_contents import MOST_TAKES, Extras, check_size, digest, file_limits, size_of
from webui.project_opening import Opening
from webui.rendering import TakeRequest
from webui.shelf import Shelf
from webui.uploads import called, save_body
from webui.workers import Workers


class SaveRequest(TakeRequest):
    takes: list[str] = Field(max_length=MOST_TAKES)  # the last is the one in hand
    names: dict[str, str]  # of references, by key
    editor: Extras
    drafts: list[Draft] = Field(default_factory=list)


def project_routes(shelf: Shelf, models: Models, workers: Workers) -> APIRouter:
    router = APIRouter()

    def saved(request: SaveRequest) -> FileResponse:
        draft, sounds = request.scene, [shelf.get(key) for key in request.takes]
        scene, takes = draft.scene(shelf), [sound.take for sound in sounds]
        check_size(sum(map(size_of, takes)))
        with beside("reference"):
            names = {digest(shelf.get(key).recording): name for key, name in request.names.items()}
        editor = request.editor.model_dump() | {"names": names}
        drafts = [unrendered.scene(shelf) for unrendered in request.drafts]
        project = Project(scene, request.checked_settings(), draft.mix, draft.loop, takes, editor, drafts)
        return download(shelf, "scene.cueline", lambda path: project.save(path, **file_limits()))

    @router.post("/project")
    async def save(request: Request, asked: SaveRequest) -> FileResponse:
        return await workers.run(request, saved, asked)

    @router.post("/upload/project")
    async def upload(request: Request, name: str, model: str | None = None) -> dict[str, Any]:
        rate = (models.loaded(model) or models.first).rate
        with shelf.scratch() as folder, shelf.adding(rate, channels=1) as unpacked:
            path = Path(folder, "project.cueline")
            await save_body(request, path)
            with called(name, path):
                return await workers.run(request, Opening(shelf, unpacked).open, path)

    return router
