"""Gives each segment of a layer its denoiser, and carries from one to the next what must stay the same."""

from __future__ import annotations

from functools import lru_cache
from zlib import crc32

import numpy as np
import torch
from torch import Tensor

from engine.models.hints import Hints
from engine.noise import Purpose, noise_at
from engine.planning.captions import caption_of
from engine.planning.words import is_one_blow, is_steady
from engine.sampling.denoiser import SegmentDenoiser
from engine.sampling.guides import Guide
from engine.sampling.job import Job
from engine.sampling.passes import Clip, Part, Pass
from engine.sampling.sampler import Denoiser
from engine.sampling.second_order import SecondOrder
from engine.sampling.segments import Segment, Span
from engine.scene import Event
from engine.settings import Settings
from engine.style.matching import Matching
from engine.style.reference import Voice

GUIDE_SECONDS = (0.8, 4.0)  # a shorter stretch says too little, and a longer one only costs more
BACKGROUND_SECONDS = (10.0, 30.0)  # past these a steady sound, and then any sound, is held to its first stretch's mean
RECORDING_WEIGHT = 0.2  # λ for a recording at strength 1


class Director:
    def __init__(self, job: Job, duration: float, seeds: tuple[int, ...], known: tuple[np.ndarray, np.ndarray]) -> None:
        """`known` says which of the layer's frames are to be kept, and holds their latents."""
        model, settings = job.model, job.settings
        self._job, self._model, self._settings, self._seeds, self._known = job, model, settings, seeds, known
        self.sigmas = model.sigmas(settings.steps or model.steps)
        self._duration = duration
        self._encoded: dict[str, Tensor] = {}
        self._first_stretches: dict[tuple[Event, ...], Guide] = {}
        self._settled: dict[Event, Hints | None] = {}
        self._recording_guide = lru_cache(16)(self._hear_recording)
        self._adapter = None if settings.restyle == "guidance" else model.adapter
        self._guided_by_recordings = settings.restyle == "both" or self._adapter is None

    def denoiser_for(self, segment: Segment) -> Denoiser:
        now = segment.frames.start * self._model.hop / self._model.rate
        self._first_stretches = {
            sounds: guide for sounds, guide in self._first_stretches.items() if all(sound.end > now for sound in sounds)
        }
        model, origin = self._model, segment.frames.start

        def draw(step: int, count: int) -> Tensor:
            return self._noise(range(origin, origin + count), Purpose.STEP, step)

        clip = None
        if segment.spans:
            captions = [caption_of([span.window for span in segment.spans]), *(span.window.caption for span in segment.spans)]
            self._learn(captions)
            first, last = segment.spans[0].frames.start, segment.spans[-1].frames.stop
            seconds = min((last - first) * model.hop / model.rate, self._duration - first * model.hop / model.rate)
            clip = Clip(self._words(captions[0]), [self._part(span, origin) for span in segment.spans], seconds)
        denoiser = SegmentDenoiser(model, self._settings, len(segment.frames), clip, self._words(""), draw)
        return denoiser if model.renoises else SecondOrder(denoiser, self.sigmas)

    def _learn(self, texts: list[str]) -> None:
        """Encodes the new captions together, and forgets those that this segment does not use."""
        known = {text: self._encoded[text] for text in ("", *texts) if text in self._encoded}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        self._encoded = known | dict(zip(new, self._model.encode_text(new), strict=True))

    def _words(self, text: str) -> Tensor:
        if text not in self._encoded:
            (self._encoded[text],) = self._model.encode_text([text])
        return self._encoded[text]

    def _noise(self, frames: range, *purpose: int) -> Tensor:
        return noise_at((*self._seeds, *purpose), frames, self._model.dit.config.channels).to(self._model.device)

    def _part(self, span: Span, origin: int) -> Part:
        sounds = span.window.sounds
        voiced = {(sound.text, reference): None for sound in sounds if (reference := self._job.reference_of(sound))}
        styles, follows = [], []
        for text, reference in voiced:
            voice = self._job.heard[reference]
            if self._adapter:
                # It was never trained past 1, where only matching and guidance go on growing.
                styles.append(min(reference.strength, 1) * self._adapter([self._words(text)], voice.vectors[None])[0])
            if self._guided_by_recordings:
                follows.append((self._recording_guide(text, voice), RECORDING_WEIGHT * reference.strength / len(voiced)))

        # Only a window with the very same events follows an earlier one, so no sound is dragged where it was not asked for.
        records = None
        shortest, longest = (round(seconds * self._model.rate / self._model.hop) for seconds in GUIDE_SECONDS)
        if sounds in self._first_stretches:
            follows.append((self._first_stretches[sounds], self._settings.consistency))
        elif self._settings.consistency and len(span.frames) >= shortest:
            records = self._first_stretches[sounds] = Guide(min(len(span.frames), longest))
        frames = range(span.frames.start - origin, span.frames.stop - origin)
        style = torch.stack(styles).sum(0) if styles else None
        words = self._words(span.window.caption)
        struck_once = len(sounds) == 1 and is_one_blow(sounds[0].text)
        matching, kept = self._matching(sounds), self._kept(span.frames)
        hints = self._hints(span, kept, shortest)
        rows = hints.at(span.frames, sounds[0].start, sounds[0].end, kept) if hints else None
        has_tune = bool(hints and hints.tune)  # steadying would take a held note for drift, and erase it
        is_background = len(span.frames) >= shortest and all(map(_is_background, sounds)) and not has_tune
        steadied_by = self._first_stretches.get(sounds) if is_background and self._model.band_power else None
        return Part(frames, words, style, records, follows, matching, steadied_by, kept, struck_once, rows)

    def _hints(self, span: Span, kept: tuple[Tensor, Tensor] | None, shortest: int) -> Hints | None:
        """They follow what an edit keeps of the sound, or its reference. The draw is the same each time its words come again."""
        sound, *others = span.window.sounds
        if others:
            return None
        if sound not in self._settled:
            like, weight = None, 1.0
            if kept and len(kept[1]) >= shortest:
                like = kept[1]
            elif reference := self._job.reference_of(sound):
                like, weight = self._job.heard[reference].latents, min(reference.strength, 1)
            seeds = (*self._seeds, Purpose.HINTS, crc32(sound.text.encode()))
            hints = self._model.hints(self._words(span.window.caption), sound.end - sound.start, seeds, like, weight)
            # A drawn contour wanders too much for one long decay.
            self._settled[sound] = hints._replace(phrase=None) if hints and is_one_blow(sound.text) else hints
        return self._settled[sound]

    def _kept(self, frames: range) -> tuple[Tensor, Tensor] | None:
        kept, latents = (torch.from_numpy(array[frames.start : frames.stop]).to(self._model.device) for array in self._known)
        return (kept, latents[kept]) if kept.any() else None

    def _matching(self, sounds: tuple[Event, ...]) -> Matching | None:
        """Matching would cover every sound in a window, so it applies where one has the window to itself."""
        match = self._model.match if self._settings.match is None else self._settings.match
        reference = self._job.reference_of(sounds[0])
        if len(sounds) > 1 or not reference or not match:
            return None
        # The pull compounds over the steps, so without the square a third of the strength would already do it all.
        return Matching(self._job.heard[reference].frames, min(match * reference.strength**2, 1))

    def _hear_recording(self, text: str, voice: Voice) -> Guide:
        """Passes the recording through the DiT at each of the render's noise levels."""
        frames, words = range(len(voice.latents)), self._words(text)
        guide, noise = Guide(len(frames)), self._noise(frames, Purpose.RECORDING)
        clip = Clip(words, [Part(frames, words, records=guide)], len(frames) * self._model.hop / self._model.rate)
        listening = Pass(self._model, Settings(), clip, headroom=False)
        for sigma in self.sigmas[:-1]:
            listening.velocity(voice.latents.lerp(noise, sigma), sigma)
        return guide


def _is_background(sound: Event) -> bool:
    return sound.end - sound.start > BACKGROUND_SECONDS[0 if is_steady(sound.text) else 1]
