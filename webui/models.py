"""The models that visitors choose among, and the route that loads one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter
from pydantic import BaseModel

from engine.errors import CuelineError
from engine.models.hub import STABLE_AUDIO
from engine.render import Engine

Loaders = Mapping[str, Callable[[], Engine]]

OFFERED: Loaders = {name: partial(Engine, name) for name in ("starter", STABLE_AUDIO)}
MOST_WAITING = 32  # threads


class Models:
    """A visitor's choice is only ever looked up among `names`, so it never becomes a path or a download of their own."""

    def __init__(self, first: Engine, others: Loaders = OFFERED) -> None:
        """`first` serves whoever has not chosen."""
        self.first = first
        self.names = list(dict.fromkeys([first.name, *others]))
        self._loaders = others
        self._engines = {first.name: first}
        self._locks = {name: threading.Lock() for name in self.names}

    def loaded(self, name: str | None) -> Engine | None:
        """Never waits."""
        return self.first if name is None else self._engines.get(name)

    def get(self, name: str | None) -> Engine:
        """Loads a model once for everybody. A failure is not remembered, since its cause can be put right."""
        if name is None:
            return self.first
        if name not in self.names:
            raise CuelineError("This server does not offer that model. Choose another.")
        with self._locks[name]:
            if name not in self._engines:
                try:
                    self._engines[name] = self._loaders[name]()
                except (MemoryError, torch.OutOfMemoryError) as error:
                    raise CuelineError(f"Memory ran out while loading {name}. Close other programs, and try again.") from error
        return self._engines[name]


class Choice(BaseModel):
    model: str


def show_model(name: str, engine: Engine) -> dict[str, Any]:
    return {"name": name, "terms": engine.terms, "rate": engine.rate, "sounds": sorted(engine.sounds)}


def model_routes(models: Models) -> APIRouter:
    router = APIRouter()
    waiting = CapacityLimiter(MOST_WAITING)  # a download takes minutes, and must not use up the other routes' threads

    @router.post("/model")
    async def load(choice: Choice) -> dict[str, Any]:
        """The server keeps nobody's choice: the browser names it in each request."""
        return show_model(choice.model, await to_thread.run_sync(models.get, choice.model, limiter=waiting))

    return router
