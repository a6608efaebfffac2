"""An uploaded file is stored under a name of ours, and only spoken of by the user's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anyio import open_file
from fastapi import Request

from engine.errors import CuelineError


async def save_body(request: Request, path: Path) -> None:
    async with await open_file(path, "wb") as file:
        async for chunk in request.stream():
            await file.write(chunk)


@contextmanager
def called(name: str, path: Path) -> Iterator[None]:
    """Puts the user's name for a file into any error about it."""
    try:
        yield
    except CuelineError as error:
        raise CuelineError(str(error).replace(str(path), path.name).replace(path.name, name, 1)) from error
