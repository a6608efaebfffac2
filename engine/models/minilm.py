"""The starter's text encoder, a small BERT. It is run here, since importing transformers' own would double the start-up time."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from engine.errors import CuelineError

NAME = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"  # what the starter learnt from
WIDTH = 384
DEPTH = 6
HEADS = 12
LONGEST = 64  # tokens
BATCHES = (16, 256)  # texts at once: on a processor, and on a GPU


class MiniLM:
    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self._device = device
        self._weights = {name: tensor.to(device, dtype) for name, tensor in load_file(_fetch("model.safetensors")).items()}
        self._tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        self._tokenizer.enable_truncation(LONGEST)
        self._tokenizer.enable_padding()

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> list[Tensor]:
        """One (tokens, WIDTH) tensor of unit scale for each text."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))  # batches of like length waste little on padding
        encoded: dict[str, Tensor] = {}
        size = BATCHES[self._device.type != "cpu"]
        for start in range(0, len(distinct), size):
            some = distinct[start : start + size]
            batch = self._tokenizer.encode_batch(some)
            ids = torch.tensor([row.ids for row in batch], device=self._device)
            real = torch.tensor([row.attention_mask for row in batch], dtype=torch.bool, device=self._device)
            rows = F.rms_norm(self._states(ids, real).float(), (WIDTH,))[real]
            encoded.update(zip(some, rows.split(real.sum(1).tolist()), strict=True))
        return [encoded[text] for text in texts]

    def _states(self, ids: Tensor, real: Tensor) -> Tensor:
        words, kinds, places = (self._weights[f"embeddings.{of}_embeddings.weight"] for of in ("word", "token_type", "position"))
        x = self._norm("embeddings", words[ids] + kinds[0] + places[: ids.shape[1]])
        for layer in (f"encoder.layer.{index}" for index in range(DEPTH)):
            q, k, v = (
                self._linear(f"{layer}.attention.self.{role}", x).unflatten(2, (HEADS, -1)).transpose(1, 2)
                for role in ("query", "key", "value")
            )
            attended = F.scaled_dot_product_attention(q, k, v, real[:, None, None]).transpose(1, 2).flatten(2)
            x = self._norm(f"{layer}.attention.output", self._linear(f"{layer}.attention.output.dense", attended) + x)
            hidden = F.gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", self._linear(f"{layer}.output.dense", hidden) + x)
        return x

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return F.layer_norm(x, (WIDTH,), weight, bias, eps=1e-12)


def _fetch(file: str) -> str:
    """`hf_hub_download` contacts the Hub even for a cached file, which holds up every start on a network that does not answer."""
    if isinstance(cached := try_to_load_from_cache(NAME, file, revision=REVISION), str):
        return cached
    try:
        return hf_hub_download(NAME, file, revision=REVISION)
    except (OSError, errors.HfHubHTTPError) as error:
        raise CuelineError(f"The starter's text encoder, {NAME}, could not be downloaded. Go online once.") from error
