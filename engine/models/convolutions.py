"""Convolutions over a spectrogram. A line looks the same at any pitch, which a DiT has to learn band by band."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel
from engine.models.mel import STACK, STACKED


class Convolutions(nn.Module):
    """From some pictures to others, each (clips, latent frames, STACKED). Untrained, it gives zeros."""

    def __init__(self, inputs: int, outputs: int, width: int, dilations: Sequence[tuple[int, int]]) -> None:
        """`dilations` are each layer's, in time and in frequency."""
        super().__init__()
        self.project_in = nn.Linear(STACK * inputs, width, bias=False)
        self.bands = nn.Parameter(torch.zeros(mel.BANDS, width))
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=step, dilation=step) for step in dilations)
        self.project_out = nn.Linear(width, STACK * outputs, bias=False)
        nn.init.zeros_(self.project_out.weight)
        self.modulations = 2 * len(dilations) * width

    def forward(self, pictures: Sequence[Tensor], modulation: Tensor | None = None) -> tuple[Tensor, ...]:
        """`modulation` is (clips, latent frames, `modulations`): a shift and a scale ahead of each layer."""
        x = self.project_in(torch.cat(list(pictures), -1).unflatten(-1, (-1, mel.BANDS)).mT)
        x = x + self.bands.to(x)
        settings = () if modulation is None else modulation[:, :, None].chunk(2 * len(self.layers), -1)
        for index, layer in enumerate(self.layers):
            given = settings[2 * index].addcmul(x, settings[2 * index + 1]) if settings else x
            x = x + _convolve(layer, F.silu(given).movedim(-1, 1)).movedim(1, -1)  # channels stay last in memory: fastest
        return self.project_out(x).mT.flatten(-2).split(STACKED, -1)


def _convolve(layer: nn.Module, x: Tensor) -> Tensor:
    """On a CPU, torch 2.13 gives wrong bfloat16 gradients for a kernel that is dilated in height, or crashes."""
    if not (x.requires_grad and x.is_cpu):
        return layer(x)
    with torch.autocast("cpu", enabled=False):
        return layer(x.float()).to(x)
