"""Reference guidance: in self-attention, some frames also listen to another stretch of sound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from engine.models.attention import Route, Router


@dataclass(eq=False)
class Guide:
    """The keys and values of one stretch, by noise level and block, kept for the frames that follow it."""

    frames: int
    recorded: dict[tuple[float, int], Tensor] = field(default_factory=dict)
    means: dict[float, Tensor] = field(default_factory=dict)  # of its predictions, by noise level


@dataclass(frozen=True)
class Follower:
    rows: range
    guide: Guide
    weight: float  # λ


class Guiding:
    """One segment's part in reference guidance: the guides that it records and those that it follows."""

    def __init__(
        self,
        sources: Sequence[tuple[range, Guide]],
        followers: Sequence[Follower],
        rows: int,
        rotary_width: int,
        device: torch.device,
    ) -> None:
        self._sources = sources
        self._rotary_width = rotary_width
        self._keys: dict[Guide, range] = {}
        self._own_share = torch.ones(rows, 1, device=device)
        count = 0
        for follower in followers:
            self._own_share[follower.rows.start : follower.rows.stop] -= follower.weight
            if follower.guide not in self._keys:
                self._keys[follower.guide] = range(count, count := count + follower.guide.frames)
        self._router = Router([Route(f.rows, self._keys[f.guide], f.weight) for f in followers], device)

    def __call__(self, heard: Tensor, moment: tuple[float, int], q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        for rows, guide in self._sources:
            recorded = torch.stack([k[rows.start : rows.stop], v[rows.start : rows.stop]])
            # Without their positions, keys pass on what a sound is like and not when things happen in it.
            recorded[0, :, :, : self._rotary_width] = 0
            guide.recorded[moment] = recorded
        if not self._keys:
            return heard
        keys, values = torch.cat([guide.recorded[moment] for guide in self._keys], 1)
        return heard * self._own_share.to(heard) + self._router(q, keys, values)
