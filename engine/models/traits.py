"""A sound's overall traits: how bright, crackly, tonal and changeable it is.

Left to the DiT and guidance, they drift far from real ones. So they are drawn first, from what the words make likely.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models import mel
from engine.models.guess import meanings_of
from engine.models.smoothing import nearness, peaks_of, running_mean

TRAITS = 4
MEANS, DEVIATIONS = (-6.3, -1.6, -1.3, -1.3), (3.2, 0.9, 0.45, 0.95)  # of their logs
HIGHS = 8000  # Hz
FURTHEST, KNOTS = 2.5, 6  # the DiT tells a trait's values apart up to so far each way, at so many whole steps
VARIETY = 0.4  # of the spread that real recordings have
LONGEST = 4.0  # seconds; it was taught few longer sounds


def traits_of(power: Tensor) -> Tensor:
    """Of band power. Each is about 0 for the average sound, and varies by about 1."""
    log_mel = mel.to_log(power)[None]
    level = log_mel[:, :, mel.BANDS // 4 :].mean(2)
    crackle = peaks_of(level, 4).clamp(min=0).pow(4).mean() ** 0.25
    swell = running_mean(log_mel.mean(2), 12).std()
    logs = torch.stack([_high_share(power), crackle + 0.01, tonality(power) + 0.05, swell + 0.02]).log()
    return (logs - torch.tensor(MEANS)) / torch.tensor(DEVIATIONS)


def lack_of_highs(power: Tensor, traits: Tensor) -> Tensor:
    """The log of the gain in power that the highs need, for a sound to be as bright as `traits` say."""
    wanted = (traits[0] * DEVIATIONS[0] + MEANS[0]).exp()
    return wanted.logit(1e-7).clamp(max=2).to(power) - _high_share(power).logit(1e-7)


def _high_share(power: Tensor) -> Tensor:
    highs = (mel.centres() * mel.RATE / mel.FFT >= HIGHS).to(power)
    return mel.frame_power(power * highs).sum() / (mel.frame_power(power).sum() + 1e-12) + 1e-7


def tonality(power: Tensor) -> Tensor:
    """How far peaks between neighbouring bands last for 80 ms: about 0.1 for rain, and 0.5 for a cat or a bell."""
    peaks = peaks_of(mel.to_log(F.avg_pool2d(power[None], (4, 1), ceil_mode=True)[0]), 4)
    return (peaks * peaks.roll(2, 0)).mean().clamp(min=0).sqrt()


class Traits(nn.Module):
    """Untrained, it changes nothing."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.guess = nn.Sequential(nn.Linear(text_width + 1, width), nn.SiLU(), nn.Linear(width, 2 * TRAITS))
        self.embed = nn.Linear(TRAITS * (1 + KNOTS), width, bias=False)
        nn.init.zeros_(self.embed.weight)

    def forward(self, traits: Tensor) -> Tensor:
        """`traits` is (latent frames, TRAITS), with NaN for any that is left open."""
        values = traits.clamp(-FURTHEST, FURTHEST)
        return self.embed(
            torch.cat([2 * values[:, :, None], nearness(values + FURTHEST, KNOTS)], 2).nan_to_num().flatten(1)
        ).float()

    def draw_for(self, words: Tensor, seconds: float, draw: np.random.Generator) -> Tensor:
        (median,), (spread,) = self._likely([words], [min(seconds, LONGEST)])
        return median + VARIETY * spread * median.new_tensor(draw.standard_normal(TRAITS))

    def loss(self, words: Sequence[Tensor], seconds: Sequence[float], traits: Tensor) -> Tensor:
        median, spread = self._likely(words, seconds)
        return ((traits - median).abs() / spread + spread.log()).mean()

    def _likely(self, words: Sequence[Tensor], seconds: Sequence[float]) -> tuple[Tensor, Tensor]:
        """The median of each trait, and its mean distance from that."""
        meanings = meanings_of(words)
        given = torch.cat([meanings, 4 * meanings.new_tensor(seconds)[:, None].log()], 1)
        median, log_spread = self.guess(given).chunk(2, 1)
        return median, log_spread.clamp(-3, 1).exp()
