"""Corrects the starter's DiT in the spectrogram itself, where harmonics and clicks are lines."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.convolutions import Convolutions
from engine.models.mel_codec import MelCodec

DILATIONS = ((1, 1), (2, 1), (4, 2), (1, 1))
GAP = max(time for time, _ in DILATIONS)  # latent frames
GPU_STRIDE = 256  # latent frames; cuDNN plans anew for each size of picture, so sizes are rounded up
USEFUL_BELOW = 0.6  # a noise level; above it the refiner made no better sound, and only cost time


class Refiner(nn.Module):
    def __init__(self, dit_width: int, width: int) -> None:
        super().__init__()
        self.convolutions = Convolutions(3, 1, width, DILATIONS)
        self.modulate = nn.Linear(dit_width + 1, self.convolutions.modulations)
        nn.init.zeros_(self.modulate.weight)

    def forward(self, codec: MelCodec, x: Tensor, velocity: Tensor, level: Tensor, states: Tensor, runs: Sequence[int]) -> Tensor:
        """A correction to the DiT's output. The runs of frames lie in one picture, too far apart for one to reach the next."""
        rows = (level[:, 0] < USEFUL_BELOW).nonzero()[:, 0]
        if not len(rows):
            return torch.zeros_like(x)
        runs_before = torch.repeat_interleave(torch.tensor(runs, device=x.device))[rows].unique(return_inverse=True)[1]
        places = torch.arange(len(rows), device=x.device) + GAP * runs_before
        frames = int(places[-1]) + 1
        frames += -frames % GPU_STRIDE if x.is_cuda else 0

        def laid_out(values: Tensor) -> Tensor:
            return values.new_zeros(frames, values.shape[1]).index_copy(0, places, values)[None]

        clean, noise = (x - level * velocity)[rows], (x + (1 - level) * velocity)[rows]
        modulation = self.modulate(torch.cat([F.rms_norm(states[rows], states.shape[1:]) / 4, 8 * level[rows] - 4], 1))
        shifts, scales = modulation.unflatten(1, (len(DILATIONS), 2, -1)).unbind(2)
        # In a gap both are zero, so each layer reads padding there.
        modulation = laid_out(torch.stack([shifts, 1 + scales], 2).flatten(1))
        (correction,) = self.convolutions([*codec.pictures(laid_out(clean)), 2 * laid_out(noise) @ codec.kept_axes.T], modulation)
        return torch.zeros_like(x).index_copy(0, rows, (correction[0, places] @ codec.kept_axes).float())
