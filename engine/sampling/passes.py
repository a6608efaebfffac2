"""One pass of the DiT over a clip, with its captions, timing routes, styles and guides all laid out once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import torch
from torch import Tensor

from engine.models.attention import Packing, Router
from engine.models.context import pack_context
from engine.models.dit import Attend, Conditioning
from engine.models.hint_rows import open_rows
from engine.models.model import Model
from engine.models.precision import computing_as
from engine.sampling import timing
from engine.sampling.guides import Follower, Guide, Guiding
from engine.settings import Settings
from engine.style.matching import Matching


@dataclass(frozen=True)
class Part:
    """A window's frames, counted from the segment's start, with all that steers them."""

    frames: range
    words: Tensor
    style: Tensor | None = None
    records: Guide | None = None
    follows: Sequence[tuple[Guide, float]] = ()
    matching: Matching | None = None
    steadied_by: Guide | None = None  # whose mean it keeps to, or sets if it is the first
    known: tuple[Tensor, Tensor] | None = None  # for inpainting: which of its frames are kept, and those frames' latents
    struck_once: bool = False
    hints: Tensor | None = None  # a row for each frame


@dataclass(frozen=True)
class Clip:
    """From the first part's start to the last one's end."""

    words: Tensor
    parts: Sequence[Part]
    seconds: float


class Pass:
    """Takes the parts' frames, then the model's headroom, then the parts' frames again if they have sub-latents."""

    def __init__(self, model: Model, settings: Settings, clip: Clip, headroom: bool = True) -> None:
        self._model, self._quick = model, model.quick_velocities(settings.steps or model.steps)
        parts, device, config = clip.parts, model.device, model.dit.config
        places = [frame - parts[0].frames.start for part in parts for frame in part.frames]
        extent = places[-1] + 1
        frames, valid = model.clip_frames(clip.seconds) if headroom else (extent, extent)
        self.headroom = max(frames - extent, 0)
        places += range(extent, frames)
        alone = [range(len(part.frames)) for part in parts]
        sub_latents = alone if settings.timing == "sub-latents" else []
        packing = Packing([places, *sub_latents], config.memory_tokens)
        windows = [packing.frames(0)[rows.start : rows.stop] for rows in map(Packing(alone).rows, range(len(parts)))]
        placed = list(zip(windows, parts, strict=True))

        # In place, a lone window is the whole, and one attention does for both.
        alpha, beta = (0.0, 0.0) if len(parts) == 1 and not sub_latents else (settings.alpha, settings.beta)
        # Memory tokens tell a frame how far into the clip it lies, so its window's length would say that it is past the end.
        base_knows_its_place = config.memory_tokens > 0
        own_seconds = [min(len(frames) * model.hop / model.rate, clip.seconds) for frames in alone]
        if base_knows_its_place and not sub_latents:
            own_seconds = [clip.seconds] * len(parts)
        durations = model.duration_tokens(torch.tensor([clip.seconds, *own_seconds], device=device))
        context = pack_context([clip.words, *(part.words for part in parts)], durations, model.text_tokens)
        hearing, reading = timing.routes(packing, context.packing, windows, alpha, beta)
        self._hear, self._read = Router(hearing, device), Router(reading, device, context.bias)
        self._guiding = Guiding(
            [(rows[: part.records.frames], part.records) for rows, part in placed if part.records],
            [Follower(rows, guide, weight) for rows, part in placed for guide, weight in part.follows],
            packing.size,
            config.rotary_width,
            device,
        )

        is_valid = (
            None if valid == frames else torch.tensor([place < valid for place in places] + [True] * sum(map(len, sub_latents)))
        )
        with computing_as(model.dit.project_in):
            whole, *own = model.dit.embed_duration(durations).float()
            # A frame is told its window's length as far as it listens to that window alone.
            share = 0.0 if base_knows_its_place else beta
            adaln = [(rows, whole.lerp(own[i], share), part.style) for i, (rows, part) in enumerate(placed)]
            adaln += [(packing.rows(i + 1), own[i], parts[i].style) for i in range(len(sub_latents))]
            known = _known(parts, self.headroom, bool(sub_latents), device)
            given = model.dit.condition(packing, context.tokens, *_table(whole, adaln, packing.size), known, is_valid)
        self._given = replace(given, hints=_hints(parts, bool(sub_latents), device))

    def velocity(self, x: Tensor, sigma: float) -> Tensor:
        return self._run(x, sigma, self._given, partial(self._attend_self, sigma), self._attend_text)

    def velocity_beside(self, twin: Pass, x: Tensor, sigma: float) -> tuple[Tensor, ...]:
        """Its own and that of a pass which differs only in its words. One call of the DiT costs less than two."""

        def attend_self(block: int, *qkv: Tensor) -> Tensor:
            halves = zip((self, twin), *(rows.chunk(2) for rows in qkv), strict=True)
            return torch.cat([own._attend_self(sigma, block, q, k, v) for own, q, k, v in halves])

        def attend_text(block: int, queries: Tensor, *_: Tensor) -> Tensor:
            return torch.cat([own._attend_text(block, q) for own, q in zip((self, twin), queries.chunk(2), strict=True)])

        return self._run(x.repeat(2, 1), sigma, self._given_twice, attend_self, attend_text).chunk(2)

    @cached_property
    def _given_twice(self) -> Conditioning:
        return self._given.twice()

    def _run(self, x: Tensor, sigma: float, given: Conditioning, attend_self: Attend, attend_text: Attend) -> Tensor:
        velocity = self._quick.get(sigma, self._model.velocity)
        with computing_as(self._model.dit.project_in):
            return velocity(x, x.new_tensor([sigma]), given, attend_self, attend_text)

    def _attend_self(self, sigma: float, block: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return self._guiding(self._hear(q, k, v), (sigma, block), q, k, v)

    def _attend_text(self, block: int, q: Tensor, *_: Tensor) -> Tensor:
        return self._read(q, *self._given.text[block])


def _table(usual: Tensor, others: Sequence[tuple[range, Tensor, Tensor | None]], rows: int) -> tuple[Tensor, Tensor]:
    """The distinct inputs of adaLN, and which of them each row takes."""
    table, setting_of_row = [usual], torch.zeros(rows, dtype=torch.long, device=usual.device)
    for own_rows, duration, style in others:
        setting = duration if style is None else duration + style
        if not torch.equal(setting, usual):
            setting_of_row[own_rows.start : own_rows.stop] = len(table)
            table.append(setting)
    return torch.stack(table), setting_of_row


def _known(parts: Sequence[Part], headroom: int, sub_latents: bool, device: torch.device) -> tuple[Tensor, Tensor] | None:
    latents = [part.known[1] for part in parts if part.known]
    if not latents:
        return None
    keep = [part.known[0] if part.known else torch.zeros(len(part.frames), dtype=torch.bool, device=device) for part in parts]
    return torch.cat([*keep, keep[0].new_zeros(headroom), *keep * sub_latents]), torch.cat(latents * (1 + sub_latents))


def _hints(parts: Sequence[Part], sub_latents: bool, device: torch.device) -> Tensor | None:
    """The one model that takes them has no headroom."""
    if all(part.hints is None for part in parts):
        return None
    rows = [open_rows(len(part.frames)) if part.hints is None else part.hints for part in parts]
    return torch.cat(rows * (1 + sub_latents)).to(device)
