"""The prompt adapter: an event's words pick from its reference what to pass to adaLN."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from engine.style.encoder import ReferenceEncoder


class PromptAdapter(nn.Module):
    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.encoder = ReferenceEncoder(width)
        self.query = nn.Linear(text_width, width)
        self.out = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, texts: Sequence[Tensor], references: Tensor) -> Tensor:
        """Each text's (tokens, text width) and the encoder's (texts, vectors, width) to a style vector for each."""
        words = self.query(pad_sequence(list(texts), batch_first=True))
        counts = torch.tensor([len(text) for text in texts])[:, None]
        shares = ((torch.arange(words.shape[1]) < counts) / counts).to(words.device)
        picked = F.scaled_dot_product_attention(words, references, references)
        return self.out((shares[:, :, None] * (picked + words)).sum(1))
