"""One plan's questions: answered from what is kept where possible, and otherwise asked in small batches."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, TypeAdapter, create_model
from pydantic_core import to_json

from engine.errors import CuelineError
from engine.planning.llm.cache import ReplyCache
from engine.planning.llm.server import BadReply, NoReply, Server
from engine.planning.llm.tasks import Task

LONGEST_REQUEST = 2400  # characters of questions
MOST_REQUESTS = 40  # for one plan


class Conversation:
    """With no server, only `saved` replies are used. With `ask` off, the cache is too."""

    def __init__(self, server: Server | None, cache: ReplyCache, saved: Mapping[str, str], ask: bool = True) -> None:
        self.replies: dict[str, str] = {}  # all that this plan drew on
        self.notes: dict[str, None] = {}  # an ordered set
        self._server, self._cache, self._saved = server, cache, saved
        self._requests_left = MOST_REQUESTS
        self._may_ask = ask and server is not None

    def answers[Result](self, task: Task[Result], questions: Sequence[Any]) -> list[Result | None]:
        """None wherever the rules must step in."""
        keys = [_digest(task.name, question) for question in questions]
        unanswered = {key: question for key, question in zip(keys, questions, strict=True) if not self._recall(key)}
        for batch in _batches(unanswered, task.batch):
            self._ask(task, batch)
        return [self._accepted(task, question, key) for key, question in zip(keys, questions, strict=True)]

    def settle[Result](self, task: Task[Result], question: Any, answer: Result) -> None:
        """Caches an answer that needs no asking."""
        self._keep(_digest(task.name, question), to_json(answer).decode())

    def _recall(self, key: str) -> bool:
        reply = self._saved.get(key) or (self._server and self._cache.get(self._cache_key(key)))
        if reply:
            self.replies[key] = reply
        return bool(reply)

    def _cache_key(self, key: str) -> str:
        assert self._server
        return _digest(self._server.model, self._server.url, key)

    def _ask(self, task: Task[Any], batch: dict[str, Any]) -> None:
        if not self._may_ask or self._server is None:
            return
        if not self._requests_left:
            self.notes[f"One plan makes at most {MOST_REQUESTS} requests to the LLM, so the rest was planned by rule."] = None
            return
        self._requests_left -= 1
        numbered = {f"item{number}": question for number, question in enumerate(batch.values(), 1)}
        example = {"item1": task.example[0]}, {"item1": task.example[1]}
        try:
            reply = self._server.ask(task.instructions, example, numbered, _reply_shape(task.shape, len(batch)))
        except BadReply as fault:
            self.notes[f"The LLM {fault}, so rules were used to {task.does}."] = None
            return
        except NoReply as fault:
            self.notes[f"The LLM {fault}, so the scene was planned by rule."] = None
            self._may_ask = False  # each further try could cost another time-out
            return
        for key, (_, answer) in zip(batch, reply, strict=True):
            self.replies[key] = to_json(answer).decode()
            self._keep(key, self.replies[key])

    def _keep(self, key: str, reply: str) -> None:
        try:
            self._cache.put(self._cache_key(key), reply)
        except CuelineError:
            self.notes["The LLM's replies could not be cached, so the same scene will ask again."] = None

    def _accepted[Result](self, task: Task[Result], question: Any, key: str) -> Result | None:
        if key not in self.replies:
            return None
        try:
            return task.accept(question, _adapter(task.shape).validate_json(self.replies[key]))
        except ValueError:
            self.notes[f"The LLM gave a reply that failed its checks, so rules were used to {task.does}."] = None
            return None


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _batches(questions: dict[str, Any], most: int) -> Iterator[dict[str, Any]]:
    batch: dict[str, Any] = {}
    size = 0
    for key, question in questions.items():
        length = len(json.dumps(question, ensure_ascii=False))
        if batch and (len(batch) == most or size + length > LONGEST_REQUEST):
            yield batch
            batch, size = {}, 0
        batch[key] = question
        size += length
    if batch:
        yield batch


@lru_cache
def _reply_shape(answer: Any, count: int) -> type[BaseModel]:
    """One required field for each question, so that the schema itself rules out a skipped answer."""
    fields: dict[str, Any] = {f"item{number}": (answer, ...) for number in range(1, count + 1)}
    return create_model("Reply", **fields)


@lru_cache
def _adapter(answer: Any) -> TypeAdapter[Any]:
    return TypeAdapter(answer)
