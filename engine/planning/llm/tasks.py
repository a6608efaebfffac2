"""What the model is asked, and what makes an answer acceptable. Only a story's answer holds times."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from typing import Any

from pydantic import BaseModel

from engine.planning.unplaced import Named
from engine.planning.words import asks_for_nothing, stems
from engine.scene import Event


@dataclass(frozen=True)
class Task[Result]:
    name: str
    does: str  # completes "Rules were used to …"
    instructions: str
    example: tuple[Any, Any]  # a question and its answer
    shape: Any  # the type of an answer
    accept: Callable[[Any, Any], Result]  # takes a question and its answer, and raises ValueError on a bad one
    batch: int = 1  # questions in one request


class TimedSound(BaseModel):
    sound: str
    start: float
    end: float


class NamedSound(BaseModel):
    sound: str
    continuous: bool


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _one_line(text: str, longest: int) -> str:
    text = " ".join(text.split())
    _require(0 < len(text) <= longest and text.isprintable())
    return text


def _found_in(words: frozenset[str], others: frozenset[str]) -> int:
    """How many of `words` are among `others`, give or take a typo."""
    return sum(word in others or bool(get_close_matches(word, others, 1, 0.75)) for word in words)


def _accept_story(question: dict[str, Any], answer: list[TimedSound]) -> list[Event]:
    events = [Event(text=_one_line(item.sound, 200), start=item.start, end=item.end) for item in answer]
    _require(0 < len(events) <= 40)
    _require(all(event.end <= question["seconds"] and event.end - event.start >= 0.05 for event in events))
    _require(not any(asks_for_nothing(event.text) for event in events))
    story = stems(question["story"])
    _require(2 * sum(bool(_found_in(stems(event.text), story)) for event in events) >= len(events))
    return list(dict.fromkeys(events))


def _accept_sounds(caption: str, answer: list[NamedSound]) -> list[Named]:
    named = [Named(_one_line(item.sound, 200), item.continuous) for item in answer]
    _require(0 < len(named) <= 20 and all(_found_in(stems(sound.text), stems(caption)) for sound in named))
    return named


def _accept_spelling(text: str, answer: str) -> str:
    mended = _one_line(answer, len(text) + 10)
    _require(re.findall(r"\d+", mended) == re.findall(r"\d+", text))
    old, new = text.lower().split(), mended.lower().rstrip(".").split()
    if len(old) == len(new):
        _require(all(SequenceMatcher(None, *words).ratio() >= 0.65 for words in zip(old, new, strict=True)))
    else:
        _require("".join(old) == "".join(new))  # only a space was missing or stray
    return text if old == new else mended


def _accept_caption(sounds: list[str], answer: str) -> str:
    caption = _one_line(answer, 2 * sum(map(len, sounds)) + 40)
    said, given = stems(caption), stems(" ".join(sounds))
    _require(all(2 * _found_in(stems(sound), said) >= len(stems(sound)) for sound in sounds))
    bare = sum(len(stems(sound)) == 1 for sound in sounds)  # each may gain a verb or a subject: "food is frying"
    _require(len(said) - _found_in(said, given) <= bare)
    return caption


STORY = Task(
    "story",
    "read the story",
    "List the sounds heard in the story, in a few plain words each, with start and end in seconds. "
    "Keep the story's order, stay within the given seconds, and add no sound of your own. Background sounds last throughout.",
    (
        {"story": "Hail rattled on the shed as Tom sawed a plank. Then his phone rang.", "seconds": 10},
        [
            {"sound": "hail rattling", "start": 0, "end": 10},
            {"sound": "sawing a plank", "start": 0, "end": 6},
            {"sound": "a phone ringing", "start": 6, "end": 9},
        ],
    ),
    list[TimedSound],
    _accept_story,
)
SOUNDS = Task(
    "sounds",
    "find the caption's sounds",
    "List the sounds that the description names, in its own words. Say whether each is continuous. Add no sound of your own.",
    (
        "a busy harbour where a gull cries",
        [{"sound": "a busy harbour", "continuous": True}, {"sound": "a gull cries", "continuous": False}],
    ),
    list[NamedSound],
    _accept_sounds,
)
SPELLING = Task(
    "spelling",
    "keep some texts as they were typed",
    "Correct the spelling of each text. Change nothing else, and repeat a correct text as it is.",
    ("a trian whistling", "a train whistling"),
    str,
    _accept_spelling,
    batch=8,
)
CAPTION = Task(
    "caption",
    "write some captions",
    "Each list holds sounds that are heard at the same time. Write one short, natural caption that names them all and no other.",
    (["Hail", "Phone ringing"], "hail is falling while a phone rings"),
    str,
    _accept_caption,
    batch=8,
)
