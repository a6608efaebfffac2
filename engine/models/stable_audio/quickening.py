"""Where int8 may stand in for floats: it is tried against float32 on the weights just loaded."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import int8
from engine.models.attention import Packing
from engine.models.dit import DiT
from engine.models.stable_audio.autoencoder import Autoencoder

TOLERANCE = 2.0  # times the error of bfloat16
HOPELESS = 8.0  # past this, a pass is too far off to trust even where noise hides it
LAYERS = ("self_qkv", "self_out", "cross_q", "cross_out", "ff_in", "ff_out")
PROBE_FRAMES = 16
PROBE_SIGMA = 0.6


@dataclass(frozen=True)
class QuickDiT:
    dit: DiT
    error: float  # of one pass, as a multiple of bfloat16's

    def noise_levels(self, sigmas: Sequence[float], float_error: float) -> Sequence[float]:
        """Those of the steps that may use it. Fresh noise washes out most of an early step's error, so these come first."""
        shares = [(sigma * math.prod(1 - later for later in sigmas[step + 1 :])) ** 2 for step, sigma in enumerate(sigmas[:-1])]
        for count in range(len(shares) if self.error < HOPELESS else 0, 0, -1):
            if self.error**2 * sum(shares[:count]) + float_error**2 * sum(shares[count:]) <= TOLERANCE**2 * sum(shares):
                return sigmas[:count]
        return []


def quick_dit(dit: DiT, words: Tensor, duration: Tensor) -> QuickDiT:
    packing = Packing([range(PROBE_FRAMES)], dit.config.memory_tokens)
    given = dit.condition(packing, torch.cat([words, duration]), dit.embed_duration(duration), torch.zeros(packing.size).long())
    x, sigma, quick = _noise(PROBE_FRAMES, dit.config.channels), torch.tensor([PROBE_SIGMA]), int8.quantised(dit, LAYERS)
    return QuickDiT(quick, int8.error_ratio(lambda network: network(x, sigma, given, _attend, _attend), dit, quick))


def quick_autoencoder(autoencoder: Autoencoder) -> Autoencoder:
    """With its decoder in int8, or else as it was."""
    coder = autoencoder.config.decoder
    latents = _noise(2 * coder.chunk, autoencoder.config.dit.channels)
    token_noise = _noise(len(latents), coder.stride, coder.width)
    quick = int8.quantised(autoencoder, ())
    quick.decoder = int8.quantised(autoencoder.decoder, LAYERS)
    error = int8.error_ratio(lambda network: network.decode(latents, latents, token_noise), autoencoder, quick)
    return quick if error <= TOLERANCE else autoencoder


def _attend(_: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q.transpose(0, 1), k.transpose(0, 1), v.transpose(0, 1)).transpose(0, 1).flatten(1)


def _noise(*shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))
