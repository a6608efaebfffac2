"""Which device to use, and the number format that is fast on it."""

from __future__ import annotations

import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def store_matrices_as(module: torch.nn.Module, dtype: torch.dtype) -> None:
    """Casts the linear layers alone. Norms, angles and the residual stream need float32."""
    for layer in module.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.to(dtype)


def computing_in(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, dtype if dtype != torch.float32 else None, enabled=dtype != torch.float32)


def computing_as(layer: torch.nn.Linear) -> torch.autocast:
    return computing_in(layer.weight.dtype, layer.weight.device)
