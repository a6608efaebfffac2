"""Telling whether a description is near anything that a model was taught."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

FAMILIAR = 0.65  # cosine to the nearest taught wording
CANDIDATES = 5  # labels whose wordings are compared; embedding them all would slow every start


class Vocabulary:
    def __init__(self, wordings: Mapping[str, Sequence[str]], encode_text: Callable[[Sequence[str]], list[Tensor]]) -> None:
        self._encode_text = encode_text
        self._labels = list(wordings)
        self._label_meanings = self._meanings(self._labels)
        self._wording_meanings = cache(lambda label: self._meanings([label, *wordings[label]]))

    def unknown(self, texts: Sequence[str]) -> dict[str, str]:
        """Each text that is far from every taught sound, with the label nearest to it."""
        found: dict[str, str] = {}
        if not texts:
            return found
        for text, meaning in zip(texts, self._meanings([text.replace("_", " ") for text in texts]), strict=True):
            candidates = (self._label_meanings @ meaning).argsort(descending=True)[:CANDIDATES]
            labels = [self._labels[index] for index in candidates]
            nearness, nearest = max((float((self._wording_meanings(label) @ meaning).max()), label) for label in labels)
            if nearness < FAMILIAR:
                found[text] = nearest
        return found

    def _meanings(self, texts: Sequence[str]) -> Tensor:
        return F.normalize(torch.stack([tokens.mean(0) for tokens in self._encode_text(texts)]), dim=1)
