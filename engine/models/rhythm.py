"""Finding the beat in a recording: a rotor's thump, a clock's tick, a run of knocks. All work on band power."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel
from engine.models.smoothing import peaks_of, running_mean

FRAMES_A_SECOND = mel.RATE // mel.HOP
SLOWEST, FASTEST_STRIDE, FASTEST = 1.25, 4.5, 35.0  # beats a second
REGISTERS = 8  # groups of bands, since a beat may show in only some
FINER = 8  # lags tried to a frame
# A beat must correlate with itself by the first figure, and in a short clip by the second over the root of its frames.
CLEAR_STRIKES, CLEAR_SWELLS = (0.25, 3.0), (0.45, 7.0)
FOLLOWED_OVER = 5  # beats


def rate_of(power: Tensor) -> float:
    """Beats a second, or 0 for a sound with no steady beat. No two steps are alike, so a stride shows only in slower swells."""
    swells = peaks_of(running_mean(_levels(power), 4), 30)
    return _rate_in(_rises(power), FASTEST, *CLEAR_STRIKES) or _rate_in(swells, FASTEST_STRIDE, *CLEAR_SWELLS)


def _rate_in(registers: Tensor, fastest: float, clear: float, chance: float) -> float:
    frames = registers.shape[1]
    spectra = torch.fft.rfft(registers, 2 * frames).abs().square()
    likeness = torch.fft.irfft(spectra, 2 * frames * FINER)[:, : frames * FINER]
    likeness = (likeness / likeness[:, :1].clamp(min=1e-9)).topk(REGISTERS // 2, 0).values.mean(0)
    # Likeness counts only after it has dipped, since a ripple on the slope of one long swell is no beat.
    likeness -= likeness[::FINER].cummin(0).values.clamp(min=0).repeat_interleave(FINER)
    lags = torch.arange(round(FINER * min(FRAMES_A_SECOND / SLOWEST, frames / 3)))[round(FINER * FRAMES_A_SECOND / fastest) :]
    peaks = lags[(likeness[lags] > likeness[lags - 1]) & (likeness[lags] >= likeness[lags + 1])]
    if not len(peaks) or (best := likeness[peaks].max()) < max(clear, chance / math.sqrt(frames)):
        return 0
    peaks = peaks[likeness[peaks] >= 0.7 * best]
    shortest = peaks[peaks < 1.2 * peaks[0]]  # the longer lags are its multiples
    return FINER * FRAMES_A_SECOND / int(shortest[likeness[shortest].argmax()])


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
    level = _levels(power)
    rises = level.diff(prepend=level[:, :1]).clamp(min=0).sqrt()
    return peaks_of(rises, 40)


def _levels(power: Tensor) -> Tensor:
    return mel.to_log(power.float()).unflatten(1, (REGISTERS, -1)).mean(2).T
