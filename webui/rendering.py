"""A render, as a series of reports to the browser."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

from pydantic import Field, ValidationError

from engine.errors import CuelineError
from engine.planning.llm import LlmPlanner
from engine.settings import Settings
from webui import jobs
from webui.draft import beside, explain, show_plan
from webui.models import Models
from webui.planning import PlanRequest, plan_for
from webui.shelf import Shelf
from webui.sounds import describe

REPORT_EVERY = 0.15  # seconds; Gradio can stop a render only at a report


class RenderRequest(PlanRequest):
    seed: int | None = None
    settings: dict[str, Any] = Field(default_factory=dict)


def render(message: str, models: Models, llm: LlmPlanner | None, shelf: Shelf) -> Iterator[dict[str, Any]]:
    try:
        yield from _reports(RenderRequest.model_validate_json(message), models, llm, shelf)
    except ValidationError:
        yield explain(CuelineError("The request is not one that this page sends."))
    except CuelineError as error:
        yield explain(error)


def _reports(request: RenderRequest, models: Models, llm: LlmPlanner | None, shelf: Shelf) -> Iterator[dict[str, Any]]:
    with beside("settings"):
        settings = Settings(**request.settings)
    plan = plan_for(request.scene.scene(shelf), llm if request.llm else None, ask=True)
    steps = jobs.stream(models.get(request.model), plan, request.seed, settings=settings)
    first = next(steps)
    take, due = first.take, 0.0
    yield {"plan": show_plan(take.plan, take.notes)}
    with shelf.adding(take.rate, len(take.audio)) as sound:
        for progress in chain([first], steps):
            sound.append(take.audio[:, sound.length : progress.ready])
            report = {
                "fraction": progress.fraction,
                "take": describe(sound) | {"length": take.audio.shape[1], "seed": str(take.seed)},
            }
            if progress.fraction < 1 and time.monotonic() >= due:
                yield report
                due = time.monotonic() + REPORT_EVERY
        sound.finish(progress.take)
    yield report
