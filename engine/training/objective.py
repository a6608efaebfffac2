"""The rectified-flow loss on one batch, for a whole model or for an adapter alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from engine.models.attention import Packing, Route, Router
from engine.models.context import pack_context
from engine.models.dit import Attend, Conditioning, DiT
from engine.style.adapter import PromptAdapter

KEPT_WEIGHT = 0.25  # frames kept for inpainting are easy, but left out of the loss their activations run away


class Denoising(Protocol):
    @property
    def dit(self) -> DiT: ...

    @property
    def text_tokens(self) -> int | None: ...

    def duration_tokens(self, seconds: Tensor) -> Tensor: ...

    def velocity(self, x: Tensor, sigma: Tensor, given: Conditioning, attend_self: Attend, attend_text: Attend) -> Tensor: ...


@dataclass(frozen=True)
class StyleSource:
    text: str
    piece: Tensor  # band power
    frames: range  # the latent frames in which its sound is heard


@dataclass(frozen=True)
class Target:
    latents: Tensor
    seconds: float
    caption: str
    style: StyleSource | None
    keep: Tensor  # which frames are given, as in inpainting


class Outcome(NamedTuple):
    loss: Tensor
    states: Sequence[Tensor]  # what the second block makes of each target: its cross-attention queries, a row for each frame
    styles: list[Tensor]  # the adapter's vector for each target that has a style


def flow_loss(
    network: Denoising,
    adapter: PromptAdapter,
    encode_text: Callable[[Sequence[str]], list[Tensor]],
    batch: Sequence[Target],
    draw: Random,
    hints: Tensor | None = None,
) -> Outcome:
    clean, keep = torch.cat([target.latents for target in batch]), torch.cat([target.keep for target in batch])
    device = clean.device
    packing = Packing([range(len(target.latents)) for target in batch], network.dit.config.memory_tokens)
    lengths = torch.tensor(packing.lengths, device=device)
    styled = {index: target.style for index, target in enumerate(batch) if target.style}
    texts = [target.caption for target in batch] + [style.text for style in styled.values()]
    words = dict(zip(texts, encode_text(texts), strict=True))

    durations = network.duration_tokens(torch.tensor([target.seconds for target in batch], device=device))
    context = pack_context([words[target.caption] for target in batch], durations, network.text_tokens)
    settings = network.dit.embed_duration(durations).float()
    setting_of_row = torch.repeat_interleave(lengths + packing.memory_tokens)
    vectors = []
    if styled:
        encoded = adapter.encoder(torch.stack([style.piece for style in styled.values()]).to(device))
        vectors = [adapter(words[style.text], reference) for style, reference in zip(styled.values(), encoded, strict=True)]
        settings = torch.cat([settings, settings[list(styled)] + torch.stack(vectors)])
        for setting, (index, style) in enumerate(styled.items(), len(batch)):
            setting_of_row[packing.frames(index)[style.frames.start : style.frames.stop]] = setting
    given = network.dit.condition(packing, context.tokens, settings, setting_of_row, (keep, clean[keep]))
    given = replace(given, hints=hints)

    noise = torch.randn(clean.shape, generator=torch.Generator().manual_seed(draw.getrandbits(63))).to(device)
    # What a sound is gets settled at high noise, so the levels lean that way.
    sigma = torch.tensor([draw.gauss(1.1, 1.5) for _ in batch], device=device).sigmoid()
    noisy = clean.lerp(noise, sigma.repeat_interleave(lengths)[:, None])

    hear = Router([Route(packing.rows(i), packing.rows(i)) for i in range(len(batch))], device)
    read = Router([Route(packing.rows(i), context.packing.rows(i)) for i in range(len(batch))], device, context.bias)
    queries = []

    def attend_text(_: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        queries.append(q)
        return read(q, k, v)

    velocity = network.velocity(noisy, torch.cat([sigma, sigma[list(styled)]]), given, lambda _, *qkv: hear(*qkv), attend_text)
    # A long clip's frames repeat one lesson, so each counts for less.
    weights = lengths.rsqrt().repeat_interleave(lengths) * torch.where(keep, KEPT_WEIGHT, 1)
    loss = ((velocity - (noise - clean)).square().mean(1) * weights).sum() / weights.sum()
    return Outcome(loss, queries[1][given.frame_rows].flatten(1).float().split(packing.lengths), vectors)
