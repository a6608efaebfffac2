"""Muon: momentum, with each matrix's update made orthogonal.

torch.optim.Muon always works in bfloat16, which is many times slower on a processor that lacks it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from engine.models.precision import fast_dtype

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.775, 2.0315)  # Newton-Schulz coefficients that lift small singular values fastest
ITERATIONS = 4
LIKE_ADAMW = 0.2  # the root mean square of an update


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
                if not self.state[matrix]:
                    self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        for matrices in by_shape.values():
            gradients, momenta = [matrix.grad for matrix in matrices], [self.state[matrix]["momentum"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            ahead = torch.stack(gradients).lerp_(torch.stack(momenta), MOMENTUM)
            updates = orthogonal(ahead.flatten(2)).to(ahead, memory_format=torch.contiguous_format)
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            size = group["lr"] * LIKE_ADAMW * max(updates.shape[1:]) ** 0.5
            torch._foreach_sub_(matrices, updates.reshape(ahead.shape).unbind(), alpha=size)


def orthogonal(matrices: Tensor) -> Tensor:
    """Brings the singular values of each of (count, rows, columns) near to one."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonal(matrices.mT).mT
    x = (matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(fast_dtype(matrices.device))
    linear, cubic, quintic = QUINTIC
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x
