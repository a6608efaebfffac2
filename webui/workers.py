"""A bounded line for heavy work that needs no model, and so does not wait behind renders."""

from __future__ import annotations

from collections.abc import Callable

from anyio import CapacityLimiter, Semaphore, to_thread
from fastapi import HTTPException, Request

from webui.limits import LIMITS
from webui.visitors import TOO_MANY, has_too_many


class Workers:
    def __init__(self, at_once: int) -> None:
        self._at_once, self._turns = at_once, Semaphore(at_once)
        self._threads = CapacityLimiter(at_once)  # its own, so that the light routes never run short
        self._present: dict[int, Request] = {}  # waiting or being served

    async def run[*Arguments, Result](
        self, request: Request, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """The request's body must have been read."""
        if len(self._present) >= self._at_once + LIMITS.queue:
            raise HTTPException(503, "The server is busy. Try again in a moment.")
        if has_too_many(request.scope, (other.scope for other in self._present.values())):
            raise HTTPException(429, TOO_MANY)
        self._present[id(request)] = request
        try:
            async with self._turns:
                if await request.is_disconnected():
                    raise HTTPException(408, "The visitor left.")
                return await to_thread.run_sync(work, *arguments, limiter=self._threads)
        finally:
            del self._present[id(request)]
