"""Loudness and true peak by ITU-R BS.1770, from FFmpeg's meter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import av.filter
import numpy as np

from engine.audio.read import open_media
from engine.audio.write import BLOCK, frame_of, layout_of

SILENCE = -70.0  # LUFS: what the meter reads when nothing passes its gate
GATE = 0.4  # seconds that it needs for a reading


class Reading(NamedTuple):
    loudness: float  # LUFS
    peak: float  # dBTP, if it was asked for


def measure(blocks: Iterable[np.ndarray], rate: int, channels: int, peak: bool = False) -> Reading:
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="fltp", sample_rate=rate, layout=layout_of(channels), time_base=Fraction(1, rate))
    meter = graph.add("ebur128", metadata="1", peak="true" if peak else "none")
    graph.link_nodes(source, meter, graph.add("abuffersink")).configure()
    readings: dict[str, str] = {}
    for frame in _frames(blocks, rate, channels, peak):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                readings = graph.pull().metadata or readings
    highest = max(float(readings.get("lavfi.r128.true_peak", 0)), 1e-6)
    return Reading(float(readings["lavfi.r128.I"]), 20 * math.log10(highest))


def measure_file(path: Path) -> Reading:
    """Of its sound as a player decodes it."""
    with open_media(path) as container:
        sound, regroup = container.streams.audio[0], av.AudioResampler("fltp", frame_size=BLOCK)
        frames = (part for frame in _then_none(container.decode(sound)) for part in regroup.resample(frame))
        return measure((frame.to_ndarray() for frame in frames), sound.cctx.rate, sound.cctx.channels, peak=True)


def _then_none(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    yield from frames
    yield None


def _frames(blocks: Iterable[np.ndarray], rate: int, channels: int, to_the_end: bool) -> Iterator[av.AudioFrame | None]:
    length, tenth = 0, rate // 10
    for block in blocks:
        yield frame_of(block, rate, length)
        length += block.shape[1]
    # The meter reports on whole tenths of a second, so a peak in the last part of one needs silence after it.
    if silence := max(round(GATE * rate) - length, -length % tenth if to_the_end else 0):
        yield frame_of(np.zeros((channels, silence), np.float32), rate, length)
    yield None
