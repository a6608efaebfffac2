"""What a take was made from, kept so that a later render can change part of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Asked:
    """All of an event that decides what is generated for it."""

    text: str
    start: float
    end: float
    voice: str = ""  # a digest of its reference's content, part and strength
    id: str | None = None


@dataclass(frozen=True, eq=False)
class Source:
    """With stems, one sound's clip: float32 (channels, samples), from its onset to the end of its tail.

    In a blend, one layer: float32 (frames, latent channels + 1), each frame's latents and then its gain.
    """

    sounds: tuple[Asked, ...]
    seed: int
    values: np.ndarray
