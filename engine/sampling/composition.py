"""Contextual latent composition: two segments' predictions are made the same where they overlap."""

from __future__ import annotations

import torch
from torch import Tensor


def compose(earlier: Tensor, later: Tensor, method: str) -> None:
    """Overwrites both views of one overlap with their agreed value."""
    position = (torch.arange(len(earlier), device=earlier.device)[:, None] + 0.5) / len(earlier)
    later_share = {
        "cross-fade": position,
        "centre": position > 0.5,  # each half comes from the segment that sees more around it
        "edge": position < 0.5,  # each half comes from the segment whose edge it is, as in the FreeAudio paper
    }[method]
    earlier.lerp_(later, later_share.to(earlier))
    later.copy_(earlier)
