"""What the networks that draw hints have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence


def remembered_by(memory: nn.GRU, heard: Tensor, lengths: Sequence[int]) -> Tensor:
    """The memory's state at each frame of sounds that lie end to end."""
    # Only the frames' numbers are packed, since the gradient of packing costs a copy of the batch for each sequence.
    order = pack_sequence(list(torch.arange(len(heard)).split(list(lengths))), enforce_sorted=False)
    return memory(PackedSequence(heard[order.data], order.batch_sizes))[0].data[order.data.argsort()]


def on_arrays(*layers: nn.Module) -> Callable[[np.ndarray], np.ndarray]:
    """Linear layers with SiLU between them. On a row or two, torch spends far longer on a call than on its sums."""
    (first, first_bias), *others = [
        (layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in layers if isinstance(layer, nn.Linear)
    ]

    def forward(x: np.ndarray) -> np.ndarray:
        x = x @ first + first_bias
        for weight, bias in others:
            half = x / 2
            x = (half + half * np.tanh(half)) @ weight + bias
        return x

    return forward


def drawn(logits: np.ndarray, unlikely: float, draw: np.random.Generator) -> int:
    """A class by its score, but none that is `unlikely` under the best: there are so many that one would soon come up."""
    return int(np.where(logits < logits.max() - unlikely, -np.inf, logits + draw.gumbel(size=len(logits))).argmax())
