"""Matrix products in 8-bit integers on an x86 processor, at about twice the speed of its fastest float format."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

# Without VNNI the processor adds two products in 16 bits, which overflow if two neighbouring weights are both large.
LARGEST_PAIR = 254 if torch.cpu._is_vnni_supported() else 160
MIXED = 32  # inputs that are rotated together


def is_fast(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


class Int8Linear(nn.Module):
    """Each output has its own scale for its weights, and each row of the input its own for its values."""

    def __init__(self, weight: Tensor, bias: Tensor | None, spiky: bool) -> None:
        """A `spiky` input is rotated first, which spreads its few large values over their neighbours."""
        super().__init__()
        self._bias = None if bias is None else bias.detach()
        self._mixed = math.gcd(weight.shape[1], MIXED) if spiky else 1
        weight = _rotated(weight, self._mixed)
        self._scales = torch.maximum(_largest(weight) / 127, _largest(weight[:, ::2] + weight[:, 1::2]) / LARGEST_PAIR)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._packed = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round_().to(torch.int8), None)

    def forward(self, x: Tensor) -> Tensor:
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float32
        with torch.autocast("cpu", enabled=False):
            rows = _rotated(x.flatten(0, -2).float(), self._mixed)
            steps = _largest(rows)[:, None] / 127
            levels = (rows * steps.reciprocal()).add_(128.5).to(torch.uint8)
            y = torch.ops.onednn.qlinear_pointwise(
                levels, 1.0, 128, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
            )
            y = y.mul_(steps) if self._bias is None else torch.addcmul(self._bias, y, steps, out=y)
        return y.to(dtype).unflatten(0, x.shape[:-1])


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1), -rows.amin(1)).clamp_(min=1e-20)


def _rotated(x: Tensor, size: int) -> Tensor:
    return x if size == 1 else (x.reshape(-1, size) @ _rotation(size)).view(x.shape)


@cache
def _rotation(size: int) -> Tensor:
    with torch.inference_mode(False):
        return torch.from_numpy(hadamard(size) / size**0.5).float()


def quantised[Network: nn.Module](network: Network, names: Collection[str]) -> Network:
    """A twin in which the linear layers with these names are in int8. It shares all else with `network`."""
    twin = copy.copy(network)
    twin._modules = {
        name: Int8Linear(child.weight, child.bias, spiky=name == "ff_out")
        if name in names and isinstance(child, nn.Linear)
        else quantised(child, names)
        for name, child in network.named_children()
    }
    return twin


def error_ratio[Network: nn.Module](run: Callable[[Network], Tensor], exact: Network, rough: Network) -> float:
    """How many times further from float32 the result of `rough` is than that of `exact` would be in bfloat16."""
    expected = run(exact)
    with _AsBFloat16():
        rounded = run(exact)
    return float((run(rough) - expected).norm() / (rounded - expected).norm())


class _AsBFloat16(TorchFunctionMode):
    """Rounds as bfloat16 would, at float32's speed. Angles stay exact, as they must in any format."""

    ROUNDED = frozenset({"linear", "conv1d", "rms_norm", "silu", "tanh_", "mul_", "add", "add_", "sub", "addcmul"})

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is F.linear:
            args = [None if tensor is None else tensor.bfloat16().float() for tensor in args]
        result = func(*args, **kwargs or {})
        return result.copy_(result.bfloat16()) if func.__name__ in self.ROUNDED and result.ndim > 1 else result
