"""The starter's codec: principal components of the log-mel spectrogram."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from engine.models import mel

STACK = 4  # spectrogram frames to a latent frame
STACKED = STACK * mel.BANDS


class MelCodec(nn.Module):
    mean: Tensor
    axes: Tensor
    deviations: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.register_buffer("mean", torch.zeros(STACKED))
        self.register_buffer("axes", torch.eye(STACKED))
        self.register_buffer("deviations", torch.ones(STACKED))

    def fit(self, power: Tensor) -> None:
        stacked = mel.to_log(power).reshape(-1, STACKED)
        variances, axes = torch.linalg.eigh(stacked.double().T.cov())
        self.mean = stacked.mean(0)
        self.axes = axes.flip(1).float().contiguous()
        self.deviations = variances.flip(0).clamp(min=1e-8).sqrt().float()

    @property
    def latent_deviations(self) -> Tensor:
        """Half-way to white, with a mean square of one: loud components still matter most, and quiet ones are learnt."""
        kept = self.deviations[: self.channels]
        return (kept / kept.mean()).sqrt()

    def compress(self, power: Tensor) -> Tensor:
        """(4 * frames, bands) of band power to (frames, channels)."""
        components = (mel.to_log(power).reshape(-1, STACKED) - self.mean) @ self.axes[:, : self.channels]
        return components * self.latent_deviations / self.deviations[: self.channels]

    def expand(self, latents: Tensor, generator: torch.Generator) -> Tensor:
        """Back to band power. The dropped components are refilled with noise, without which textures turn to mush."""
        kept = latents / self.latent_deviations * self.deviations[: self.channels]
        noise = torch.randn(len(latents), STACKED - self.channels, generator=generator).to(latents)
        smooth = (kept @ self.axes[:, : self.channels].T + self.mean).reshape(-1, mel.BANDS)
        grain = ((noise * self.deviations[self.channels :]) @ self.axes[:, self.channels :].T).reshape(-1, mel.BANDS)
        return mel.from_log(smooth) * (2 * grain).exp()
