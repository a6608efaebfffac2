"""Replies kept on disk, one small file each, so that no question is paid for twice."""

from __future__ import annotations

import os
from pathlib import Path

from engine.files import replacing


class ReplyCache:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cueline" / "replies"

    def get(self, key: str) -> str | None:
        try:
            return (self._folder / f"{key}.json").read_text(encoding="utf-8", errors="replace")
        except OSError:
            return None

    def put(self, key: str, reply: str) -> None:
        with replacing(self._folder / f"{key}.json") as draft:
            draft.write_text(reply, encoding="utf-8")
