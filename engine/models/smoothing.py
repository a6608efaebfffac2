"""The running mean that several measures of a spectrogram rest on."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor


def running_mean(rows: Tensor, reach: int) -> Tensor:
    """Along the last axis, over `reach` places each way, or as many as there are."""
    return F.avg_pool1d(rows, 2 * reach + 1, 1, reach, count_include_pad=False)
