"""A scene as the browser holds it: events have ids, may still lack a name, and point to recordings by key."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, Field

from engine.errors import CuelineError
from engine.plan import Plan
from engine.scene import MOST_EVENTS, Event, Reference, Scene
from engine.style.reference import check_reference
from engine.take import Mix
from webui.shelf import Shelf, Sound
from webui.uploads import called


class Mistake(CuelineError):
    """An error that knows which part of the page it belongs beside."""

    def __init__(self, message: str, place: str, event: str | None = None) -> None:
        super().__init__(message)
        self.place, self.event = place, event


def explain(error: CuelineError) -> dict[str, Any]:
    return {"detail": str(error), **(vars(error) if isinstance(error, Mistake) else {})}


@contextmanager
def beside(place: str, event: str | None = None) -> Iterator[None]:
    try:
        yield
    except CuelineError as error:
        raise Mistake(str(error), place, event) from error


class DraftReference(BaseModel):
    key: str
    name: str
    strength: float
    start: float
    end: float | None


class DraftEvent(BaseModel):
    id: str
    text: str
    start: float
    end: float
    reference: DraftReference | None = None
    seed: int | None = None
    locked: bool = False
    gain: float = 0.0
    pan: float = 0.0
    fade_in: float = 0.0
    fade_out: float = 0.0


class Draft(BaseModel):
    caption: str
    duration: float
    events: list[DraftEvent] = Field(max_length=MOST_EVENTS)
    reference: DraftReference | None = None
    mute: list[str] = Field(default_factory=list)
    solo: list[str] = Field(default_factory=list)
    mix: Mix = "blend"
    loop: bool = False

    def recordings(self, shelf: Shelf) -> list[Sound]:
        references = [self.reference, *(event.reference for event in self.events)]
        return [shelf.get(key) for key in {reference.key for reference in references if reference}]

    def scene(self, shelf: Shelf | None = None) -> Scene:
        """With no shelf, references are left out."""

        def resolve(draft: DraftReference | None, event: str | None) -> Reference | None:
            if draft is None or shelf is None:
                return None
            with beside("reference", event):
                sound = shelf.get(draft.key)
                reference = Reference(file=sound.recording, strength=draft.strength, start=draft.start, end=draft.end)
                if (draft.start, draft.end) not in sound.usable:
                    with called(draft.name, sound.recording):
                        check_reference(reference)
                    sound.usable.add((draft.start, draft.end))
            return reference

        events = []
        for event in self.events:
            reference = resolve(event.reference, event.id)
            with beside("event", event.id):
                events.append(Event(**dict(event) | {"reference": reference}))
        whole = self.model_dump(include={"caption", "duration", "mute", "solo"})
        return Scene(**whole, events=events, reference=resolve(self.reference, None))


def show_plan(plan: Plan, notes: Sequence[str]) -> dict[str, Any]:
    return {"windows": plan.to_dict()["windows"], "notes": list(notes)}


def show_scene(scene: Scene) -> dict[str, Any]:
    shown = scene.model_dump(mode="json", exclude={"reference": True, "events": {"__all__": {"reference"}}})
    for event in shown["events"]:  # a seed may be too large for a JavaScript number
        event["seed"] = None if event["seed"] is None else str(event["seed"])
    return shown
