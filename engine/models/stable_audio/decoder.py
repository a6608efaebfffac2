"""Decoding a block at a time, with exactly the result of decoding everything at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from engine.models.precision import computing_as
from engine.models.stable_audio.autoencoder import Autoencoder
from engine.noise import Purpose, noise_at

BLOCK = 256  # frames decoded together, which bounds the memory


class BlockDecoder:
    """A chunk's samples depend on the chunk before it and the chunk after, and on nothing further."""

    def __init__(self, autoencoder: Autoencoder, seeds: Sequence[int]) -> None:
        self._autoencoder, self._seeds = autoencoder, seeds
        self._held = autoencoder.running_std.new_zeros(0, autoencoder.config.dit.channels)
        self._first = self._given = 0  # the frame that `_held` starts at, and the first not yet given out

    def __call__(self, latents: Tensor, last: bool) -> np.ndarray:
        config = self._autoencoder.config
        chunk = config.decoder.chunk
        self._held = torch.cat([self._held, latents])
        known = self._first + len(self._held)
        ready = known if last else known // chunk * chunk - chunk
        parts = [np.zeros((config.channels, 0), np.float32)]
        while self._given < ready:
            end = min(self._given + BLOCK // chunk * chunk, ready)
            audio = self._decode(self._held[: end + chunk - self._first])
            parts.append(audio[:, (self._given - self._first) * config.hop : (end - self._first) * config.hop].cpu().numpy())
            self._held, self._first, self._given = self._held[end - chunk - self._first :], end - chunk, end
        return np.concatenate(parts, 1)

    def _decode(self, latents: Tensor) -> Tensor:
        coder = self._autoencoder.config.decoder
        frames = range(self._first, self._first + len(latents) + -len(latents) % coder.chunk)
        latent_noise = noise_at((*self._seeds, Purpose.LATENT), frames[: len(latents)], latents.shape[1])
        token_noise = noise_at((*self._seeds, Purpose.TOKEN), frames, coder.stride * coder.width).unflatten(1, (coder.stride, -1))
        with computing_as(self._autoencoder.decoder.project):
            return self._autoencoder.decode(latents, latent_noise.to(latents), token_noise.to(latents))
