"""Windows in latent frames, cut into overlapping segments that each fit the model."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from engine.audio.edges import RELEASE
from engine.plan import Window

OVERLAP = 0.2  # of the model's longest clip
HAIR = 1e-6  # frames: keeps a time that lies on a frame's edge from rounding the wrong way


@dataclass(frozen=True)
class Span:
    """A sounding window's frames. Quiet has no spans: it is never generated."""

    window: Window
    frames: range


@dataclass(frozen=True)
class Segment:
    frames: range
    spans: tuple[Span, ...]  # cut to the segment's frames


def spans_of(windows: Sequence[Window], frame_rate: float, frames: int) -> list[Span]:
    """Sound is made a little beyond its edges into quiet, so that the gate has something to open on and to release."""
    spans: list[Span] = []
    start = 0
    for window, following in zip_longest(windows, windows[1:]):
        exact = window.end * frame_rate
        if following is None:
            end = frames
        elif not window.sounds:
            end = math.floor(exact + HAIR)
        elif following.sounds:
            end = round(exact)
        else:
            quiet_until = frames if following is windows[-1] else math.floor(following.end * frame_rate + HAIR)
            end = min(math.ceil(exact + RELEASE * frame_rate - HAIR), quiet_until)
        if end <= start <= exact + 1 and _ends_unheard(window, spans):
            end = start + 1
        end = min(end, frames)
        if window.sounds and end > start:
            spans.append(Span(window, range(start, end)))
        start = max(start, end)
    return spans


def _ends_unheard(window: Window, spans: list[Span]) -> bool:
    """Whether a sound shorter than a frame would be rounded away."""
    heard_until = spans[-1].window.end if spans else 0
    return any(sound.end == window.end and sound.start >= heard_until for sound in window.sounds)


def cut(spans: Sequence[Span], frames: range, longest: int) -> list[Segment]:
    """Segments start at fixed places, whatever the plan holds. Only neighbours overlap."""
    overlap = round(longest * OVERLAP)
    starts, stops = [span.frames.start for span in spans], [span.frames.stop for span in spans]
    segments = []
    for start in range(frames.start, max(frames.stop - overlap, frames.start + 1), longest - overlap):
        own = range(start, min(start + longest, frames.stop))
        inside = spans[bisect_right(stops, own.start) : bisect_left(starts, own.stop)]
        segments.append(Segment(own, tuple(Span(span.window, common(span.frames, own)) for span in inside)))
    return segments


def common(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))
