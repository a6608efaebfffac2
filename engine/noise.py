"""Noise that belongs to a place in the scene, so that overlapping segments start from the same."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor

BLOCK = 16  # frames drawn from one private generator


class Purpose(IntEnum):
    """Keeps apart the draws that one seed serves."""

    STEP = 1
    RECORDING = 2
    LATENT = 3
    TOKEN = 4
    HINTS = 5


def noise_at(seeds: Sequence[int], frames: range, channels: int) -> Tensor:
    blocks = range(frames.start // BLOCK, -(-frames.stop // BLOCK))
    drawn = [np.random.default_rng([block, *seeds]).standard_normal((BLOCK, channels), np.float32) for block in blocks]
    return torch.from_numpy(np.concatenate(drawn)[frames.start % BLOCK :][: len(frames)])
