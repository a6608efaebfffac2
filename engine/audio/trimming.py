"""Cutting a clip from its onset to the end of its tail."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from engine.audio.edges import RELEASE, ramp

LONGEST_LEAD = 0.3  # seconds that a clip is made longer by, since its sound may start late
RING = 0.6  # seconds of tail, for a sound that is dying away when its time ends
STEP = 0.002  # seconds in a step of the envelope
AUDIBLE, STRONG = 10 ** (-22 / 20), 10 ** (-9 / 20)  # of the loudest moment
DYING = 10 ** (-9 / 20)  # a sound that has fallen this far by its end, and falls as far again in a release, is dying away
NEW_SOUND = 10 ** (-6 / 20)  # a tail that climbs back from this share of its level is no longer a tail
RUN_UP = 0.28  # seconds; a faint sound that comes this close before a strike is only its run-up
SUDDEN = 0.04  # seconds; a strike that doubles in this time is the onset, as long as there is time to spare
LEAD_IN = 0.006  # seconds kept before a strike
SOFTENED = 0.002  # seconds


def trimmed(audio: np.ndarray, seconds: float, rate: int, struck: bool = False, steady: bool = False) -> np.ndarray:
    """`audio` is (channels, samples), and longer than `seconds` by the lead and the ring."""
    step = round(STEP * rate)
    power = np.square(audio[:, : audio.shape[1] // step * step]).reshape(len(audio), -1, step).mean((0, 2))
    envelope = np.sqrt(uniform_filter1d(power, 3).clip(0))
    first = _onset(envelope[: round((LONGEST_LEAD + (0 if steady else min(seconds, 3))) / STEP)])
    end = first * step + max(round(seconds * rate), 1)
    tail = _tail_gains(envelope[first:], round(seconds / STEP), struck)
    clip = audio[:, first * step : end + len(tail) * step].copy()
    ringing = clip[:, end - first * step :]
    ringing *= np.interp(np.arange(ringing.shape[1]) / step, np.arange(len(tail)), tail).astype(np.float32)
    clip[:, : round(SOFTENED * rate)] *= ramp(round(SOFTENED * rate)) ** 2
    return clip


def _onset(envelope: np.ndarray) -> int:
    audible, strong = (int(np.argmax(envelope >= envelope.max() * share)) for share in (AUDIBLE, STRONG))
    is_sudden = envelope[max(strong - round(SUDDEN / STEP), 0)] < envelope[strong] / 2
    if strong - audible < RUN_UP / STEP or (is_sudden and strong < (LONGEST_LEAD + RING) / STEP):
        return max(strong - round(LEAD_IN / STEP), 0)
    return max(audible - 1, 0)


def _tail_gains(envelope: np.ndarray, end: int, struck: bool) -> np.ndarray:
    """A decay rings on until something new would start. Any other sound is released."""
    level = maximum_filter1d(envelope, round(0.04 / STEP)) + 1e-9
    after, release = level[end : end + round(RING / STEP)], round(RELEASE / STEP)
    dying = len(after) > release and after[release] < DYING * after[0] and after[0] < DYING * level[: end + 1].max()
    if not (dying or (struck and len(after) > release)):
        return ramp(release)[::-1] ** 2
    held = np.minimum.accumulate(after) / after
    length = max(int(np.argmax(np.append(held, 0) < NEW_SOUND)), release)
    return uniform_filter1d(held[:length], 5, mode="nearest") * ramp(length)[::-1]
