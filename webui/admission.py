"""Who may join Gradio's queue, and whose job is worth starting."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from webui.guard import JOIN_QUEUE, QUEUE_STREAM, refuse
from webui.sealing import Job
from webui.visitors import TOO_MANY, has_too_many

TIME_TO_LISTEN = 15.0  # seconds from joining the queue to opening its stream

_IS_HEARD = "cueline.is_heard"  # in the scope of a request to join


class Admission:
    def __init__(self, app: ASGIApp, joined: Callable[[], Iterable[Scope]]) -> None:
        """`joined` gives the request of each job that waits or runs."""
        self.app, self._joined = app, joined
        self._joining = asyncio.Lock()  # or many at once would all be counted against the same number
        self._streams: Counter[str] = Counter()  # that are open, by session
        self._opened = threading.Condition()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == JOIN_QUEUE:
            await self._join(scope, receive, send)
        elif scope.get("path") == QUEUE_STREAM:
            await self._listen(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _join(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = time.monotonic() + TIME_TO_LISTEN

        def is_heard(session: str) -> bool:
            with self._opened:
                return self._opened.wait_for(lambda: session in self._streams, deadline - time.monotonic())

        async with self._joining:
            app = refuse(HTTPException(429, TOO_MANY)) if has_too_many(scope, self._joined()) else self.app
            await app({**scope, _IS_HEARD: is_heard}, receive, send)

    async def _listen(self, scope: Scope, receive: Receive, send: Send) -> None:
        stream = Counter([QueryParams(scope["query_string"]).get("session_hash", "")])
        with self._opened:
            self._streams += stream
            self._opened.notify_all()
        try:
            await self.app(scope, receive, send)
        finally:
            with self._opened:
                self._streams -= stream


def if_heard(job: Job) -> Job:
    """Gradio stops a job whose stream closes, but would run to its end one whose stream was never opened."""

    @wraps(job)
    def waiting(*inputs: Any) -> Iterator[dict[str, Any]]:
        caller = LocalContext.request.get()
        assert caller and caller.request
        if not caller.request.scope[_IS_HEARD](caller.session_hash):
            raise gr.Error("The job was dropped, since nobody was waiting for its result.", print_exception=False)
        yield from job(*inputs)

    return waiting
