"""The starter: Cueline's own small model, which needs no account and no GPU."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel
from engine.models.dynamics import FAST_BEAT
from engine.models.hints import Hints
from engine.models.mel import STACK
from engine.models.mel_decoder import MelDecoder
from engine.models.melody import Tune
from engine.models.minilm import MiniLM
from engine.models.model import Decoder, Velocity
from engine.models.phrasing import Phrase
from engine.models.pitch import centre_of, pitches_of
from engine.models.precision import fast_dtype, store_matrices_as
from engine.models.rhythm import rate_of
from engine.models.starter_files import load_starter
from engine.models.starter_network import LONGEST_CLIP
from engine.models.tempering import as_bright_as, bounded, dying_away, tempered
from engine.models.traits import TRAITS, traits_of
from engine.models.vocabulary import Vocabulary
from engine.style.adapter import PromptAdapter

SHIPPED = Path(__file__).parents[2] / "assets" / "starter"
SHIFT = 2.0  # of the schedule towards high noise, where what a sound is gets settled
EMPHASES = (2.0, 1.6)  # on pulses and on harmonics, which as learnt are an average over faint ones and clear ones


class Starter:
    rate = mel.RATE
    channels = 1
    hop = mel.HOP * STACK
    longest_clip = LONGEST_CLIP
    steps = 8
    guidance = 6.0
    layers = 3
    match = 0.6
    renoises = False
    text_tokens: int | None = None
    guided_above = 0.7
    centring = 0.55

    def __init__(self, folder: Path, name: str, device: torch.device, exact: bool) -> None:
        network, card = load_starter(folder)
        network.to(device).eval().requires_grad_(False)
        store_matrices_as(network.dit, torch.float32 if exact else fast_dtype(device))
        network.beat.emphasis, network.harmonics.emphasis = EMPHASES
        self.name = name
        self.terms = card.terms
        self.sounds: Sequence[str] = sorted(card.sounds)
        self.dit = network.dit
        self.adapter: PromptAdapter | None = network.adapter
        self.velocity = network.velocity
        self.duration_tokens = network.duration_tokens
        self._beat, self._traits = network.beat, network.traits
        self._melody, self._phrasing = network.melody.cpu(), network.phrasing.cpu()  # a GPU would wait on each tiny step
        self._knows_traits, self._knows_contours = (bool(aid.embed.weight.any()) for aid in (network.traits, network.dynamics))
        self._codec, self._expand = network.codec, network.expand
        self.band_power: Callable[[Tensor], Tensor] | None = self._band_power
        self.tempered = partial(tempered, network.codec)
        self.bounded = partial(bounded, network.codec)
        self.dying_away = partial(dying_away, network.codec)
        self.as_bright_as = partial(as_bright_as, network.codec)
        self.device = device
        self._text = MiniLM(device)
        self.unknown = Vocabulary(card.sounds, self._text).unknown

    def sigmas(self, steps: int) -> list[float]:
        times = [1 - step / steps for step in range(steps + 1)]
        return [SHIFT * time / (1 + (SHIFT - 1) * time) for time in times]

    def clip_frames(self, seconds: float) -> tuple[int, int]:
        frames = self.frames_to_decode(round(seconds * self.rate))
        return frames, frames

    def frames_to_decode(self, samples: int) -> int:
        return -(-samples // self.hop)

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        return self._text(texts)

    def hints(self, words: Tensor, seconds: float, seeds: Sequence[int], like: Tensor | None, weight: float) -> Hints:
        draw = np.random.default_rng(seeds)
        rate, traits = self._beat.rate_for(words, draw), self._traits.draw_for(words, seconds, draw)
        centre = self._melody.centre_for(words.cpu(), draw)
        has_contour = self._knows_contours
        if like is not None:
            power = self._power_of(like)
            traits = traits.lerp(traits_of(power).to(traits), weight)
            if weight >= 0.5:
                rate, centre, has_contour = rate_of(power), centre_of(pitches_of(power)), False
        tune = Tune(self._melody, words.cpu(), centre, seeds) if centre else None
        phrase = Phrase(self._phrasing, words.cpu(), seconds, seeds) if has_contour and rate < FAST_BEAT else None
        traits = traits.cpu() if self._knows_traits else torch.full((TRAITS,), torch.nan)
        return Hints(rate, traits, tune, phrase, lambda latents: pitches_of(self._power_of(latents)))

    def _power_of(self, latents: Tensor) -> Tensor:
        return self._expand(latents, torch.Generator().manual_seed(0)).cpu()

    def quick_velocities(self, steps: int) -> Mapping[float, Velocity]:
        return {}

    def encode(self, wave: Tensor) -> Tensor:
        power = mel.band_power(F.pad(wave, (0, -len(wave) % self.hop)))[:-1]
        return self._codec.compress(power.to(self.device))

    def _band_power(self, latents: Tensor) -> Tensor:
        return mel.from_log(self._codec.outline(latents.to(self.device))).reshape(-1, mel.BANDS).cpu()

    def decoder(self, seeds: Sequence[int]) -> Decoder:
        return MelDecoder(self._expand, seeds)
