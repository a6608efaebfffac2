"""Attention over packed sequences. Every kind of control is a list of routes through this one function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import torch
import torch.nn.functional as F
from torch import Tensor


class Packing:
    """Where sequences of different lengths lie when put end to end, each behind its own memory tokens."""

    def __init__(self, places: Sequence[Sequence[int]], memory_tokens: int = 0) -> None:
        """`places` has each sequence's frames' positions in time, which may have gaps."""
        self._places = places
        self.lengths = [len(frames) for frames in places]
        self.memory_tokens = memory_tokens
        self._starts = [0, *accumulate(length + memory_tokens for length in self.lengths)]
        self.size = self._starts[-1]

    def rows(self, sequence: int) -> range:
        return range(self._starts[sequence], self._starts[sequence + 1])

    def memory(self, sequence: int) -> range:
        return self.rows(sequence)[: self.memory_tokens]

    def frames(self, sequence: int) -> range:
        return self.rows(sequence)[self.memory_tokens :]

    def positions(self) -> Tensor:
        memory = self.memory_tokens
        return torch.cat([torch.cat([torch.arange(memory), torch.tensor(frames) + memory]) for frames in self._places])


@dataclass(frozen=True)
class Route:
    """Adds `weight * Attention(queries, keys)` to the output's `targets` rows, by default the queries' own."""

    queries: Sequence[int]
    keys: Sequence[int]
    weight: float = 1.0
    targets: Sequence[int] | None = None


class Router:
    """A fixed set of routes, indexed once and then used in every block at every step."""

    def __init__(self, routes: Sequence[Route], device: torch.device, key_bias: Tensor | None = None) -> None:
        routes = [route for route in routes if route.weight and route.queries]

        def joined(parts: Sequence[Sequence[int]]) -> Tensor:
            return torch.tensor(list(chain.from_iterable(parts)), dtype=torch.long, device=device)

        self._query_counts = [len(route.queries) for route in routes]
        self._key_counts = [len(route.keys) for route in routes]
        self._queries = joined([route.queries for route in routes])
        self._keys = joined([route.keys for route in routes])
        self._targets = joined([route.targets or route.queries for route in routes])
        self._biases = [None if key_bias is None else key_bias[list(route.keys)][None] for route in routes]
        weights = [route.weight for route in routes for _ in route.queries]
        self._weights = torch.tensor(weights, device=device)[:, None]

    def __call__(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Takes (rows, heads, head width) and gives (query rows, width)."""

        def split(x: Tensor, rows: Tensor, counts: list[int]) -> list[Tensor]:
            return [part.transpose(0, 1)[None] for part in x.index_select(0, rows).split(counts)]

        dtype = q.dtype
        if q.is_cpu and q.requires_grad:  # the CPU kernel's backward pass is several times slower in bfloat16
            q, k, v = q.float(), k.float(), v.float()
        queries = split(q, self._queries, self._query_counts)
        keys, values = (split(x, self._keys, self._key_counts) for x in (k, v))
        biases = [None if bias is None else bias.to(q) for bias in self._biases]
        with torch.autocast(q.device.type, enabled=False):
            outputs = list(map(F.scaled_dot_product_attention, queries, keys, values, biases))
        heard = torch.cat([output.squeeze(0).transpose(0, 1) for output in outputs]).flatten(1)
        weighted = heard * self._weights.to(heard)
        return heard.new_zeros(len(q), heard.shape[1]).index_add_(0, self._targets, weighted).to(dtype)
