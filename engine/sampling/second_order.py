"""Second-order steps at no extra cost. Plain Euler steps lose variance, which is heard as mush."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor

from engine.sampling.denoiser import SegmentDenoiser


class SecondOrder:
    """Adams-Bashforth: each velocity is carried on by half a step, along its change since the one before."""

    def __init__(self, denoiser: SegmentDenoiser, sigmas: Sequence[float]) -> None:
        self._denoiser, self._next = denoiser, dict(pairwise(sigmas))
        self._before: tuple[float, Tensor] | None = None
        self.noise = denoiser.noise

    def __call__(self, x: Tensor, sigma: float) -> Tensor:
        velocity = (x - self._denoiser(x, sigma)) / sigma
        before, self._before = self._before, (sigma, velocity)
        # Where guidance switches on or off, the change is a jump and not a trend.
        if before and self._denoiser.guides_at(before[0]) == self._denoiser.guides_at(sigma):
            velocity = velocity + (velocity - before[1]) * (sigma - self._next[sigma]) / (2 * (before[0] - sigma))
        return x - sigma * velocity
