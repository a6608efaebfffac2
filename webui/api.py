"""The public endpoints, `plan` and `render`."""

import time
from collections.abc import Iterator
from functools import wraps
from inspect import signature
from typing import Any, Literal

import gradio as gr
from pydantic import ConfigDict, ValidationError, validate_call

from engine.delivery import Delivery
from engine.errors import CuelineError
from engine.planning.planner import make_plan
from engine.scene import Reference, Scene
from engine.settings import Settings
from engine.take import Mix
from webui import jobs
from webui.admission import if_heard
from webui.api_files import offer, uploaded_reference
from webui.limits import LIMITS
from webui.models import Models
from webui.sealing import Job, unsealed
from webui.shelf import Shelf

REPORT_EVERY = 0.25  # seconds; Gradio can stop a render only at a report
PLANS_AT_ONCE = 2

Fields = dict[str, Any]
Format = Literal["wav", "flac", "mp3", "opus"]


def add_endpoints(server: gr.Server, models: Models, shelf: Shelf) -> None:
    def plan(scene: str | Fields, duration: float | None = None) -> Iterator[Fields]:
        """A scene's events, windows and captions, without making sound."""
        made = make_plan(_scene(scene, duration, None, shelf))
        yield made.to_dict() | {"notes": list(made.notes)}

    def render(
        scene: str | Fields,
        duration: float | None = None,
        seed: int | None = None,
        mix: Mix = "blend",
        loop: bool = False,
        reference: Fields | None = None,
        format: Format = "wav",
        model: str | None = None,
        settings: Fields | None = None,
        delivery: Fields | None = None,
    ) -> Iterator[Fields]:
        """A scene as an audio file. Reports come first, each with the fraction that is done."""
        chosen, wanted = Settings(**settings or {}), Delivery(**delivery or {})
        made = make_plan(_scene(scene, duration, reference, shelf))
        engine, due = models.get(model), 0.0
        for progress in jobs.stream(engine, made, seed, mix=mix, loop=loop, settings=chosen):
            if time.monotonic() >= due:
                yield {"fraction": progress.fraction}
                due = time.monotonic() + REPORT_EVERY
        take = progress.take
        yield {"fraction": 1.0, "seed": take.seed, "model": take.model, "terms": take.terms} | offer(take, format, wanted, shelf)

    server.api(if_heard(unsealed(_checked(plan))), name="plan", concurrency_limit=PLANS_AT_ONCE)
    server.api(if_heard(unsealed(_checked(render))), name="render", concurrency_limit=jobs.AT_ONCE, concurrency_id=jobs.QUEUE)


def _scene(given: str | Fields, duration: float | None, reference: Fields | None, shelf: Shelf) -> Scene:
    """The scene is checked first with no references, since each of those is a file to decode."""
    fields = Scene.parse(given, duration).model_dump() if isinstance(given, str) else given
    fields = fields | {name: value for name, value in {"duration": duration, "reference": reference}.items() if value is not None}
    events = fields.get("events") or []
    if not isinstance(events, list | tuple) or not all(isinstance(event, dict) for event in events):
        raise CuelineError("A scene's events are a list of objects, each with text, start and end.")
    LIMITS.check_events(len(events))
    LIMITS.check(Scene(**fields | {"reference": None, "events": [event | {"reference": None} for event in events]}))
    checked: set[Reference] = set()

    def resolved(owner: Fields) -> Fields:
        return owner | {"reference": uploaded_reference(owner.get("reference"), shelf, checked)}

    return Scene(**resolved(fields) | {"events": [resolved(event) for event in events]})


def _checked(endpoint: Job) -> Job:
    """Gradio publishes the types of the parameters but does not check them, and it shows a caller only errors of its own kind."""
    validated = validate_call(config=ConfigDict(strict=True))(endpoint)
    names = list(signature(endpoint).parameters)

    @wraps(endpoint)
    def checking(*inputs: Any) -> Iterator[Fields]:
        try:
            yield from validated(**dict(zip(names, inputs, strict=True)))
        except ValidationError as error:
            first = error.errors()[0]
            raise gr.Error(f"{first['loc'][0]}: {first['msg']}.", print_exception=False) from None
        except CuelineError as error:
            raise gr.Error(str(error), print_exception=False) from None

    return checking
