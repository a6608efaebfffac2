"""Finding the sound in a recording: its pauses, its onsets and its level. All work on band power."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel

PIECE = 200  # frames in a reference piece: 2 s
LONGEST_PAUSE = 36  # frames
LOUD = -20.0  # dBFS of a sound's louder moments
HOTTEST = -10.0  # dBFS of any one frame, rumble included


def heard_power(power: Tensor) -> Tensor:
    """Each frame's power with rumble turned down, as the ear does."""
    return mel.frame_power(power * (torch.arange(1, mel.BANDS + 1) / 6).clamp(max=1).square())


def sounding(power: Tensor, within_db: float) -> Tensor:
    """Which frames come within so many decibels of the loudest moments."""
    heard = heard_power(power)
    return heard >= heard.topk(min(5, len(heard))).values[-1] * 10 ** (-within_db / 10)


def extent(power: Tensor, head_db: float, tail_db: float) -> slice:
    """From just before the first sounding frame to just after the last."""
    first, last = int(sounding(power, head_db).nonzero()[0]), int(sounding(power, tail_db).nonzero()[-1])
    return slice(max(first - 2, 0), last + 6)


def without_pauses(power: Tensor) -> Tensor:
    """The frames that hold each sound, its decay and the moment before it. The rest of every long pause is left out."""
    lead = 3
    active = F.pad(sounding(power, 22).float(), (LONGEST_PAUSE - lead, lead))
    kept = F.max_pool1d(active[None], LONGEST_PAUSE + 1, 1)[0].nonzero()[:, 0]
    return kept[extent(power[kept], 22, 35)]


def onsets(power: Tensor) -> list[int]:
    """The start, and each frame just before a sound that follows a lull."""
    active = sounding(power, 16)
    lately = F.max_pool1d(F.pad(active.float(), (6, 0), value=1)[None], 6, 1)[0, :-1] > 0
    return [0, *((active & ~lately).nonzero()[:, 0] - 3).tolist()]


def level_gain(power: Tensor) -> float:
    """The factor on power that brings a sound to the one level at which models hear and make everything."""
    heard = heard_power(power)
    loud = heard.topk(min(len(heard), max(10, len(heard) // 4))).values.mean()
    hottest = mel.frame_power(power).max()
    return float(min(10 ** (LOUD / 10) / (loud + 1e-12), 10 ** (HOTTEST / 10) / (hottest + 1e-12)))


def as_piece(power: Tensor) -> Tensor:
    """A reference piece at the standard level, repeated if it is short."""
    piece = power[torch.arange(PIECE) % len(power)]
    return piece * level_gain(piece)
