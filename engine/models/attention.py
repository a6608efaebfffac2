"""Attention over packed sequences. Every kind of control is a list of routes through this one function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def places_in(lengths: Sequence[int]) -> Tensor:
    """Each row's place in its own sequence, for sequences that lie end to end."""
    return torch.from_numpy(np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths))


class Packing:
    """Where sequences of different lengths lie when put end to end, each behind its own memory tokens."""

    def __init__(self, places: Sequence[Sequence[int]], memory_tokens: int = 0) -> None:
        """`places` has each sequence's frames' positions in time, which may have gaps."""
        self.lengths = [len(frames) for frames in places]
        self._places = torch.from_numpy(np.fromiter(chain.from_iterable(places), np.int64))
        self.memory_tokens = memory_tokens
        self._starts = [0, *accumulate(length + memory_tokens for length in self.lengths)]
        self.size = self._starts[-1]

    def rows(self, sequence: int) -> range:
        return range(self._starts[sequence], self._starts[sequence + 1])

    def memory(self, sequence: int) -> range:
        return self.rows(sequence)[: self.memory_tokens]

    def frames(self, sequence: int) -> range:
        return self.rows(sequence)[self.memory_tokens :]

    def runs(self) -> list[int]:
        """The lengths of the stretches of frames that are unbroken in time."""
        starts = (places_in(self.lengths) == 0) | (self._places.diff(prepend=self._places[:1]) != 1)
        return starts.cumsum(0).bincount()[1:].tolist()

    def positions(self) -> Tensor:
        positions = places_in([length + self.memory_tokens for length in self.lengths])
        return positions.masked_scatter(positions >= self.memory_tokens, self._places + self.memory_tokens)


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
        self._queries = _Rows([route.queries for route in routes], device)
        self._keys = _Rows([route.keys for route in routes], device)
        self._targets = _Rows([route.targets or route.queries for route in routes], device)
        self._biases = [None if key_bias is None else key_bias[list(route.keys)][None] for route in routes]
        weights = [route.weight for route in routes for _ in route.queries]
        self._weights = None if set(weights) == {1} else torch.tensor(weights, device=device)[:, None]

    def __call__(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Takes (rows, heads, head width) and gives (query rows, width)."""
        dtype = q.dtype
        if q.is_cpu and q.requires_grad:  # the CPU kernel's backward pass is several times slower in bfloat16
            q, k, v = q.float(), k.float(), v.float()
        biases = [None if bias is None else bias.to(q) for bias in self._biases]
        with torch.autocast(q.device.type, enabled=False):
            outputs = map(F.scaled_dot_product_attention, self._queries.of(q), self._keys.of(k), self._keys.of(v), biases)
            parts = [output.squeeze(0).transpose(0, 1) for output in outputs]
        heard = (torch.cat(parts) if len(parts) > 1 else parts[0]).flatten(1)
        if self._weights is not None:
            heard = heard * self._weights.to(heard)
        if self._targets.span != slice(0, len(q)):
            heard = heard.new_zeros(len(q), heard.shape[1]).index_add_(0, self._targets.index, heard)
        return heard.to(dtype)


class _Rows:
    """Several routes' rows, end to end. Most often they are one unbroken span, and need no copying."""

    def __init__(self, parts: Sequence[Sequence[int]], device: torch.device) -> None:
        rows = list(chain.from_iterable(parts))
        self._counts = [len(part) for part in parts]
        self.index = torch.tensor(rows, dtype=torch.long, device=device)
        self.span = slice(rows[0], rows[-1] + 1) if rows and rows == list(range(rows[0], rows[-1] + 1)) else None

    def of(self, x: Tensor) -> list[Tensor]:
        """Each route's rows, as (1, heads, rows, head width)."""
        chosen = x[self.span] if self.span else x.index_select(0, self.index)
        return [part.transpose(0, 1)[None] for part in chosen.split_with_sizes(self._counts)]
