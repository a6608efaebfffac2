"""The sampler: one short loop over overlapping segments, in a rolling wave."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from torch import Tensor

from engine.sampling.composition import compose
from engine.sampling.segments import Segment


class Denoiser(Protocol):
    def noise(self, step: int) -> Tensor:
        """For the segment's frames, then for any that only help."""

    def __call__(self, x: Tensor, sigma: float) -> Tensor:
        """The clean latents that `x` points to."""


def sample(
    segments: Sequence[Segment],
    denoiser_for: Callable[[Segment], Denoiser],
    sigmas: Sequence[float],
    composition: str,
    renoise: bool = False,
) -> Iterator[Tensor | None]:
    """Yields after each pass: None, or the scene's next finished frames.

    Each segment runs one step behind the one before it. That gives exactly what stepping them all together would,
    while only as many are alive as there are steps, and the first is finished early.
    """
    steps, count = len(sigmas) - 1, len(segments)
    denoisers: dict[int, Denoiser] = {}
    noisy: dict[int, Tensor] = {}
    clean: dict[int, Tensor] = {}
    for wave in range(count + steps):
        if wave < count:
            denoisers[wave] = denoiser_for(segments[wave])
            noisy[wave] = denoisers[wave].noise(0)
        for step in range(max(wave - count, 0), min(wave + 1, steps)):
            index, before = wave - step, wave - step - 1
            if index < count:
                clean[index] = denoisers[index](noisy[index], sigmas[step])
                yield None
            if before < 0:
                continue
            shared_from = length = len(segments[before].frames)
            if index < count:
                shared_from = segments[index].frames.start - segments[before].frames.start
                compose(clean[before][shared_from:length], clean[index][: length - shared_from], composition)
            if renoise:
                noisy[before] = clean.pop(before).lerp(denoisers[before].noise(step + 1), sigmas[step + 1])
            else:
                noisy[before] = clean.pop(before).lerp(noisy[before], sigmas[step + 1] / sigmas[step])
            if step == steps - 1:
                del denoisers[before]
                yield noisy.pop(before)[:shared_from]
