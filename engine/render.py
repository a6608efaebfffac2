"""From a scene to a take."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypedDict, Unpack, get_args

import numpy as np
import torch

from engine.errors import CuelineError
from engine.mixes.blend import render_blend
from engine.mixes.changes import Redo
from engine.mixes.patch import render_patch
from engine.mixes.stems import Stems
from engine.models.loading import load_model
from engine.models.precision import best_device
from engine.plan import Plan
from engine.planning.planner import make_plan
from engine.sampling.job import Job
from engine.scene import SEEDS, Scene, quoted
from engine.settings import Settings
from engine.style.adapter_files import load_adapter
from engine.style.voices import Voices
from engine.take import Mix, Progress, Take

RANDOM_SEEDS = 10**6  # few enough digits to note down


class Options(TypedDict, total=False):
    """What is left out or None is as in `previous`, or else the default."""

    mix: Mix | None
    loop: bool | None
    previous: Take | None  # whatever the scene still asks for is kept from it, and the seed serves only the rest
    redo: Redo | None  # a stretch in seconds, or an event's index, to make anew though it has not changed
    settings: Settings | None


class Engine:
    """A loaded model. Renders share nothing that changes, so one engine can serve many threads."""

    def __init__(
        self,
        model: str | Path | None = None,
        device: str | None = None,
        *,
        adapter: str | Path | None = None,
        exact: bool = False,
    ) -> None:
        """`exact` computes in float32 throughout, where the default is the fastest format that suits the device."""
        self.model = load_model(model, torch.device(device) if device else best_device(), exact)
        if adapter:
            self.model.adapter = load_adapter(Path(adapter), self.model)
        self._voices = Voices(self.model)
        self._unknown = lru_cache(256)(self.model.unknown)  # a remix should not wait for the text encoder

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def terms(self) -> str:
        return self.model.terms

    @property
    def rate(self) -> int:
        return self.model.rate

    @property
    def sounds(self) -> Sequence[str]:
        return self.model.sounds

    def notes_on(self, plan: Plan) -> list[str]:
        """A line for each sound that the model does not know."""
        return [
            f"The {self.name} model does not know {quoted(text)} and can only guess. The nearest it knows is {quoted(nearest)}."
            for text, nearest in self._unknown(tuple(dict.fromkeys(sound.text for sound in plan.sounds))).items()
        ]

    def render(self, scene: Scene | Plan, seed: int | None = None, **options: Unpack[Options]) -> Take:
        """With no seed, one is picked and given back as `take.seed`."""
        return deque(self.stream(scene, seed, **options), maxlen=1)[0].take

    @torch.inference_mode()
    def stream(self, scene: Scene | Plan, seed: int | None = None, **options: Unpack[Options]) -> Iterator[Progress]:
        """`render`, reporting after every pass of the denoiser. Stop iterating to cancel."""
        job, take, previous, redo = self._prepare(scene, seed, options)
        if take.mix == "stems":
            yield from Stems(job, take, previous, redo).render()
        elif previous:
            yield from render_patch(job, take, previous, redo)
        else:
            yield from render_blend(job, take)

    def variations(
        self, scene: Scene | Plan, count: int, seed: int | None = None, *, event: int | None = None, **options: Unpack[Options]
    ) -> Iterator[Take]:
        """Takes that differ throughout but for locked events, or only in the event with this index."""
        first = secrets.randbelow(RANDOM_SEEDS) if seed is None else seed
        if event is not None or options.get("redo") is None:
            options["redo"] = (0.0, scene.duration) if event is None else event
        for number in range(count):
            take = self.render(scene, first + number, **options)
            options["previous"] = options.get("previous") or take
            yield take

    def needs_sampling(self, scene: Scene | Plan, previous: Take, loop: bool | None = None) -> bool:
        """False if a render would only remix the stems of `previous`."""
        job, take, usable, _ = self._prepare(scene, None, {"previous": previous, "loop": loop})
        return take.mix != "stems" or bool(Stems(job, take, usable, None).lacking)

    def _prepare(self, scene: Scene | Plan, seed: int | None, options: Options) -> tuple[Job, Take, Take | None, Redo | None]:
        """The job, its take as yet with no audio, the earlier take if it can be built on, and what to redo."""
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"A render has no option called {min(unknown)!r}.")
        plan = scene if isinstance(scene, Plan) else make_plan(scene)
        previous, redo, loop = options.get("previous"), _checked(options.get("redo"), plan), options.get("loop")
        if seed is None:
            seed = previous.seed if previous and redo is None else secrets.randbelow(RANDOM_SEEDS)
        if not isinstance(seed, int | np.integer) or int(seed) not in SEEDS:
            raise CuelineError(f"A seed is a whole number from 0 to {SEEDS[-1]}, not {seed!r}.")
        mix = options.get("mix") or (previous.mix if previous else "blend")
        if mix not in get_args(Mix):
            raise CuelineError(f'The mix is "blend" or "stems", not {mix!r}.')
        settings = options.get("settings") or (previous.settings if previous else Settings())
        notes = [*plan.notes, *self.notes_on(plan)]
        if mix == "blend" and _is_mixed(plan.scene):
            notes.append("Gain, pan, fades, mute and solo need stems, so this blend is without them.")
        if foreign := previous and not self._made(previous):
            notes.append("The earlier take was made by another model, so all of this one is new.")
        take = Take(np.zeros((0, 0), np.float32), self.rate, int(seed), plan, self.name, tuple(notes), self.terms, settings, mix)
        take = replace(take, loop=bool(previous and previous.loop) if loop is None else loop)
        all_anew = redo == (0, plan.duration) and not any(event.locked for event in plan.events)
        if all_anew or foreign or (previous and previous.mix != mix):
            previous = None
        return Job(self.model, settings, self._voices, plan.scene.reference), take, previous, redo

    def _made(self, take: Take) -> bool:
        model = self.model
        fits = len(take.audio) == model.channels and all(s.values.shape[1] == model.dit.config.channels + 1 for s in take.sources)
        return (take.model, take.rate) == (self.name, self.rate) and (take.mix == "stems" or fits)


def _checked(redo: Redo | None, plan: Plan) -> Redo | None:
    if redo is None:
        return None
    if isinstance(redo, int):
        if redo not in range(len(plan.events)):
            raise CuelineError(f"There is no event {redo} to redo: the scene has {len(plan.events)}, counted from 0.")
        event = plan.events[redo]
        if event.locked or event.seed is not None:
            raise CuelineError(
                f"{quoted(event.text)} {'is locked' if event.locked else 'has a set seed'}, so it cannot be redone."
            )
        return redo
    start, end = redo
    if not 0 <= start < min(end, plan.duration):
        raise CuelineError(f"Cannot redo from {start:g} s to {end:g} s in a scene of {plan.duration:g} s.")
    return start, min(end, plan.duration)


def _is_mixed(scene: Scene) -> bool:
    return bool(scene.mute or scene.solo) or any(
        event.gain or event.pan or event.fade_in or event.fade_out for event in scene.events
    )
