"""Holding back the parts of classifier-free guidance that only exaggerate.

Guidance magnifies how a sound differs from the average one. Left alone, it makes a dark sound lose its highs altogether,
and a knock or a shot its tail.
"""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel
from engine.models.mel_codec import MelCodec

GENTLE = 0.2  # the share of the push that acts on level, which is the first channel, and on all else in the first steps
OUTLINED_ABOVE = 0.9  # the noise level above which only a sound's broad shape is decided
QUIET = 2.0  # the fall in log magnitude, about 17 dB, at which half of a downward push is held back
LOUDEST = 0.02  # the share of a spectrogram that stands above the level which that fall is measured from
BROAD = 17  # bands; a narrower push shapes harmonics, and is let through


def tempered(codec: MelCodec, clean: Tensor, push: Tensor, sigma: float) -> Tensor:
    """`push` is what guidance would add to one window's predicted latents."""
    push = torch.cat([GENTLE * push[:, :1], push[:, 1:]], 1) * (GENTLE if sigma > OUTLINED_ABOVE else 1)
    outline = codec.outline(clean)
    loud = outline.flatten().topk(round(LOUDEST * outline.numel()), sorted=False).values.min()
    is_quiet = (loud - _broadly(outline) - QUIET).sigmoid()
    digging = _broadly(codec.outline(clean + push) - outline).clamp(max=0)
    return push - codec.project(is_quiet * digging)


def _broadly(stacked: Tensor) -> Tensor:
    bands = stacked.unflatten(1, (mel.STACK, mel.BANDS))
    return F.avg_pool1d(bands, BROAD, 1, BROAD // 2, count_include_pad=False).flatten(1)
