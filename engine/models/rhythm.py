"""Finding the beat in a recording: a rotor's thump, a clock's tick, a run of knocks. All work on band power."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel
from engine.models.smoothing import running_mean

FRAMES_A_SECOND = mel.RATE // mel.HOP
SLOWEST, FASTEST = 1.25, 35.0  # beats a second
REGISTERS = 8  # groups of bands, since a beat may show in only some
FINER = 8  # lags tried to a frame
CLEAR = 0.25  # the correlation with itself, one beat on, at which a sound has a beat
FOLLOWED_OVER = 5  # beats


def rate_of(power: Tensor) -> float:
    """Beats a second, or 0 for a sound with no steady beat."""
    rises = _rises(power)
    frames = rises.shape[1]
    spectra = torch.fft.rfft(rises, 2 * frames).abs().square()
    likeness = torch.fft.irfft(spectra, 2 * frames * FINER)[:, : frames * FINER]
    likeness = (likeness / likeness[:, :1].clamp(min=1e-9)).topk(REGISTERS // 2, 0).values.mean(0)
    lags = torch.arange(round(FINER * min(FRAMES_A_SECOND / SLOWEST, frames / 3)))[round(FINER * FRAMES_A_SECOND / FASTEST) :]
    peaks = lags[(likeness[lags] > likeness[lags - 1]) & (likeness[lags] >= likeness[lags + 1])]
    # A short clip is like itself by chance.
    if not len(peaks) or (best := likeness[peaks].max()) < max(CLEAR, 3 / math.sqrt(frames)):
        return 0
    return FINER * FRAMES_A_SECOND / int(peaks[likeness[peaks] >= 0.7 * best][0])  # the longer lags are its multiples


def cycles_of(power: Tensor, rate: float) -> Tensor:
    """How many beats have gone by at each frame, a whole number as each one strikes. It follows a beat that wanders."""
    steady = torch.arange(len(power)) * rate / FRAMES_A_SECOND
    turned = _rises(power).mean(0) * torch.stack([(2 * torch.pi * steady).cos(), (2 * torch.pi * steady).sin()])
    reach = round(FOLLOWED_OVER * FRAMES_A_SECOND / min(rate, 8))
    window = torch.hann_window(2 * reach + 1, periodic=False)
    cos, sin = F.conv1d(turned[:, None], window[None, None], padding=reach)[:, 0]
    return steady - torch.atan2(sin, cos) / (2 * torch.pi)


def _rises(power: Tensor) -> Tensor:
    """(registers, frames): how sharply each gets louder, about zero."""
    level = mel.to_log(power.float()).unflatten(1, (REGISTERS, -1)).mean(2).T
    rises = level.diff(prepend=level[:, :1]).clamp(min=0).sqrt()
    return rises - running_mean(rises, 40)
