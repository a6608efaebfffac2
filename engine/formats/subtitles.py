"""SRT and WebVTT."""

from __future__ import annotations

import html
import re
from itertools import pairwise

import webvtt
from webvtt.errors import MalformedCaptionError

from engine.errors import CuelineError
from engine.formats.timeline import Timeline, make_cue
from engine.scene import Scene, quoted

_TIMING = re.compile(r"(?<![^\r\n]) *+\d[\d:.,]*+[ \t]*+-->")
_STAMP = r"(?:\d{1,6}:)?[0-5]?\d:[0-5]?\d[.,]\d{1,3}"
_SOUND_TIMING = re.compile(rf"{_STAMP}\s*-->\s*{_STAMP}(?:\s|$)")
_CLOCK = re.compile(r"\d:\d\d")
_POSITION_TAG = re.compile(r"\{\\an?\d{1,2}\}")


def are_subtitles(text: str) -> bool:
    return _is_webvtt(text) or bool(_TIMING.search(text))


def _is_webvtt(text: str) -> bool:
    return text.lstrip()[:6].upper() == "WEBVTT"


def read_subtitles(text: str) -> Timeline:
    lines = [line.strip() for line in re.split(r"\r{0,2}\n|\r", text)]
    for number, line in enumerate(lines):
        # The library passes over a cue whose times it cannot read.
        if _TIMING.match(line) or ("-->" in line and _CLOCK.search(line)):
            if not _SOUND_TIMING.match(line):
                raise CuelineError(f"line {number + 1}: Cannot read the times in {quoted(line)}.")
            lines[number] = line.replace(",", ".")
        else:
            lines[number] = _POSITION_TAG.sub("", line).replace("-->", "--&gt;")
    if not _is_webvtt(text):  # SRT is WebVTT with numbered cues, which may hold blank lines
        lines = [line for line, ahead in pairwise([*filter(None, lines), ""]) if not (line.isdecimal() and "-->" in ahead)]
    try:
        captions = webvtt.from_string("\n".join(["WEBVTT", "", *lines])).captions
    except MalformedCaptionError as error:
        raise CuelineError(f"{error}.") from None
    cues = [
        make_cue(caption.text, caption.start_time.in_milliseconds() / 1000, caption.end_time.in_milliseconds() / 1000)
        for caption in captions
    ]
    return Timeline({"": cues})


def webvtt_cues(scene: Scene) -> str:
    blocks = ["WEBVTT"]
    for event in sorted(scene.events, key=lambda event: event.start):  # the format requires this order
        start = round(event.start * 1000)
        text = html.escape(" ".join(event.text.split()), quote=False).replace("{\\", "&#123;\\")
        blocks.append(f"{_stamp(start)} --> {_stamp(max(round(event.end * 1000), start + 1))}\n{text}")
    return "\n\n".join(blocks) + "\n"


def _stamp(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
