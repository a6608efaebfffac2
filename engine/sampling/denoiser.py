"""One segment's denoiser: classifier-free guidance around a pass of the DiT."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from engine.models.model import Model
from engine.models.smoothing import running_mean
from engine.sampling.passes import Clip, Pass
from engine.settings import Settings

STEADY_SECONDS = 3.0  # swells shorter than this are a steady sound's own, and slower ones are drift


class SegmentDenoiser:
    """Its latents are the segment's frames, then any headroom, then any sub-latents. Quiet frames stay at zero."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        frames: int,
        clip: Clip | None,
        no_words: Tensor,
        draw: Callable[[int, int], Tensor],
    ) -> None:
        """`draw(step, count)` gives noise for `count` frames from the segment's start."""
        self._model, self._guidance, self._draw = model, settings.guidance or model.guidance, draw
        self._steady_frames = round(STEADY_SECONDS * model.rate / model.hop)
        self._pins_known = not model.renoises  # a distilled model is left to copy them, as it was taught
        self._parts = clip.parts if clip else ()
        self._captioned = self._uncaptioned = None
        sounding: Sequence[int] = []
        self._length = frames
        if clip:
            self._captioned = Pass(model, settings, clip)
            sounding = [frame for part in clip.parts for frame in part.frames]
            self._length += self._captioned.headroom
        if clip and self._guidance != 1:
            # Both passes take the style and the guides, since guidance would magnify them along with the words.
            unsteered = [replace(part, words=no_words, records=None) for part in clip.parts]
            self._uncaptioned = Pass(model, settings, replace(clip, words=no_words, parts=unsteered))
        self._copied = list(sounding) if settings.timing == "sub-latents" else []  # they start from the base's noise
        self._rows = torch.tensor([*sounding, *range(frames, self._length + len(self._copied))], dtype=torch.long)

    def noise(self, step: int) -> Tensor:
        noise = self._draw(step, self._length)
        for part in self._parts:
            own = noise[part.frames.start : part.frames.stop]
            own -= self._model.centring * own.mean(0)
        return torch.cat([noise, noise[self._copied]])

    def guides_at(self, sigma: float) -> bool:
        return sigma >= self._model.guided_above

    def __call__(self, x: Tensor, sigma: float) -> Tensor:
        clean, push = torch.zeros_like(x), torch.zeros_like(x)
        if self._captioned:
            noisy = x[self._rows]
            if not (self._uncaptioned and self.guides_at(sigma)):
                clean[self._rows] = noisy - sigma * self._captioned.velocity(noisy, sigma)
            else:
                velocity, unsteered = self._captioned.velocity_beside(self._uncaptioned, noisy, sigma)
                clean[self._rows] = noisy - sigma * velocity
                push[self._rows] = sigma * (self._guidance - 1) * (unsteered - velocity)
                for frames in (slice(part.frames.start, part.frames.stop) for part in self._parts):
                    push[frames] = self._model.tempered(clean[frames], push[frames], sigma)
            clean[self._rows] = self._model.bounded((clean + push)[self._rows])
        for part in self._parts:
            own = clean[part.frames.start : part.frames.stop]
            if part.hints is not None and not self.guides_at(sigma):
                own.copy_(self._model.as_bright_as(own, part.hints))
            if part.matching:
                # Spread over a longer window, a recording's one blow would become a swell.
                matched = own[: len(part.matching.recording)] if part.struck_once else own
                matched.copy_(part.matching.impose(matched, push[part.frames.start :][: len(matched)], sigma))
            if part.struck_once:
                own.copy_(self._model.dying_away(own))
            elif part.steadied_by:
                drifting = running_mean(own.T, min(self._steady_frames, len(own)) // 2).T
                own += part.steadied_by.means.setdefault(sigma, own.mean(0)) - drifting
            if part.known and self._pins_known:
                own[part.known[0]] = part.known[1]
        return clean
