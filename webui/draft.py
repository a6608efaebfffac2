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
from webui.shelf import Shelf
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
    end: float


class DraftEvent(BaseModel):
    id: str
    text: str
    start: float
    end: float
    reference: DraftReference | None = None


class Draft(BaseModel):
    caption: str
    duration: float
    events: list[DraftEvent] = Field(max_length=MOST_EVENTS)
    reference: DraftReference | None = None

    def scene(self, shelf: Shelf | None = None) -> Scene:
        """With no shelf, references are left out."""
        checked: set[Reference] = set()

        def resolve(draft: DraftReference | None, event: str | None) -> Reference | None:
            if draft is None or shelf is None:
                return None
            with beside("reference", event):
                file = shelf.get(draft.key).recording
                reference = Reference(file=file, strength=draft.strength, start=draft.start, end=draft.end)
                if reference not in checked:
                    with called(draft.name, file):
                        check_reference(reference)
                    checked.add(reference)
            return reference

        events = []
        for event in self.events:
            reference = resolve(event.reference, event.id)
            with beside("event", event.id):
                events.append(Event(text=event.text, start=event.start, end=event.end, reference=reference))
        return Scene(caption=self.caption, duration=self.duration, events=events, reference=resolve(self.reference, None))


def show_plan(plan: Plan, notes: Sequence[str]) -> dict[str, Any]:
    return {"windows": plan.to_dict()["windows"], "notes": list(notes)}


def show_scene(scene: Scene) -> dict[str, Any]:
    return scene.model_dump(mode="json", exclude={"reference": True, "events": {"__all__": {"reference"}}})
