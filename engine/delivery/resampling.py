"""Changing the sample rate, with a loop's seam kept."""

from __future__ import annotations

from itertools import chain

import numpy as np
import soxr

from engine.audio.write import blocks_of
from engine.files import scratch_array

RUN_ON = 4096  # samples, far more than the filter's length


def resampled(audio: np.ndarray, rate: int, to: int, loop: bool) -> np.ndarray:
    if rate == to:
        return audio
    channels, length = audio.shape
    wanted = max(round(length * to / rate), 1)
    # A loop's period must stay a whole number of samples, so it is stretched by up to half of one.
    stream = soxr.ResampleStream(*((length, wanted) if loop else (rate, to)), channels)
    after = audio[:, np.arange(2 * RUN_ON) % length] if loop else np.zeros((channels, 2 * RUN_ON), np.float32)
    # A loop's start is written twice, the second time with its end ringing into it.
    out, done, stop = scratch_array((channels, wanted)), 0, wanted + (RUN_ON * to // rate if loop else 0)
    for block in chain(blocks_of(audio), [after]):
        part = stream.resample_chunk(np.ascontiguousarray(block.T), last=block is after).T[:, : stop - done]
        while part.size:
            at = done % wanted
            fits, part = part[:, : wanted - at], part[:, wanted - at :]
            out[:, at : at + fits.shape[1]] = fits
            done += fits.shape[1]
    return out
