"""Giving every sound that a text places a start and an end in seconds."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from math import ceil, inf, isfinite
from typing import NamedTuple

from engine.errors import CuelineError
from engine.planning.order import Mention
from engine.planning.timing import END, Timing
from engine.planning.words import is_steady
from engine.scene import DEFAULT_DURATION, MOST_EVENTS, quoted

BRIEF = 2.0  # seconds, of a sound whose length is not given
SUSTAINED = 5.0  # of a steady one that gives way to another


class Span(NamedTuple):
    start: float
    end: float
    is_point: bool = False  # so "2 s later" counts from its start


class _Room(NamedTuple):
    """What the rest of a sequence needs, up to the next sound with a time of its own."""

    limit: float
    reserved: float = 0.0
    sharers: int = 0


def schedule(mentions: list[Mention], duration: float | None) -> tuple[dict[Mention, list[Span]], float]:
    """The spans of the mentions that have a place in time, and the scene's duration."""
    try:
        ordered = list(TopologicalSorter({m: [m.anchor] if m.anchor else [] for m in mentions}).static_order())
    except CycleError as error:
        raise CuelineError(f"The order words around {quoted(error.args[1][0].text)} contradict each other.") from None
    timings = [timing for mention in mentions for timing in mention.timings]
    if not timings:
        duration = DEFAULT_DURATION if duration is None else duration
        return _Scheduler(duration, duration, shares_evenly=True).place(ordered), duration
    if duration is not None:
        return _Scheduler(duration, duration).place(ordered), duration
    endless = _Scheduler(inf, inf).place(ordered)
    duration = round(_natural_duration([span for spans in endless.values() for span in spans], timings), 6)
    if all(isfinite(span.end) for spans in endless.values() for span in spans) and not any(t.every for t in timings):
        return endless, duration
    return _Scheduler(duration, inf).place(ordered), duration


def _natural_duration(spans: list[Span], timings: list[Timing]) -> float:
    """The last end, unless a sound that runs to the end or counts back from it needs more."""
    last = max((span.end for span in spans if isfinite(span.end)), default=0.0)
    needs = [span.start for span in spans if isfinite(span.start) and not isfinite(span.end)]
    needs += [-timing.start.seconds for timing in timings if timing.start and timing.start.share]
    needs += [timing.every for timing in timings if timing.every and timing.end in (None, END)]
    if not needs:
        return last or DEFAULT_DURATION
    if max(needs) >= last:
        return max(DEFAULT_DURATION, max(needs) + SUSTAINED)
    return max(last, DEFAULT_DURATION) if any(timing.leaves_more for timing in timings) else last


