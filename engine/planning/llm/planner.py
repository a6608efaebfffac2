"""A plan whose words come from a language model. Windows, and every time that the user gave, still come from the rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from engine.plan import Plan
from engine.planning.llm.cache import ReplyCache
from engine.planning.llm.conversation import Conversation
from engine.planning.llm.server import Server
from engine.planning.llm.story import read_story
from engine.planning.llm.tasks import CAPTION, SOUNDS, SPELLING
from engine.planning.planner import make_plan
from engine.planning.text import gives_times, parse_scene
from engine.planning.unplaced import wanted_part
from engine.planning.windows import MOST_NAMED
from engine.scene import Scene, quoted

LONGEST_LABEL = 200  # characters; a longer text is prose, and is left as it is


class LlmPlanner:
    """Build one at start-up with `from_environment`, and share it between visitors: it keeps no state but its disk cache.

    Call `plan_text` for a description and `plan` before a render, and hand the `Plan` itself to the engine. After a drag
    call `plan(scene, ask=False)`, which is free. Show `Plan.notes`. No fault of the model or its server raises.
    """

    def __init__(self, server: Server, cache: ReplyCache | None = None) -> None:
        self._server, self._cache = server, cache or ReplyCache()

    @classmethod
    def from_environment(cls, model: str | None = None, url: str | None = None) -> LlmPlanner | None:
        """None unless `model` or CUELINE_LLM names a model. The arguments are the operator's, never a visitor's."""
        server = Server.from_environment(model, url)
        return cls(server) if server else None

    @property
    def model(self) -> str:
        """The only setting that is safe to show."""
        return self._server.model

    def plan_text(self, text: str, duration: float | None = None) -> Plan:
        """The plan's `scene` holds the events. A text that gives any time is read by rule, so that no time can change."""
        conversation = Conversation(self._server, self._cache, {})
        if gives_times(text):
            return _plan(_mended(parse_scene(text, duration), conversation), conversation)
        return _plan(read_story(text, duration, conversation), conversation)

    def plan(self, scene: Scene, ask: bool = True, saved: Mapping[str, str] | None = None) -> Plan:
        """With `ask` off, uses cached replies and rules alone. `saved` is an earlier plan's replies, which come first."""
        conversation = Conversation(self._server, self._cache, saved or {}, ask)
        return _plan(scene if saved else _mended(scene, conversation), conversation)


def replay(scene: Scene, replies: Mapping[str, str]) -> Plan:
    """The plan that had this scene and these replies, made again with no server."""
    return _plan(scene, Conversation(None, ReplyCache(), replies))


def _mended(scene: Scene, conversation: Conversation) -> Scene:
    texts = list(dict.fromkeys(event.text for event in scene.events if len(event.text) <= LONGEST_LABEL))
    answers = zip(texts, conversation.answers(SPELLING, texts), strict=True)
    mended = {text: answer for text, answer in answers if answer and answer != text}
    for text in mended.values():
        conversation.settle(SPELLING, text, text)
    conversation.notes |= dict.fromkeys(f"The LLM read {quoted(old)} as {quoted(new)}." for old, new in mended.items())
    events = tuple(
        event.model_copy(update={"text": mended[event.text]}) if event.text in mended else event for event in scene.events
    )
    return scene.model_copy(update={"events": events})


def _plan(scene: Scene, conversation: Conversation) -> Plan:
    caption, _ = wanted_part(scene.caption)
    plan = make_plan(scene, conversation.answers(SOUNDS, [caption])[0] if caption and scene.events else None)
    # A caption depends on which sounds meet and not on when, so it outlives a drag.
    groups = [
        tuple(sorted({sound.text for sound in window.sounds})) if len(window.sounds) < 100 else () for window in plan.windows
    ]
    asked = [group for group in dict.fromkeys(groups) if 1 < len(group) <= MOST_NAMED and max(map(len, group)) <= LONGEST_LABEL]
    captions = dict(zip(asked, conversation.answers(CAPTION, asked), strict=True))
    windows = tuple(
        replace(window, caption=captions.get(group) or window.caption) for window, group in zip(plan.windows, groups, strict=True)
    )
    return Plan(scene, windows, (*plan.notes, *conversation.notes), conversation.replies)
