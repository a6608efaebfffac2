"""What a model supplies. All else is shared."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from engine.models.dit import Attend, Conditioning, DiT
from engine.models.hints import Hints
from engine.style.adapter import PromptAdapter

# Takes the next latent frames and whether they are the last, and gives the (channels, samples) that became final.
Decoder = Callable[[Tensor, bool], np.ndarray]
Velocity = Callable[[Tensor, Tensor, Conditioning, Attend, Attend], Tensor]


class Model(Protocol):
    name: str
    terms: str  # one line on what its output may be used for
    sounds: Sequence[str]  # what it was taught; empty for an open vocabulary
    rate: int
    channels: int
    hop: int  # samples in a latent frame
    longest_clip: int  # latent frames
    steps: int
    guidance: float
    guided_above: float  # the noise level below which guidance is not worth a pass
    centring: float  # the share of a window's mean that is taken out of its noise, which makes its timbre more typical
    band_power: Callable[[Tensor], Tensor] | None  # of latents, from a model whose level wanders and must be held
    layers: int
    match: float
    renoises: bool  # whether each step adds fresh noise, as a distilled model needs
    text_tokens: int | None  # what it pads captions to
    device: torch.device
    dit: DiT
    adapter: PromptAdapter | None

    def sigmas(self, steps: int) -> list[float]:
        """Noise levels from 1 down to 0, one more than `steps`."""

    def clip_frames(self, seconds: float) -> tuple[int, int]:
        """How many frames a clip takes with its headroom, and how many of those self-attention may read."""

    def frames_to_decode(self, samples: int) -> int: ...

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]: ...

    def duration_tokens(self, seconds: Tensor) -> Tensor: ...

    def velocity(self, x: Tensor, sigma: Tensor, given: Conditioning, attend_self: Attend, attend_text: Attend) -> Tensor: ...

    def hints(self, words: Tensor, seconds: float, seeds: Sequence[int], like: Tensor | None, weight: float) -> Hints | None:
        """For one sound. They lie `weight` of the way from what its words make likely to what the latents `like` have."""

    def tempered(self, clean: Tensor, push: Tensor, sigma: float) -> Tensor:
        """As much of guidance's push on one window's predicted latents as they can bear."""

    def bounded(self, latents: Tensor) -> Tensor:
        """Predicted latents, brought within the range of real ones."""

    def as_bright_as(self, latents: Tensor, hints: Tensor) -> Tensor:
        """One window's predicted latents, with the share of highs that its hints ask for."""

    def dying_away(self, latents: Tensor) -> Tensor:
        """One window's predicted latents, with no second blow after the first, if the model can tell their level."""

    def quick_velocities(self, steps: int) -> Mapping[float, Velocity]:
        """A faster and rougher `velocity`, for the noise levels that can bear it."""

    def encode(self, wave: Tensor) -> Tensor:
        """Mono samples at `rate` to (frames, latent channels)."""

    def decoder(self, seeds: Sequence[int]) -> Decoder: ...

    def unknown(self, texts: Sequence[str]) -> dict[str, str]:
        """Each text that is far from every sound that it knows, with the nearest."""
