"""Writing a file without ever damaging the one it replaces, naming one safely, and keeping long audio on disk."""

from __future__ import annotations

import math
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from pathvalidate import sanitize_filename

from engine.errors import CuelineError

if TYPE_CHECKING:
    import numpy as np

MOST_IN_MEMORY = 1 << 24  # values in a scratch array


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CuelineError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` only if the block ends well."""
    check_writable(path)
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(path: Path, as_folder: bool = False) -> None:
    """Finds the usual reasons why a write would fail, so that they need not wait for the end of a long job."""
    with writing(path):
        if path.exists() and path.is_dir() != as_folder:
            raise CuelineError(f"Cannot write {path}: it is {'a file, not a folder' if as_folder else 'a folder'}.")
        folder = next(parent for parent in ((path / "_") if as_folder else path).absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise CuelineError(f"Cannot write {path}: {folder} is not a folder that can be written to.")


def safe_name(text: str, longest: int = 255) -> str:
    """A user's text as one file's name, valid on any system and at most `longest` bytes. It may come back empty."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    name = sanitize_filename(printable, "_", "universal", longest, "utf-8")
    return name if name.strip(". ") else ""


def scratch_array(shape: tuple[int, ...], dtype: str = "float32") -> np.ndarray:
    """Zeros. A large array is backed by a nameless file, which goes when the array does."""
    import numpy as np  # `cueline --help` comes this way

    if math.prod(shape) <= MOST_IN_MEMORY:
        return np.zeros(shape, dtype)
    with TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)
