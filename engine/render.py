"""From a scene to a take."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from engine.audio.limiter import Limiter
from engine.errors import CuelineError
from engine.models.loading import load_model
from engine.models.precision import best_device
from engine.plan import Plan
from engine.planning.planner import make_plan
from engine.sampling.director import Director
from engine.sampling.layers import layers_of, sounds_of
from engine.sampling.track import add_track
from engine.scene import Event, Reference, Scene, quoted
from engine.settings import Settings
from engine.style.adapter_files import load_adapter
from engine.style.reference import Voice, encode_reference
from engine.take import Progress, Take

SEEDS = range(2**63)
RANDOM_SEEDS = 10**6  # few enough digits to note down
DEFAULTS = Settings()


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
        self._voice = lru_cache(32)(lambda reference, _version: encode_reference(reference, self.model))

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
        texts = list(dict.fromkeys(sound.text for sound in sounds_of(plan)))
        return [
            f"The {self.name} model does not know {quoted(text)} and can only guess. The nearest it knows is {quoted(nearest)}."
            for text, nearest in self.model.unknown(texts).items()
        ]

    def render(self, scene: Scene | Plan, seed: int | None = None, *, settings: Settings = DEFAULTS) -> Take:
        """With no seed, one is picked and given back as `take.seed`."""
        return deque(self.stream(scene, seed, settings=settings), maxlen=1)[0].take

    @torch.inference_mode()
    def stream(self, scene: Scene | Plan, seed: int | None = None, *, settings: Settings = DEFAULTS) -> Iterator[Progress]:
        """`render`, reporting after every pass of the denoiser. Stop iterating to cancel."""
        model = self.model
        seed = secrets.randbelow(RANDOM_SEEDS) if seed is None else seed
        if not isinstance(seed, int | np.integer) or int(seed) not in SEEDS:
            raise CuelineError(f"A seed is a whole number from 0 to {SEEDS[-1]}, not {seed!r}.")
        plan = scene if isinstance(scene, Plan) else make_plan(scene)
        audio = np.zeros((model.channels, round(plan.duration * model.rate)), np.float32)
        take = Take(audio, model.rate, int(seed), plan, self.name, (*plan.notes, *self.notes_on(plan)))

        voices = self._voices(plan)
        tracks = []
        for layer, windows in enumerate(layers_of(plan, settings, settings.layers or model.layers)):
            director = Director(model, settings, plan.duration, (take.seed, layer), voices)
            tracks.append(add_track(audio, windows, model, director, settings.composition, (take.seed, layer)))
        limit = Limiter(model.channels, model.rate)
        mixed = ready = 0
        for reports in zip(*tracks, strict=True):  # the layers have the same segments, so they keep in step
            fraction, whole = min(reports)
            if whole > mixed:
                final = limit(audio[:, mixed:whole], whole == audio.shape[1])
                audio[:, ready : ready + final.shape[1]] = final
                mixed, ready = whole, ready + final.shape[1]
            if fraction < 1:
                yield Progress(take, ready, fraction)
        yield Progress(take, audio.shape[1], 1.0)

    def _voices(self, plan: Plan) -> dict[Event, tuple[Reference, Voice]]:
        """Every reference is read before any sampling, so that a bad file costs no waiting."""
        voices = {}
        for sound in sounds_of(plan):
            reference = sound.reference or plan.scene.reference
            if reference and reference.strength:
                version = reference.file.stat().st_mtime_ns if reference.file.is_file() else None
                voices[sound] = reference, self._voice(reference.model_copy(update={"strength": 1.0}), version)
        return voices
