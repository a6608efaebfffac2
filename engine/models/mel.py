"""The mel spectrogram that the starter's codec and the reference encoder both start from."""

from __future__ import annotations

import math
from functools import cache

import torch
from torch import Tensor

RATE = 32_000
FFT = 1024
HOP = 320
BANDS = 128
STACK = 4  # spectrogram frames to one of the starter's latent frames
STACKED = STACK * BANDS
FRAME_RATE = RATE // (HOP * STACK)  # latent frames a second
FLOOR = 3e-3  # added to magnitudes before the logarithm: noise at about -76 dBFS


@cache
def filters() -> Tensor:
    """(bins, bands) triangles whose heights sum to one at each bin."""
    per_octave = 27 / math.log2(6.4)  # Slaney's scale: 15 even steps to 1 kHz, then so many to an octave
    steps = torch.linspace(0, 15 + per_octave * math.log2(RATE / 2000), BANDS + 2, dtype=torch.float64)
    edges = torch.where(steps < 15, steps * 1000 / 15, 1000 * 2 ** ((steps - 15) / per_octave))
    above = torch.arange(FFT // 2 + 1)[:, None] * RATE / FFT - edges
    return torch.minimum(above[:, :-2] / edges.diff()[:-1], -above[:, 2:] / edges.diff()[1:]).clamp(min=0).float()


@cache
def centres() -> Tensor:
    """Each band's mean bin."""
    return torch.arange(FFT // 2 + 1.0) @ filters() / filters().sum(0)


def stft(wave: Tensor) -> Tensor:
    """(frames, bins), with frame `i` centred on sample `i * HOP`."""
    window = torch.hann_window(FFT, device=wave.device)
    return torch.stft(wave, FFT, HOP, window=window, pad_mode="constant", return_complex=True).T


def band_power(wave: Tensor) -> Tensor:
    """(frames, bands) mean power in each band. Unrelated sounds add up in this form, which lets training mix them."""
    bank = filters().to(wave.device)
    return stft(wave).abs().square() @ (bank / bank.sum(0))


def frame_power(power: Tensor) -> Tensor:
    """The mean square of the samples under each frame, by Parseval's theorem for a Hann window."""
    return power @ filters().sum(0).to(power) * 2 / (FFT * FFT * 3 / 8)


def to_log(power: Tensor) -> Tensor:
    return (power.sqrt() + FLOOR).log()


def from_log(log_mel: Tensor) -> Tensor:
    return (log_mel.exp() - FLOOR).clamp(min=0).square()
