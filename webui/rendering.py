"""A render, as a series of reports to the browser."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

from pydantic import Field, StrictInt, ValidationError

from engine.errors import CuelineError
from engine.planning.llm import LlmPlanner
from engine.settings import Settings
from engine.take import Progress, Take
from webui import jobs
from webui.draft import beside, explain, show_plan
from webui.limits import LIMITS
from webui.models import Models
from webui.planning import PlanRequest, plan_for
from webui.shelf import Shelf, Sound
from webui.sounds import describe, describe_take

REPORT_EVERY = 0.15  # seconds; Gradio can stop a render only at a report

Report = dict[str, Any]


class TakeRequest(PlanRequest):
    settings: dict[str, Any] = Field(default_factory=dict)

    def checked_settings(self) -> Settings:
        with beside("settings"):
            return Settings(**self.settings)


class RenderRequest(TakeRequest):
    seed: int | None = None
    previous: str | None = None  # the key of the take to change
    redo: tuple[float, float] | StrictInt | None = None
    count: int | None = None  # of variations


def render(message: str, models: Models, llm: LlmPlanner | None, shelf: Shelf) -> Iterator[Report]:
    try:
        yield from _reports(RenderRequest.model_validate_json(message), models, llm, shelf)
    except ValidationError:
        yield explain(CuelineError("The request is not one that this page sends."))
    except CuelineError as error:
        yield explain(error)


def _reports(request: RenderRequest, models: Models, llm: LlmPlanner | None, shelf: Shelf) -> Iterator[Report]:
    draft, redo, count = request.scene, request.redo, 1 if request.count is None else request.count
    LIMITS.check_takes(count)
    options = {"mix": draft.mix, "loop": draft.loop, "settings": request.checked_settings(), "redo": redo}
    plan = plan_for(draft.scene(shelf), llm if request.llm else None, ask=True)
    engine, previous = models.get(request.model), shelf.get(request.previous).take if request.previous else None
    for number in range(count):
        steps = jobs.stream(engine, plan, request.seed if number == 0 else None, previous=previous, **options)
        first = next(steps)
        if number == 0:
            yield {"plan": show_plan(first.take.plan, first.take.notes)}
        with shelf.adding(first.take.rate, len(first.take.audio)) as sound:
            take = yield from _filling(sound, chain([first], steps), number, count)
            sound.finish(take, draft.recordings(shelf))
        report = {"fraction": (number + 1) / count, "take": describe_take(sound, take), "whole": True}
        if isinstance(redo, int) and request.count:
            report["clip"] = _clip(take, redo, shelf)
            if number == 0:  # so that they differ in that event alone
                previous = sound.take
        yield report


def _filling(sound: Sound, steps: Iterator[Progress], number: int, count: int) -> Generator[Report, None, Take]:
    due = 0.0
    for progress in steps:
        sound.append(progress.take.audio[:, sound.length : progress.ready])
        if progress.fraction < 1 and time.monotonic() >= due:
            yield {"fraction": (number + progress.fraction) / count, "take": describe_take(sound, progress.take)}
            due = time.monotonic() + REPORT_EVERY
    return progress.take


def _clip(take: Take, index: int, shelf: Shelf) -> dict[str, Any]:
    """One event, to be heard alone."""
    clip = take.clip(index)
    with shelf.adding(take.rate, len(clip)) as sound:
        sound.append(clip)
    return describe(sound) | {"index": index}
