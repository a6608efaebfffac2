"""From a sound's words to a draw of one thing about it, such as its beat's rate or its pitch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from engine.models.drawing import drawn

CLASSES = 24
TEMPERATURE, UNLIKELY = 0.5, 2.5  # a rare value is more often a slip in measuring than a real one


def meanings_of(words: Sequence[Tensor]) -> Tensor:
    """A row for each text's tokens."""
    sums = pad_sequence(list(words)).float().sum(0)
    return F.rms_norm(sums, sums.shape[1:])


class Guess(nn.Sequential):
    """The thing is a place from 0 to 1 in its range, or None for a sound that lacks it."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__(nn.Linear(text_width, width), nn.SiLU(), nn.Linear(width, 1 + CLASSES))

    def place_for(self, words: Tensor, likely: float, draw: np.random.Generator) -> float | None:
        """None unless the share `likely` of the sound's recordings have the thing."""
        odds = self(meanings_of([words]))[0].double().softmax(0).cpu().numpy()[1:]
        if odds.sum() < likely:
            return None
        return (drawn(np.log(odds) / TEMPERATURE, UNLIKELY, draw) + draw.random()) / CLASSES

    def loss(self, words: Sequence[Tensor], places: Sequence[float | None]) -> Tensor:
        classes = [0 if place is None else 1 + int(np.clip(place * CLASSES, 0, CLASSES - 1)) for place in places]
        return F.cross_entropy(self(meanings_of(words)), torch.tensor(classes, device=words[0].device))
