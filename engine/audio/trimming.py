"""Cutting a clip from its onset to the end of its tail."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from engine.audio.edges import RELEASE, ramp

LONGEST_LEAD = 0.3  # seconds that a clip is made longer by, since its sound may start late
RING = 0.6  # seconds of tail, for a sound that is dying away when its time ends
STEP = 0.002  # seconds in a step of the envelope
AUDIBLE, STRUCK, DECAYED = 10 ** (-22 / 20), 10 ** (-9 / 20), 10 ** (-10 / 20)  # of the loudest moment
RUN_UP = 0.2  # seconds; a faint sound that comes this close before a strike is only its run-up
LEAD_IN = 0.006  # seconds kept before a strike
SOFTENED = 0.002  # seconds


def trimmed(audio: np.ndarray, seconds: float, rate: int) -> np.ndarray:
    """`audio` is (channels, samples), and longer than `seconds` by the lead and the ring."""
    step = round(STEP * rate)
    power = np.square(audio[:, : audio.shape[1] // step * step]).reshape(len(audio), -1, step).mean((0, 2))
    envelope = np.sqrt(uniform_filter1d(power, 3).clip(0))
    first = _onset(envelope[: round((min(seconds, 3) + LONGEST_LEAD) / STEP)])
    end = first * step + max(round(seconds * rate), 1)
    tail = _tail_gains(envelope[first:], round(seconds / STEP))
    clip = audio[:, first * step : end + len(tail) * step].copy()
    ringing = clip[:, end - first * step :]
    ringing *= np.interp(np.arange(ringing.shape[1]) / step, np.arange(len(tail)), tail).astype(np.float32)
    clip[:, : round(SOFTENED * rate)] *= ramp(round(SOFTENED * rate)) ** 2
    return clip


def _onset(envelope: np.ndarray) -> int:
    audible, struck = (int(np.argmax(envelope >= envelope.max() * share)) for share in (AUDIBLE, STRUCK))
    before_strike = max(struck - round(LEAD_IN / STEP), 0)
    return before_strike if struck - audible < RUN_UP / STEP else max(audible - 1, 0)


def _tail_gains(envelope: np.ndarray, end: int) -> np.ndarray:
    """A decay rings on, and nothing new starts. A sound that would go on at full level is released."""
    level = maximum_filter1d(envelope, round(0.04 / STEP)) + 1e-9
    after = level[end : end + round(RING / STEP)]
    if len(after) < 2:
        return np.zeros(1)
    falling = np.minimum.accumulate(after)
    if falling[: round(2 * RELEASE / STEP)][-1] > DECAYED * level[: end + 1].max():
        return ramp(round(RELEASE / STEP))[::-1] ** 2
    return uniform_filter1d(falling / after, 5, mode="nearest") * ramp(len(after))[::-1]
