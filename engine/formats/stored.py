"""Scenes and takes as a project's document holds them: plain data, with members' names in place of files and arrays."""

from __future__ import annotations

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from engine.errors import CuelineError
from engine.formats.archive import Packer, Unpacker
from engine.formats.references import with_reference, with_references
from engine.plan import Plan, Window
from engine.scene import MOST_EVENTS, SEEDS, Event, Scene
from engine.settings import Settings
from engine.source import Asked, Source
from engine.take import Mix, Take

VERSION = 1
LONGEST_TAIL = 30.0  # seconds that a clip may outlast its event

Seed = Annotated[int, Field(ge=0, lt=SEEDS.stop)]
Size = Annotated[int, Field(ge=0, lt=2**31)]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class StoredArray(_Stored):
    member: str
    shape: tuple[Size, Size]
    dtype: Literal["float32", "float16"]

    @classmethod
    def of(cls, values: np.ndarray, packer: Packer) -> Self:
        return cls.model_validate({"member": packer.array(values), "shape": values.shape, "dtype": values.dtype.name})

    def restored(self, unpacker: Unpacker) -> np.ndarray:
        return unpacker.array(self.member, self.shape, self.dtype)


class StoredSource(_Stored):
    sounds: tuple[Asked, ...]
    seed: NonNegativeInt
    values: StoredArray


class StoredWindow(_Stored):
    start: float
    end: float
    sounds: list[NonNegativeInt]  # counted through the scene's events, then the plan's extras
    caption: str


class StoredPlan(_Stored):
    """Kept whole and not planned again, since a later planner may word it differently."""

    scene: Scene
    extras: list[Event] = Field(max_length=MOST_EVENTS)  # sounds that only the caption names
    windows: list[StoredWindow] = Field(min_length=1)
    notes: tuple[str, ...]
    replies: dict[str, str]

    @classmethod
    def of(cls, plan: Plan, packer: Packer) -> Self:
        sounds = {id(sound): sound for window in plan.windows for sound in window.sounds}
        numbers = {id(event): number for number, event in enumerate(plan.events)}
        extras = [sound for key, sound in sounds.items() if key not in numbers]
        numbers |= {id(sound): number for number, sound in enumerate(extras, len(plan.events))}
        windows = [
            StoredWindow(
                start=window.start, end=window.end, sounds=[numbers[id(sound)] for sound in window.sounds], caption=window.caption
            )
            for window in plan.windows
        ]
        extras = [with_reference(sound, packer.recording) for sound in extras]
        return cls(scene=packed(plan.scene, packer), extras=extras, windows=windows, notes=plan.notes, replies=dict(plan.replies))

    def restored(self, unpacker: Unpacker) -> Plan:
        scene = unpacked(self.scene, unpacker)
        sounds = [
            *scene.events,
            *(with_reference(sound, lambda file: unpacker.recording(file.as_posix())) for sound in self.extras),
        ]
        edges = [0.0, *(window.end for window in self.windows)]
        if (
            edges[-1] != scene.duration
            or any(not start == window.start < end for window, (start, end) in zip(self.windows, pairwise(edges), strict=True))
            or any(number >= len(sounds) for window in self.windows for number in window.sounds)
            or any(sound.end > scene.duration for sound in self.extras)
        ):
            raise CuelineError("It is damaged: a take's plan does not fit its scene.")
        windows = (Window(w.start, w.end, tuple(sounds[number] for number in w.sounds), w.caption) for w in self.windows)
        return Plan(scene, tuple(windows), self.notes, self.replies)


class StoredTake(_Stored):
    audio: StoredArray
    rate: int = Field(ge=8000, le=192_000)
    seed: Seed
    plan: StoredPlan
    model: str
    notes: tuple[str, ...]
    terms: str
    settings: Settings
    mix: Mix
    loop: bool
    sources: list[StoredSource]

    @classmethod
    def of(cls, take: Take, packer: Packer) -> Self:
        sources = [StoredSource(**{**vars(source), "values": StoredArray.of(source.values, packer)}) for source in take.sources]
        stored = {"audio": StoredArray.of(take.audio, packer), "plan": StoredPlan.of(take.plan, packer), "sources": sources}
        kept = cls(**{name: getattr(take, name) for name in cls.model_fields} | stored)
        kept.check(take.plan)  # one take that cannot be read would close the whole project
        return kept

    def check(self, plan: Plan) -> None:
        clips = [source.values for source in self.sources] if self.mix == "stems" else []
        if (
            self.audio.shape[1] != round(plan.duration * self.rate)
            or any(sound.shape[0] not in (1, 2) or sound.dtype != "float32" for sound in (self.audio, *clips))
            or (self.mix == "stems" and (len(clips) != len(plan.sounds) or self.audio.shape[0] != 2))
            or any(
                clip.shape[1] / self.rate > sound.end - sound.start + LONGEST_TAIL
                for clip, sound in zip(clips, plan.sounds, strict=False)
            )
        ):
            raise CuelineError("It is damaged: a take's audio does not fit its scene.")

    def restored(self, unpacker: Unpacker) -> Take:
        self.check(plan := self.plan.restored(unpacker))
        sources = tuple(Source(**{**dict(source), "values": source.values.restored(unpacker)}) for source in self.sources)
        return Take(**{**dict(self), "audio": self.audio.restored(unpacker), "plan": plan, "sources": sources})


class StoredProject(_Stored):
    cueline: int
    scene: Scene
    settings: Settings
    mix: Mix
    loop: bool
    takes: list[StoredTake]
    editor: dict[str, Any]
    drafts: list[Scene]


def packed(scene: Scene, packer: Packer) -> Scene:
    return with_references(scene, packer.recording)


def unpacked(scene: Scene, unpacker: Unpacker) -> Scene:
    return with_references(scene, lambda file: unpacker.recording(file.as_posix()))