class _Scheduler:
    """`duration` is where "the end" is. `limit` is what default lengths must fit into, which only a given duration sets."""

    def __init__(self, duration: float, limit: float, shares_evenly: bool = False) -> None:
        self._duration, self._limit, self._shares_evenly = duration, limit, shares_evenly
        self._spans: dict[Mention, list[Span]] = {}
        self._rooms: dict[Mention, _Room] = {}
        self._count = 0

    def place(self, ordered: list[Mention]) -> dict[Mention, list[Span]]:
        for mention in reversed(ordered):
            self._rooms[mention] = self._room_after(mention)
        for mention in ordered:
            if mention.anchor and mention.relation == "with" and mention.anchor not in self._spans and not mention.timings:
                continue
            if mention.is_placed:
                spans = self._spans.setdefault(mention, [])
                for index in range(len(mention.timings) or 1):
                    spans += self._occurrence(mention, index, spans[-1] if spans else None)
        return self._spans

    def _room_after(self, mention: Mention) -> _Room:
        follower = mention.follower
        if follower is None:
            return _Room(self._limit)
        timing = follower.timings[0] if follower.timings else Timing()
        if timing.start:
            return _Room(timing.start.within(self._duration))
        limit, reserved, sharers = self._rooms.get(follower, _Room(self._limit))
        reserved += (timing.delay or follower.gap or follower.pause) + (timing.length or 0)
        return _Room(timing.end.within(self._duration) if timing.end else limit, reserved, sharers + (timing.length is None))

    def _occurrence(self, mention: Mention, index: int, previous: Span | None) -> list[Span]:
        timing = mention.timings[index] if mention.timings else Timing()
        if timing.every is not None:
            return self._repeats(mention, timing, self._start(mention, timing, previous))
        self._count_in(mention, 1)
        beside = self._spans.get(mention.anchor) if mention.anchor and not previous else None
        if beside and mention.relation == "with" and not mention.timings:
            if beside[0].is_point and is_steady(mention.text):
                return [Span(0.0, self._duration)]
            return [Span(beside[0].start, beside[-1].end, beside[0].is_point)]
        if beside and mention.relation == "before":
            end = beside[0].start - (mention.gap or 0)
            if mention.gap and not timing.length:  # "2 s before" counts from start to start
                return [Span(end, end + min(BRIEF, mention.gap), True)]
            return [Span(max(end - (timing.length or (SUSTAINED if is_steady(mention.text) else BRIEF)), 0), end)]
        start = self._start(mention, timing, previous)
        if timing.end:
            end = timing.end.within(self._duration)
            if timing.start and timing.length and isfinite(end) and abs(end - start - timing.length) > 1e-6:
                raise CuelineError(f"{quoted(mention.text)} runs from {start:g} to {end:g} s, which is not {timing.length:g} s.")
            return [Span(start, end)]
        if timing.length is not None:
            return [Span(start, start + timing.length)]
        end = self._default_end(mention, timing, index, start)
        return [Span(start, end, bool(timing.is_point))]

    def _start(self, mention: Mention, timing: Timing, previous: Span | None) -> float:
        if timing.start:
            return timing.start.within(self._duration) + (timing.delay or 0)
        if timing.end and (timing.is_point or (timing.length and not timing.every)):  # "at the end", "for 2 s until 8 s"
            return max(timing.end.within(self._duration) - (timing.length or BRIEF), 0)
        gap = mention.gap if timing.delay is None else timing.delay
        if previous is None:
            beside = self._spans.get(mention.anchor) if mention.anchor else None
            if not beside:
                return gap or 0.0
            if mention.relation == "with":
                return beside[0].start + (gap or 0)
            previous = beside[-1]
        if gap is None:
            return previous.end + mention.pause
        return (previous.start if previous.is_point else previous.end) + gap

    def _default_end(self, mention: Mention, timing: Timing, index: int, start: float) -> float:
        if not isfinite(start):
            return inf
        if len(mention.timings) > 1 and (timing.is_point or timing.delay):
            near = [other.start for other in mention.timings[max(index - 1, 0) : index + 2] if other.start]
            gaps = [gap for moment in near if (gap := abs(moment.within(self._duration) - start))]
            length = min([BRIEF, *(gap / 2 for gap in gaps)])  # so that repeats are heard apart
            return min(start + length, self._limit) if start < self._limit else start + length
        limit, reserved, sharers = self._rooms[mention]
        share = (limit - start - reserved) / (sharers + 1)
        if share <= 0:
            share = self._limit - start if start < self._limit else BRIEF
        if self._shares_evenly:
            return start + share
        if not is_steady(mention.text) and (timing.is_point or not timing.start):
            return min(start + min(share, BRIEF), self._duration if start < self._duration else inf)
        if mention.follower is None:
            return self._duration if start < self._duration else start + BRIEF
        return start + (share if isfinite(share) else SUSTAINED)

    def _repeats(self, mention: Mention, timing: Timing, start: float) -> list[Span]:
        assert timing.every is not None
        if timing.every <= 0:
            raise CuelineError(f"{quoted(mention.text)} cannot repeat every 0 s.")
        end, length = (timing.end or END).within(self._duration), timing.length
        if length and length > timing.every and not timing.end:  # "every 2 s for 10 s"
            end, length = start + length, None
        if not isfinite(end) or end <= start:
            return [Span(start, end)]
        count = max(ceil(round((end - start) / timing.every, 6)), 1)
        self._count_in(mention, count)
        length = length or min(BRIEF, timing.every / 2)
        starts = (start + beat * timing.every for beat in range(count))
        spans = [Span(at, min(at + length, end), True) for at in starts]
        return [*spans, Span(end, end)] if self._duration == inf else spans  # the scene must reach the stated end

    def _count_in(self, mention: Mention, count: int) -> None:
        self._count += count
        if self._count > MOST_EVENTS:
            raise CuelineError(f"With {quoted(mention.text)} the scene passes its limit of {MOST_EVENTS:,} events.")
