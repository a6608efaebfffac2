"""Attention within each of hundreds of sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attention import Packing, Route, Router, places_in

ALIGNMENT = 16  # rows; a GPU's kernel would otherwise pad the mask in every call
MASKED = -1e4  # finite, since a row of padding may have no key at all


def apart(queries: Packing, keys: Packing, device: torch.device, key_bias: Tensor | None = None) -> Callable[..., Tensor]:
    """Each sequence's queries attend to its own keys. A processor pays for padding, and a GPU for calls."""
    rows = [(queries.rows(index), keys.rows(index)) for index in range(len(queries.lengths))]
    if device.type == "cpu":
        return Router([Route(*pair) for pair in rows], device, key_bias)
    return Tiles([len(own) for own, _ in rows], [len(own) for _, own in rows], device, key_bias)


class Tiles:
    """Neighbouring sequences share a tile as long as the longest, and a mask keeps them apart."""

    def __init__(self, queries: Sequence[int], keys: Sequence[int], device: torch.device, key_bias: Tensor | None) -> None:
        """`queries` and `keys` are each sequence's number of rows."""
        tiles: list[int] = []
        filled, room = 0, max(queries)
        for count in queries:
            is_full = filled + count > room
            tiles.append(tiles[-1] + is_full if tiles else 0)
            filled = count if is_full else filled + count
        self._queries, query_owners, self._slots = _laid_out(tiles, queries, device)
        self._keys, key_owners, _ = _laid_out(tiles, keys, device)
        bias = 0.0 if key_bias is None else key_bias[self._keys][:, None]
        self._mask = torch.where(query_owners[:, :, None] == key_owners[:, None], bias, MASKED)[:, None]

    def __call__(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Takes (rows, heads, head width) and gives (query rows, width)."""
        self._mask = self._mask.to(q)
        heard = F.scaled_dot_product_attention(_tiled(q, self._queries), _tiled(k, self._keys), _tiled(v, self._keys), self._mask)
        return heard.transpose(1, 2).flatten(0, 1).flatten(1).index_select(0, self._slots)


def _laid_out(tiles: list[int], counts: Sequence[int], device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The row and the sequence in each slot of each tile, and then each row's slot."""
    owners = torch.repeat_interleave(torch.tensor(counts))
    tile_of_row = torch.tensor(tiles)[owners]
    sizes = tile_of_row.bincount().tolist()
    shape = (len(sizes), -(-max(sizes) // ALIGNMENT) * ALIGNMENT)
    slots = tile_of_row * shape[1] + places_in(sizes)
    rows = torch.zeros(shape, dtype=torch.long).put_(slots, torch.arange(len(slots)))
    return rows.to(device), torch.full(shape, -1).put_(slots, owners).to(device), slots.to(device)


def _tiled(x: Tensor, rows: Tensor) -> Tensor:
    return x.index_select(0, rows.flatten()).unflatten(0, rows.shape).transpose(1, 2)
