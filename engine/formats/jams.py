"""JAMS annotations, Scaper's included."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from engine.errors import CuelineError
from engine.formats.timeline import Cue, Timeline, make_cue
from engine.scene import Scene


class _Observation(BaseModel):
    time: float
    duration: float | None = None
    value: Any = None

    @property
    def label(self) -> str:
        label = self.value.get("label") if isinstance(self.value, dict) else self.value
        return label if isinstance(label, str) else ""


class _Annotation(BaseModel):
    namespace: str = ""
    data: list[_Observation]

    @field_validator("data", mode="before")
    @classmethod
    def _from_parallel_lists(cls, data: object) -> object:
        if isinstance(data, dict) and all(isinstance(column, list) for column in data.values()):
            return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
        return data


class _Metadata(BaseModel):
    duration: float | None = None


class _Document(BaseModel):
    annotations: list[_Annotation]
    file_metadata: _Metadata = _Metadata()
    sandbox: dict[str, Any] = {}


def read_jams(content: dict[str, Any]) -> Timeline:
    """Each annotation is a clip, since they are rival or unrelated accounts of one recording."""
    try:
        document = _Document.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise CuelineError(f"This is not valid JAMS, at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    annotations = [annotation for annotation in document.annotations if annotation.data]
    annotations = [annotation for annotation in annotations if any(item.label for item in annotation.data)] or annotations
    by_clip: dict[str, list[Cue]] = {}
    for number, annotation in enumerate(annotations, 1):
        cues = [make_cue(item.label, item.time, item.time + (item.duration or 0)) for item in annotation.data]
        by_clip[f"{annotation.namespace}-{number}" if annotations[1:] else ""] = cues
    caption = document.sandbox.get("caption")
    return Timeline(by_clip or {"": []}, caption if isinstance(caption, str) else "", document.file_metadata.duration)


def jams_document(scene: Scene) -> str:
    data = [
        {"time": event.start, "duration": round(event.end - event.start, 9), "value": event.text, "confidence": None}
        for event in scene.events
    ]
    annotation = {"namespace": "tag_open", "time": 0, "duration": scene.duration, "data": data}
    document = {
        "file_metadata": {"duration": scene.duration, "jams_version": "0.3.4"},
        "annotations": [{**annotation, "annotation_metadata": {"annotation_tools": "Cueline"}, "sandbox": {}}],
        "sandbox": {"caption": scene.caption},
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
