"""The route that mixes a take's stems again. It needs no model, so it does not wait in the queue."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, Request

from engine.planning.llm import LlmPlanner
from webui.models import Models
from webui.planning import plan_for
from webui.rendering import TakeRequest
from webui.shelf import Shelf
from webui.sounds import describe_take
from webui.stored_sources import shared
from webui.workers import Workers


class RemixRequest(TakeRequest):
    previous: str
    lasting: bool = False  # it does not make way for later remixes, nor they for it


def remix_routes(models: Models, llm: LlmPlanner | None, shelf: Shelf, workers: Workers) -> APIRouter:
    router = APIRouter()

    def remixed(request: RemixRequest) -> dict[str, Any] | None:
        base, engine = shelf.get(request.previous), models.loaded(request.model)
        previous, loop = base.take, request.scene.loop
        if engine is None or request.scene.mix != "stems" or request.checked_settings() != previous.settings:
            return None
        plan = plan_for(request.scene.scene(shelf), llm if request.llm else None, ask=False)
        if engine.needs_sampling(plan, previous, loop):
            return None
        take = engine.render(plan, previous=previous, loop=loop)
        with shelf.adding(take.rate, len(take.audio)) as sound:
            sound.append(take.audio)
            sound.finish(take, [base, *request.scene.recordings(shelf)], shared(take.sources, previous.sources, base.sources))
        if not request.lasting:
            shelf.note_remix(base, sound)
        return describe_take(sound, take)

    @router.post("/remix")
    async def remix(request: Request, asked: RemixRequest) -> dict[str, Any]:
        """The take is null if something would have to be sampled."""
        return {"take": await workers.run(request, remixed, asked)}

    return router
