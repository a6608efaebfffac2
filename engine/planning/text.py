"""Reading a description into a scene, by rule."""

from __future__ import annotations

import re

from engine.errors import CuelineError
from engine.planning.clauses import gather
from engine.planning.order import relate
from engine.planning.phrases import find_phrases
from engine.planning.pieces import cut
from engine.planning.schedule import schedule
from engine.planning.words import split_off_negation
from engine.scene import LONGEST_TEXT, Event, Scene, check_duration, quoted

LONGEST_DESCRIPTION = 300_000  # characters

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)]) ")
_BRACKETED_PAIR = re.compile(r"(?<=[<\[(])(\d{1,9}),(?=\d{1,9}(?:[>\])]| ?s>))")  # <0,8> is a range, not 0.8
_LINE_END = re.compile(r"(?<![.,;:!?])\n")
_PLAIN_LETTERS = str.maketrans("İı’", "Ii'")  # the Turkish letters match "i" when case is ignored


def parse_scene(text: str, duration: float | None = None) -> Scene:
    """Sounds that the text times or orders become events, and its other words the caption."""
    if duration is not None:
        check_duration(duration)
    text = tidy(text)
    phrases = find_phrases(text.translate(_PLAIN_LETTERS))
    stated = [phrase for phrase in phrases if phrase.kind == "scene"]
    if stated:
        duration = stated[-1].timings[0].length if duration is None else duration
        letters = list(text)
        for phrase in stated:
            letters[phrase.begin : phrase.stop] = " " * (phrase.stop - phrase.begin)
        text, phrases = "".join(letters), [phrase for phrase in phrases if phrase.kind != "scene"]
    mentions = relate(gather(text, cut(text, phrases)))
    spans, duration = schedule(mentions, duration)
    if not spans:
        caption = tidy(text).strip(" ,.\n") if stated else text
        return Scene(caption=_within_limit(_LINE_END.sub(", ", caption).replace("\n", " ")), duration=duration)
    events, rest = [], []
    for mention in mentions:
        wanted, unwanted = split_off_negation(_within_limit(mention.text))
        if mention not in spans:
            rest.append(mention.text)
            continue
        if unwanted:
            rest.append(unwanted)
        if wanted:
            events += [Event(text=wanted, start=round(start, 6), end=_rounded(end, duration)) for start, end, _ in spans[mention]]
    return Scene(caption=_within_limit(", ".join(dict.fromkeys(rest))), events=events, duration=duration)


def gives_times(text: str) -> bool:
    return bool(find_phrases(tidy(text).translate(_PLAIN_LETTERS)))


def tidy(text: str) -> str:
    """Single spaces, and no bullets, blank lines or control characters."""
    if len(text) > LONGEST_DESCRIPTION:
        raise CuelineError(f"The description has {len(text):,} characters, and the limit is {LONGEST_DESCRIPTION:,}.")
    lines = (_BULLET.sub("", " ".join(_UNPRINTABLE.sub(" ", line).split())) for line in text.splitlines())
    return _BRACKETED_PAIR.sub(r"\1, ", "\n".join(filter(None, lines)))


def _rounded(end: float, duration: float) -> float:
    """To the microsecond, so that 0.1 + 0.2 opens no sliver of a window before 0.3."""
    return duration if abs(end - duration) < 1e-6 else round(end, 6)


def _within_limit(words: str) -> str:
    if len(words) > LONGEST_TEXT:
        raise CuelineError(f"The words from {quoted(words)} on run past {LONGEST_TEXT:,} characters with no time. Shorten them.")
    return words
