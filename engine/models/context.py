"""What cross-attention reads: each caption's tokens, followed by a duration token."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from engine.models.attention import Packing


class Context(NamedTuple):
    tokens: Tensor
    packing: Packing
    bias: Tensor | None  # added to each token's attention logits


def pack_context(words: Sequence[Tensor], durations: Tensor, padded_to: int | None) -> Context:
    """A model that pads ends each caption with one padding token. A bias of log(count) makes it weigh as they all would."""
    owners = torch.cat([torch.repeat_interleave(torch.tensor([len(caption) for caption in words])), torch.arange(len(words))])
    tokens = torch.cat([*words, durations]).index_select(0, owners.argsort(stable=True).to(durations.device))
    packing = Packing([range(len(caption) + 1) for caption in words])
    if padded_to is None:
        return Context(tokens, packing, None)
    counts = torch.ones(len(tokens))
    for index, caption in enumerate(words):
        counts[packing.rows(index)[-2]] = padded_to - len(caption) + 1
    return Context(tokens, packing, counts.log().to(tokens.device))
