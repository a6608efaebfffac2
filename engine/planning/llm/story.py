"""Turning a story that gives no times into timed events, a few sentences at a time."""

from __future__ import annotations

import re
import textwrap

from engine.planning.llm.conversation import Conversation
from engine.planning.llm.tasks import SPELLING, STORY
from engine.planning.text import parse_scene, tidy
from engine.planning.unplaced import wanted_part
from engine.scene import DEFAULT_DURATION, LONGEST, Event, Scene, check_duration

LONGEST_PASSAGE = 600  # characters


def read_story(text: str, duration: float | None, conversation: Conversation) -> Scene:
    story, unwanted = wanted_part(tidy(text))
    passages = _passages(story)
    duration = min(DEFAULT_DURATION * max(len(passages), 1), LONGEST) if duration is None else duration
    check_duration(duration)
    length = duration / max(len(passages), 1)
    answers = conversation.answers(STORY, [{"story": passage, "seconds": round(length, 3)} for passage in passages])
    if len(passages) <= 1 and not any(answers):
        return parse_scene(text, duration)
    for text in {event.text for answer in answers for event in answer or ()}:
        conversation.settle(SPELLING, text, text)  # the model's own words need no mending when the scene comes back
    events = []
    for number, (passage, answer) in enumerate(zip(passages, answers, strict=True)):
        for event in answer or _by_rule(passage, length):
            start, end = (min(round(number * length + time, 6), duration) for time in (event.start, event.end))
            events.append(Event(text=event.text, start=start, end=end))
    return Scene(caption=", ".join(dict.fromkeys(unwanted)), events=events, duration=duration)


def _passages(story: str) -> list[str]:
    passages: list[str] = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n", story):
        for part in textwrap.wrap(sentence, LONGEST_PASSAGE):
            if passages and len(passages[-1]) + len(part) < LONGEST_PASSAGE:
                passages[-1] += f" {part}"
            else:
                passages.append(part)
    return passages


def _by_rule(passage: str, length: float) -> list[Event]:
    scene = parse_scene(passage, length)
    return [*scene.events, *([Event(text=scene.caption, start=0, end=length)] if scene.caption else [])]
