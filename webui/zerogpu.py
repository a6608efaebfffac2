"""Rendering on ZeroGPU, where a GPU is lent for one call at a time, to a forked process that may not be used again."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

import gradio as gr
import numpy as np
import spaces

from engine.errors import CuelineError
from engine.mixes.stems import Stems
from engine.models.loading import default_model, find_model
from engine.models.stable_audio.config import CONFIG
from engine.plan import Plan
from engine.render import Engine, Options
from engine.scene import Scene
from engine.take import Progress, Take
from webui.models import Models

# Seconds of GPU time. Generous guesses: too few abort the render, while too many only cost a place in the queue.
TO_START = 8.0  # a new worker reads the weights from disk
FOR_A_PASS = 0.05  # of the denoiser, over one clip
FOR_A_SECOND = 0.05  # of audio, to decode and send
SEGMENT = 60.0  # seconds of a blend that count as one clip

_engines: dict[str, Engine] = {}  # a worker inherits these when it is forked; they cannot be sent to it


@dataclass(frozen=True)
class Call:
    model: str
    plan: Plan
    seed: int
    options: Options
    seconds: int


@dataclass(frozen=True)
class Report:
    """A `Progress` cut down to what is new, since each is copied between processes."""

    audio: np.ndarray  # the samples that have become final
    fraction: float
    take: Take | None  # with no audio, and only where it differs from the last report's
    length: int


class ZeroGpuEngine(Engine):
    """Must be made in the main thread before the server starts, which is when ZeroGPU takes over its weights."""

    def __init__(self, model: str, device: str = "cuda") -> None:
        super().__init__(model, device)
        _engines[self.name] = self

    def stream(self, scene: Scene | Plan, seed: int | None = None, **options: Unpack[Options]) -> Iterator[Progress]:
        job, take, previous, redo = self._prepare(scene, seed, options)  # a mistake found here costs no quota
        if take.mix == "stems":
            lacking = (take.plan.sounds[index] for index in Stems(job, take, previous, redo).lacking)
            lengths = [sound.end - sound.start for sound in lacking]
            if not lengths:  # only a remix
                yield from super().stream(take.plan, take.seed, **options)
                return
        else:
            lengths = [take.plan.duration] * (take.settings.layers or self.model.layers)
        passes = (take.settings.steps or self.model.steps) * (2 if (take.settings.guidance or self.model.guidance) > 1 else 1)
        work = sum(math.ceil(length / SEGMENT) * passes * FOR_A_PASS + length * FOR_A_SECOND for length in lengths)
        try:
            yield from _joined(_on_the_gpu(Call(self.name, take.plan, take.seed, options, math.ceil(TO_START + work))))
        except gr.Error as error:  # how ZeroGPU says that the quota is spent, or that no GPU is free
            raise CuelineError(f"{error.title}: {error.message!s}") from error


def zerogpu_models(model: str | None) -> Models:
    """Only Stable Audio 3 is worth a visitor's quota, and it cannot be loaded later. The starter stays on the CPU."""
    model = model or default_model()
    first = ZeroGpuEngine(model) if (find_model(model) / CONFIG).is_file() else Engine(model, "cpu")
    return Models(first, {"starter": partial(Engine, "starter", "cpu")})


@spaces.GPU(duration=lambda call: call.seconds)
def _on_the_gpu(call: Call) -> Iterator[Report | CuelineError]:
    """A user's mistake is sent as a value, because of a raised error ZeroGPU passes on only the name."""
    sent, last = 0, None
    try:
        for progress in Engine.stream(_engines[call.model], call.plan, call.seed, **call.options):
            take, audio = progress.take, progress.take.audio
            changed = None if take is last else replace(take, audio=audio[:, :0])
            yield Report(audio[:, sent : progress.ready], progress.fraction, changed, audio.shape[1])
            sent, last = progress.ready, take
    except CuelineError as error:
        yield error


def _joined(reports: Iterator[Report | CuelineError]) -> Iterator[Progress]:
    audio, ready = None, 0
    for report in reports:
        if isinstance(report, CuelineError):
            raise report
        if audio is None:
            audio = np.zeros((len(report.audio), report.length), np.float32)
        if report.take:
            take = replace(report.take, audio=audio)
        audio[:, ready : ready + report.audio.shape[1]] = report.audio
        ready += report.audio.shape[1]
        yield Progress(take, ready, report.fraction)
