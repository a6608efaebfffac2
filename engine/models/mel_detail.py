"""The codec's learnt half: the detail that its kept components imply, and how much is left to chance."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from engine.models.convolutions import Convolutions
from engine.models.dit import feed_forward
from engine.models.mel import BANDS, STACKED, from_log
from engine.models.mel_codec import MelCodec

DILATIONS = ((1, 1), (1, 2), (2, 1), (1, 1))
GRAIN = 0.7  # of the real amount, since phase recovery adds its own


class MelDetail(nn.Module):
    """Untrained, it adds no detail, and everywhere as much grain as the corpus has on average."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        # Convolutions see a few bands. These see all, and so can carry a series of harmonics upwards.
        self.widen, self.narrow = nn.Linear(channels, 32 * width), nn.Linear(16 * width, STACKED, bias=False)
        nn.init.zeros_(self.narrow.weight)
        self.convolutions = Convolutions(3, 2, width, DILATIONS)

    def forward(self, codec: MelCodec, latents: Tensor) -> tuple[Tensor, Tensor]:
        """For (clips, frames, channels): the expected log-mel spectrogram, and the factor on the grain at each point of it."""
        outline, typical = codec.outline(latents), codec.grain_deviations
        guess = feed_forward(latents / codec.latent_deviations.sqrt(), self.widen, self.narrow)
        detail, log_grain = self.convolutions([*codec.pictures(latents), guess])
        detail = (detail + guess) * typical
        return outline + detail - detail @ codec.kept_axes @ codec.kept_axes.T, log_grain.clamp(-3, 2).exp()

    def expand(self, codec: MelCodec, latents: Tensor, generator: torch.Generator) -> Tensor:
        """(frames, channels) back to band power. Without the grain, textures turn to mush."""
        (expected,), (roughness,) = self(codec, latents[None])
        return (from_log(expected) * (2 * GRAIN * roughness * codec.grain(len(latents), generator)).exp()).reshape(-1, BANDS)
