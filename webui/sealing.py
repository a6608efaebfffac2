"""Gradio reads any file or address that a job's structured input names. So each input passes through it sealed, as JSON text."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webui.guard import JOIN_QUEUE, refuse

DEEPEST = 16  # levels of lists and objects
LONGEST_SESSION = 100  # characters, of the name that a client gives its connection

Job = Callable[..., Iterator[dict[str, Any]]]


class SealInputs:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != JOIN_QUEUE:
            return await self.app(scope, receive, send)
        try:
            unread: list[Message] = [{"type": "http.request", "body": _sealed(await Request(scope, receive).body())}]
        except ClientDisconnect:
            return None
        except HTTPException as refusal:
            return await refuse(refusal)(scope, receive, send)

        async def receive_sealed() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, receive_sealed, send)


def unsealed(job: Job) -> Job:
    @wraps(job)
    def opening(*inputs: str) -> Iterator[dict[str, Any]]:
        yield from job(*map(json.loads, inputs))

    return opening


def _sealed(body: bytes) -> bytes:
    """Keeps only what a job needs. Gradio's other fields name files, events and components."""
    too_deep = HTTPException(400, f"A job's input may be nested at most {DEEPEST} levels deep.")
    try:
        message = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        message = None
    match message:
        case {"data": list(inputs), "fn_index": int(index), "session_hash": str(session)} if len(session) <= LONGEST_SESSION:
            if not _is_shallow(inputs):
                raise too_deep
            job = {"fn_index": index, "session_hash": session, "simple_format": message.get("simple_format") is True}
            return json.dumps(job | {"data": [json.dumps(value) for value in inputs]}).encode()
    raise HTTPException(400, "A job is a JSON object with data, fn_index and session_hash.")


def _is_shallow(values: list[Any]) -> bool:
    for _ in range(DEEPEST + 1):
        nested = (value.values() if isinstance(value, dict) else value for value in values if isinstance(value, dict | list))
        values = [inner for outer in nested for inner in outer]
    return not values
