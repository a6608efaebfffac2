"""What the networks that draw hints have in common."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence


def remembered_by(memory: nn.GRU, heard: Tensor, lengths: Sequence[int]) -> Tensor:
    """The memory's state at each frame of sounds that lie end to end."""
    # Only the frames' numbers are packed, since the gradient of packing costs a copy of the batch for each sequence.
    order = pack_sequence(list(torch.arange(len(heard)).split(list(lengths))), enforce_sorted=False)
    return memory(PackedSequence(heard[order.data], order.batch_sizes))[0].data[order.data.argsort()]


def drawn(logits: np.ndarray, unlikely: float, draw: np.random.Generator) -> int:
    """A class by its score, but none that is `unlikely` under the best: there are so many that one would soon come up."""
    return int(np.where(logits < logits.max() - unlikely, -np.inf, logits + draw.gumbel(size=len(logits))).argmax())
