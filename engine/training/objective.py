"""The rectified-flow loss on one batch, for a whole model or for an adapter alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from engine.models.attention import Packing
from engine.models.context import pack_context
from engine.models.dit import Attend, Conditioning, DiT
from engine.style.adapter import PromptAdapter
from engine.training.tiles import apart

KEPT_WEIGHT = 0.25  # frames kept for inpainting are easy, but left out of the loss their activations run away

EncodeText = Callable[[Sequence[str]], list[Tensor]]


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
class Styles:
    places: list[tuple[int, range]]  # the clip and the frames that each is for
    texts: list[str]
    pieces: Tensor


def styles_of(sources: Sequence[StyleSource | None]) -> Styles | None:
    """`sources` has an entry for each clip."""
    given = {index: source for index, source in enumerate(sources) if source}
    if not given:
        return None
    places = [(index, source.frames) for index, source in given.items()]
    return Styles(places, [source.text for source in given.values()], torch.stack([source.piece for source in given.values()]))


@dataclass(frozen=True)
class Clips:
    """What is known of clips whose latents lie end to end."""

    lengths: list[int]
    seconds: list[float]
    captions: list[str]
    keep: Tensor  # which frames are given, as in inpainting
    styles: Styles | None


class Outcome(NamedTuple):
    loss: Tensor
    states: Tensor  # what the second block makes of each clip: the mean of its cross-attention queries
    styles: Tensor  # the adapter's vector for each style


def flow_loss(
    network: Denoising,
    adapter: PromptAdapter,
    encode_text: EncodeText,
    clean: Tensor,
    clips: Clips,
    draw: Random,
    hints: Tensor | None = None,
) -> Outcome:
    device = clean.device
    packing = Packing([range(length) for length in clips.lengths], network.dit.config.memory_tokens)
    keep, lengths = clips.keep.to(device), torch.tensor(clips.lengths, device=device)
    owners = torch.repeat_interleave(lengths, output_size=len(clean))

    durations = network.duration_tokens(torch.tensor(clips.seconds, device=device))
    context = pack_context(encode_text(clips.captions), durations, network.text_tokens)
    settings = network.dit.embed_duration(durations).float()
    setting_of_row = torch.repeat_interleave(torch.tensor(clips.lengths) + packing.memory_tokens)
    styled, vectors = [], settings[:0]
    if styles := clips.styles:
        styled = [index for index, _ in styles.places]
        vectors = adapter(encode_text(styles.texts), adapter.encoder(styles.pieces.to(device))).float()
        for setting, (index, frames) in enumerate(styles.places, len(settings)):
            first = packing.frames(index).start
            setting_of_row[first + frames.start : first + frames.stop] = setting
        settings = torch.cat([settings, settings[styled] + vectors])
    given = network.dit.condition(packing, context.tokens, settings, setting_of_row.to(device), (keep, clean[keep]))
    given = replace(given, hints=hints)

    noise = torch.randn(clean.shape, generator=torch.Generator(device).manual_seed(draw.getrandbits(63)), device=device)
    # What a sound is gets settled at high noise, so the levels lean that way.
    sigma = torch.tensor([draw.gauss(1.1, 1.5) for _ in clips.lengths], device=device).sigmoid()
    noisy = clean.lerp(noise, sigma[owners, None])

    hear, read = apart(packing, packing, device), apart(packing, context.packing, device, context.bias)
    queries = []

    def attend_text(_: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        queries.append(q)
        return read(q, k, v)

    velocity = network.velocity(noisy, torch.cat([sigma, sigma[styled]]), given, lambda _, *qkv: hear(*qkv), attend_text)
    # A long clip's frames repeat one lesson, so each counts for less.
    weights = lengths.rsqrt()[owners] * torch.where(keep, KEPT_WEIGHT, 1)
    loss = ((velocity - (noise - clean)).square().mean(1) * weights).sum() / weights.sum()
    asked = queries[1].index_select(0, given.frame_rows).flatten(1).float()
    return Outcome(loss, asked.new_zeros(len(lengths), asked.shape[1]).index_add(0, owners, asked) / lengths[:, None], vectors)
