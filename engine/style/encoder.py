"""H/ASP: a thin ResNet over a log-mel spectrogram, with attentive statistics pooling."""

from __future__ import annotations

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel

CHANNELS = (16, 32, 48)
FEATURES = 192
VECTORS = 4  # with a single vector the adapter's softmax would be constant


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)
        self.refine = nn.Sequential(nn.GroupNorm(4, outputs), nn.SiLU(), nn.Conv2d(outputs, outputs, 3, padding=1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.shrink(x)
        return F.silu(x + self.refine(x))


class ReferenceEncoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.resnet = nn.Sequential(*map(_Residual, (1, *CHANNELS), CHANNELS))
        self.stride = 2 ** len(CHANNELS)
        self.from_resnet = nn.Linear(CHANNELS[-1] * mel.BANDS // self.stride, FEATURES)
        self.from_spectrum = nn.Linear(2 * mel.BANDS, FEATURES)
        self.attention = nn.Sequential(nn.Tanh(), nn.Linear(FEATURES, VECTORS))
        self.project = nn.Linear(2 * FEATURES, width)

    def forward(self, power: Tensor) -> Tensor:
        """(pieces, frames, bands) of band power to (pieces, VECTORS, width)."""
        halved = F.avg_pool2d(power, (2, 1))
        deep = self.resnet(_scaled_log(halved)[:, None]).transpose(1, 2).flatten(2)
        # The plain spectrum bypasses the ResNet, whose strides blur the pitch that makes a voice its own.
        # Averaged both before and after the logarithm, it also shows how spiky each band is.
        pool = partial(F.avg_pool2d, kernel_size=(2 * self.stride, 1), ceil_mode=True)
        spectrum = torch.cat([_scaled_log(pool(power)), pool(_scaled_log(power))], -1)
        features = (self.from_resnet(deep) + self.from_spectrum(spectrum)).float()
        weights = self.attention(features).float().softmax(1)[..., None]
        mean = (weights * features[:, :, None]).sum(1)
        variance = (weights * (features[:, :, None] - mean[:, None]).square()).sum(1)
        return self.project(torch.cat([mean, (variance + 1e-4).sqrt()], -1))


def _scaled_log(power: Tensor) -> Tensor:
    return (mel.to_log(power) + 2.5) / 2
