"""Drawing a window's latents towards the mean and spread of a recording's. It passes on timbre and texture, and no timing."""

from __future__ import annotations

from dataclasses import dataclass

from torch import Tensor

SPREAD_BELOW = 0.62  # the noise level under which a prediction has detail to scale
SPREAD_LIMITS = (0.6, 1.6)  # on one step's scaling


@dataclass(frozen=True)
class Statistics:
    mean: Tensor
    spread: Tensor
    weight: float = 1.0

    @classmethod
    def of(cls, latents: Tensor) -> Statistics:
        return cls(latents.mean(0), latents.std(0, correction=0))

    def impose(self, clean: Tensor, sigma: float) -> Tensor:
        own = Statistics.of(clean)
        detail = clean - own.mean
        if sigma < SPREAD_BELOW:
            detail = detail * (self.spread / (own.spread + 1e-3)).clamp(*SPREAD_LIMITS)
        return clean.lerp(detail + self.mean, self.weight)
