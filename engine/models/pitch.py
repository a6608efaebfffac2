"""Following the pitch of a recording: a meow's arch, a siren's wail, a saw's drone. All work on band power."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from engine.models import mel
from engine.models.smoothing import peaks_of

LOWEST = 70.0  # Hz
PER_OCTAVE = 60
PITCHES = 6 * PER_OCTAVE  # numbered from 1; pitch 0 is none
VALLEYS = (0.1, 0.003)  # of the mean power, between harmonics: a rough voice's, and a clean one's
REACH = 5  # bands over which a peak stands out
FAINT = 3e-5  # of the loudest band; a hum or a whine this far down is not the sound
PITCHED = 0.35  # the share of its frames that must have a pitch for a sound to have one
CLEAR = 1.05  # the fit to a series of harmonics at which a frame has a pitch
GLIDE, LEAP, SWITCH = 0.045, 3.0, 1.2  # the fit given up to move by one pitch, to move by any number, and to start or stop


def pitches_of(power: Tensor) -> Tensor:
    """One for each latent frame: the path that best trades fit against smoothness."""
    peaks = peaks_of(mel.to_log(power + FAINT * power.max()), REACH).unflatten(0, (-1, mel.STACK)).mean(1)
    series = combs()[1:, 0]
    fits = (peaks @ (series / series.norm(dim=1, keepdim=True)).T).numpy()
    best = np.pad(fits, ((0, 0), (1, 0)), constant_values=CLEAR)
    ramp = GLIDE * np.arange(PITCHES, dtype=np.float32)
    for before, now in pairwise(best):
        none, voiced = before[0], before[1:]
        rising, falling = np.maximum.accumulate(voiced + ramp) - ramp, np.maximum.accumulate((voiced - ramp)[::-1])[::-1] + ramp
        now[0] += max(none, voiced.max() - SWITCH)
        now[1:] += np.maximum(rising, falling).clip(max(none - SWITCH, voiced.max() - LEAP))
    path = [best[-1].argmax()]
    for before in best[-2::-1]:
        path.append((before - _costs()[path[-1]]).argmax())
    return torch.tensor(path[::-1])


def centre_of(pitches: Tensor) -> int:
    """A sound's middle pitch, or 0."""
    heard = pitches[pitches > 0]
    return int(heard.median()) if len(heard) >= PITCHED * len(pitches) else 0


@cache
def combs() -> Tensor:
    """(1 + PITCHES, valleys, bands): the ripple that each pitch's harmonics leave in a log-mel spectrum."""
    spacing = LOWEST * 2 ** (torch.arange(PITCHES)[:, None] / PER_OCTAVE) * mel.FFT / mel.RATE
    bins = torch.arange(mel.FFT // 2 + 1)
    below = (bins / spacing).floor().clamp(min=1)
    lobes = sum((-(((bins - harmonic * spacing) / 0.85) ** 2)).exp() for harmonic in (below, below + 1))  # a Hann window's
    power = (lobes * spacing) @ (mel.filters() / mel.filters().sum(0))
    ripples = peaks_of((power[:, None] + torch.tensor(VALLEYS)[:, None] * power.mean()).log() / 2, REACH)
    return torch.cat([torch.zeros_like(ripples[:1]), ripples])


@cache
def _costs() -> np.ndarray:
    costs = (GLIDE * abs(np.arange(PITCHES)[:, None] - np.arange(PITCHES))).clip(max=LEAP)
    costs = np.pad(costs, (1, 0), constant_values=SWITCH)
    costs[0, 0] = 0
    return costs
