"""The starter's text encoder."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from engine.errors import CuelineError
from engine.models.quiet import quiet_loading

NAME = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384
LONGEST = 64  # tokens
BATCH = 16


class MiniLM:
    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        try:
            with quiet_loading():
                self._model = AutoModel.from_pretrained(NAME, use_safetensors=True, dtype=dtype).to(device).eval()
                self._tokenizer = AutoTokenizer.from_pretrained(NAME)
        except OSError as error:
            raise CuelineError(f"The starter's text encoder, {NAME}, could not be downloaded. Go online once.") from error

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> list[Tensor]:
        """One (tokens, WIDTH) tensor of unit scale for each text."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))  # batches of like length waste little on padding
        encoded: dict[str, Tensor] = {}
        for start in range(0, len(distinct), BATCH):
            some = distinct[start : start + BATCH]
            batch = self._tokenizer(some, padding=True, truncation=True, max_length=LONGEST, return_tensors="pt")
            states = self._model(**batch.to(self._model.device)).last_hidden_state.float()
            rows = torch.nn.functional.rms_norm(states, (WIDTH,))[batch.attention_mask.bool()]
            encoded.update(zip(some, rows.split(batch.attention_mask.sum(1).tolist()), strict=True))
        return [encoded[text] for text in texts]
