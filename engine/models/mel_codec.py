"""The starter's codec: principal components of the log-mel spectrogram."""

from __future__ import annotations

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel
from engine.models.mel import STACKED

LOUDEST_BAND = 10 ** (-18 / 10)  # mean square; a real sound at the standard level seldom has more in one band
QUIETEST = -6.0  # a hair under the log magnitude of silence
BLOW = 24  # spectrogram frames that a blow takes, and over which a decay's level is judged
RIPPLE = 0.1  # log magnitude by which a decay may climb back, about 1 dB
LEAST_FALL = 2.5  # of a decay over its window, likewise: about 22 dB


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

    def bounded(self, latents: Tensor) -> Tensor:
        """Guidance overshoots, and on a log scale a small overshoot is a spike that drowns the rest of the sound."""
        outline = self.outline(latents)
        return latents + self.project(outline.minimum(_ceiling().to(outline)).clamp(min=QUIETEST) - outline)

    def dying_away(self, latents: Tensor) -> Tensor:
        """Turns down whatever fails to fall after the first blow."""
        level = self.outline(latents).reshape(-1, mel.BANDS).mean(1)
        if len(level) <= BLOW:
            return latents
        level = level + torch.linspace(0, LEAST_FALL, len(level)).to(level)
        lowest_so_far = level.unfold(0, BLOW, 1).mean(1).cummin(0).values[:-1]
        excess = F.pad((level[BLOW:] - lowest_so_far - RIPPLE).clamp(min=0), (BLOW, 0))
        return latents - self.project(excess.repeat_interleave(mel.BANDS).reshape(-1, STACKED))

    def pictures(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        """For convolutions, at about unit size: the outline, and the same with its fine structure brought out."""
        return (self.outline(latents) + 2.5) / 2, 2 * (latents / self.latent_deviations.sqrt()) @ self.kept_axes.T

    def grain(self, frames: int, generator: torch.Generator) -> Tensor:
        """(frames, STACKED) of noise in the components that are dropped."""
        noise = torch.randn(frames, STACKED - self.channels, generator=generator).to(self.mean)
        return (noise * self.deviations[self.channels :]) @ self.axes[:, self.channels :].T


@cache
def _ceiling() -> Tensor:
    return mel.to_log(LOUDEST_BAND / mel.frame_power(torch.eye(mel.BANDS))).repeat(mel.STACK)
