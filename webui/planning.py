"""Routes that turn words into events, and events into a plan."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from engine.plan import Plan
from engine.planning.llm import LlmPlanner
from engine.planning.planner import make_plan
from engine.scene import Scene
from webui.draft import Draft, beside, show_plan, show_scene
from webui.limits import LIMITS
from webui.models import Models


class Description(BaseModel):
    text: str
    duration: float | None = None
    llm: bool = False


class PlanRequest(BaseModel):
    scene: Draft
    model: str | None = None
    llm: bool = False


def plan_for(scene: Scene, llm: LlmPlanner | None, ask: bool) -> Plan:
    LIMITS.check(scene)
    return llm.plan(scene, ask) if llm else make_plan(scene)


def planning_routes(models: Models, llm: LlmPlanner | None) -> APIRouter:
    """`llm` is the operator's choice of model. It is used only for a visitor who has turned it on."""
    router = APIRouter()

    @router.post("/describe")
    def describe(request: Description) -> dict[str, Any]:
        with beside("prompt"):
            asked = request.text, request.duration
            plan = llm.plan_text(*asked) if llm and request.llm else make_plan(Scene.parse(*asked))
            LIMITS.check(scene := plan.scene)
        if not scene.events and (sounds := plan.windows[0].sounds):  # words with no times still give something to drag
            scene = Scene(events=sounds, duration=scene.duration)
        return {"scene": show_scene(scene), "notes": plan.notes}

    @router.post("/plan")
    def plan(request: PlanRequest) -> dict[str, Any]:
        """Follows every edit, so it only ever uses the replies that the language model has already given."""
        plan = plan_for(request.scene.scene(), llm if request.llm else None, ask=False)
        engine = models.loaded(request.model)
        return show_plan(plan, [*plan.notes, *(engine.notes_on(plan) if engine else [])])

    return router
