"""The prompt adapter: an event's words pick from its reference what to pass to adaLN."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor, nn

from engine.style.encoder import ReferenceEncoder


class PromptAdapter(nn.Module):
    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.encoder = ReferenceEncoder(width)
        self.query = nn.Linear(text_width, width)
        self.out = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, text: Tensor, reference: Tensor) -> Tensor:
        """(tokens, text width) and the encoder's (vectors, width) to one style vector."""
        words = self.query(text)
        picked = F.scaled_dot_product_attention(words[None], reference[None], reference[None])[0]
        return self.out((picked + words).mean(0))
