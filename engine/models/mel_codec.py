"""The starter's codec: principal components of the log-mel spectrogram."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from engine.models import mel
from engine.models.mel import STACKED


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

    @property
    def kept_axes(self) -> Tensor:
        return self.axes[:, : self.channels]

    @property
    def grain_deviations(self) -> Tensor:
        """At each point of a latent frame's spectrogram, of the components that are dropped."""
        return (self.axes * self.deviations)[:, self.channels :].norm(dim=1)

    def compress(self, power: Tensor) -> Tensor:
        """(4 * frames, bands) of band power to (frames, channels)."""
        return self.project(mel.to_log(power).reshape(-1, STACKED) - self.mean)

    def project(self, change: Tensor) -> Tensor:
        """A change to the log-mel spectrogram, (frames, STACKED), as a change to the latents."""
        return change @ self.kept_axes * self.latent_deviations / self.deviations[: self.channels]

    def outline(self, latents: Tensor) -> Tensor:
        """(..., STACKED): the log-mel spectrogram of the kept components alone."""
        return (latents / self.latent_deviations * self.deviations[: self.channels]) @ self.kept_axes.T + self.mean

    def pictures(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        """For convolutions, at about unit size: the outline, and the same with its fine structure brought out."""
        return (self.outline(latents) + 2.5) / 2, 2 * (latents / self.latent_deviations.sqrt()) @ self.kept_axes.T

    def grain(self, frames: int, generator: torch.Generator) -> Tensor:
        """(frames, STACKED) of noise in the components that are dropped."""
        noise = torch.randn(frames, STACKED - self.channels, generator=generator).to(self.mean)
        return (noise * self.deviations[self.channels :]) @ self.axes[:, self.channels :].T
