"""A set of files, delivered to a folder or a zip once all of them are whole."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from engine.files import check_writable, replacing, safe_name, writing

LONGEST_NAME = 80  # bytes


class Bundle:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, Path] = {}

    def __iter__(self) -> Iterator[Path]:
        return iter(self._files.values())

    def new(self, text: str, ending: str, numbered: bool = False) -> Path:
        """Where to write a file named after a user's text. Names differ even where case and accents' spelling are ignored."""
        stem = safe_name(text, LONGEST_NAME).lstrip(".- ") or "sound"
        names = (f"{stem} {number:02}{ending}" if numbered or number > 1 else stem + ending for number in count(1))
        name = next(name for name in names if _folded(name) not in self._files)
        self._files[_folded(name)] = self._folder / safe_name(name)
        return self._files[_folded(name)]


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def check_destination(path: Path) -> None:
    check_writable(path, as_folder=not is_zip(path))


@contextmanager
def bundling(path: Path) -> Iterator[Bundle]:
    """In a folder, files of the same names are replaced and others are left."""
    check_destination(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path if path.is_dir() else path.parent) as drafts:
            yield (bundle := Bundle(Path(drafts)))
            if is_zip(path):
                with replacing(path) as draft, ZipFile(draft, "w", compresslevel=1) as archive:
                    for file in bundle:
                        archive.write(file, file.name, ZIP_DEFLATED if _is_mostly_silent(file) else ZIP_STORED)
                        file.unlink()
            else:
                path.mkdir(exist_ok=True)
                for file in bundle:
                    file.replace(path / file.name)


def _is_mostly_silent(file: Path) -> bool:
    """Deflating takes longer than all the rest of an export, and gains little on anything but silence."""
    size = file.stat().st_size
    places, silent = range(0, size, size // 100 + 1), 0
    with file.open("rb") as opened:
        for place in places:
            opened.seek(place)
            silent += not any(opened.read(16))
    return silent > len(places) / 2


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
