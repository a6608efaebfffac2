"""A file that is made for one reply, and then removed."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from webui.shelf import Shelf


def download(shelf: Shelf, name: str, write: Callable[[Path], dict[str, str] | None]) -> FileResponse:
    """`write` makes the file, and may give headers for the reply. The browser chooses the name that the user sees."""
    scratch = shelf.scratch()
    path = Path(scratch.name, name)
    try:
        headers = write(path)
    except BaseException:
        scratch.cleanup()
        raise
    return FileResponse(path, headers=headers, filename=name, background=BackgroundTask(scratch.cleanup))
