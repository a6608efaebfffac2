"""The zip that a project lives in: one JSON document, raw arrays and recordings. Nothing in it is trusted."""

from __future__ import annotations

import hashlib
import io
import math
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from pydantic_core import from_json

from engine.errors import CuelineError
from engine.files import replacing, safe_name, scratch_array, writing
from engine.scene import quoted

DOCUMENT = "project.json"
CHUNK = 1 << 20  # bytes, or values of an array
ENTRY = 400  # bytes of the zip's directory allowed for each member
DAMAGED = "It is damaged or cut short, or is not a Cueline project."


class Packer:
    """Stores each distinct array and recording once, however many takes share it."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members: dict[object, str] = {}

    def array(self, values: np.ndarray) -> str:
        digest, zeros = hashlib.sha256(repr((values.shape, values.dtype.name)).encode()), 0
        for chunk in _chunks(values):
            if not np.isfinite(chunk).all():
                raise CuelineError("A take is damaged: some of its values are not numbers.")
            digest.update(chunk.data)
            zeros += chunk.size - int(np.count_nonzero(chunk[::64])) * 64
        if (key := digest.digest()) not in self._members:
            self._members[key] = name = f"arrays/{len(self._members) + 1}"
            # Deflating is slow, and gains next to nothing on sound. It is worth it only for silence.
            with self._open(name, values.nbytes, deflate=zeros > values.size / 4) as member:
                for chunk in _chunks(values):
                    member.write(chunk.tobytes())
        return self._members[key]

    def recording(self, path: Path) -> str:
        if path not in self._members:
            try:
                file = path.open("rb")
            except OSError as error:
                raise CuelineError(f"Cannot put the reference {path.name} in the project: {error.strerror}.") from None
            with file:
                key = hashlib.file_digest(file, "sha256").digest(), path.name
                if key not in self._members:
                    self._members[key] = name = f"references/{len(self._members) + 1}/{_file_name(path.name)}"
                    with self._open(name, file.tell(), deflate=False) as member:
                        file.seek(0)
                        shutil.copyfileobj(file, member, CHUNK)
            self._members[path] = self._members[key]
        return self._members[path]

    def document(self, content: bytes) -> None:
        with self._open(DOCUMENT, len(content), deflate=True) as member:
            member.write(content)

    def _open(self, name: str, size: int, deflate: bool) -> IO[bytes]:
        entry = ZipInfo(name)  # undated, so that one project gives one file
        entry.file_size, entry.compress_type, entry.external_attr = size, ZIP_DEFLATED if deflate else ZIP_STORED, 0o644 << 16
        return self._archive.open(entry, "w")


class Unpacker:
    """Reads a member once, however often the document names it, so that the limit on size holds."""

    def __init__(self, archive: ZipFile, folder: Path) -> None:
        self._archive, self._folder = archive, folder
        self._arrays: dict[str, np.ndarray] = {}
        self._recordings: dict[str, Path] = {}

    def document(self, largest: int, deepest: int) -> object:
        if DOCUMENT not in self._archive.NameToInfo:
            raise CuelineError("This zip file is not a Cueline project.")
        if self._entry(DOCUMENT).file_size > largest:
            raise CuelineError(f"Its scenes and plans take more than the limit of {largest / 1e6:g} MB.")
        with self._archive.open(DOCUMENT) as member:
            content = member.read(largest)
        try:
            document = from_json(content, allow_inf_nan=False)
        except ValueError as error:
            raise CuelineError(f"Its {DOCUMENT} is not valid JSON: {error}.") from None
        if nests_deeper(document, deepest):
            raise CuelineError(f"Its {DOCUMENT} is nested more than {deepest} levels deep.")
        return document

    def array(self, name: str, shape: tuple[int, int], dtype: str) -> np.ndarray:
        stored = np.dtype(dtype).newbyteorder("<")
        if self._entry(name).file_size != math.prod(shape) * stored.itemsize:
            raise CuelineError(f"It is damaged: {quoted(name)} is not the size that it should be.")
        if name not in self._arrays:
            self._arrays[name] = scratch_array(shape, dtype)
            flat = self._arrays[name].reshape(-1)
            with self._archive.open(name) as member:
                for start in range(0, flat.size, CHUNK):
                    chunk, content = flat[start : start + CHUNK], member.read(CHUNK * stored.itemsize)
                    if len(content) != chunk.nbytes or not np.isfinite(values := np.frombuffer(content, stored)).all():
                        raise CuelineError(f"It is damaged: some values of {quoted(name)} are missing or are not numbers.")
                    chunk[:] = values
        if (self._arrays[name].shape, self._arrays[name].dtype) != (shape, dtype):
            raise CuelineError(f"It is damaged: {quoted(name)} is given two shapes.")
        return self._arrays[name]

    def recording(self, name: str) -> Path:
        """Unpacked to a folder named after its content, so that projects can share `folder` and never replace a file."""
        if name not in self._recordings:
            entry = self._entry(name)
            with writing(self._folder):
                self._folder.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(prefix=".", dir=self._folder) as drafts:
                    draft = Path(drafts, "recording")
                    with self._archive.open(entry) as member, draft.open("w+b") as file:
                        shutil.copyfileobj(member, file, CHUNK)
                        file.seek(0)
                        digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
                    path = self._folder / digest / _file_name(name.rpartition("/")[2])
                    path.parent.mkdir(exist_ok=True)
                    draft.replace(path)
            self._recordings[name] = path
        return self._recordings[name]

    def _entry(self, name: str) -> ZipInfo:
        entry = self._archive.NameToInfo.get(name)
        if entry is None:
            raise CuelineError(f"It names {quoted(name)}, which is not inside it.")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or entry.flag_bits & 1:  # others unpack without bound
            raise CuelineError("It is encrypted, or compressed in a way that Cueline does not read.")
        if entry.header_offset < 0:
            raise CuelineError(DAMAGED)
        return entry


@contextmanager
def packing(path: Path, largest: int, most_members: int) -> Iterator[Packer]:
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        yield Packer(archive)
        _check_size(archive, largest, most_members)  # never write what could not be opened


@contextmanager
def unpacking(path: Path, folder: Path, largest: int, most_members: int) -> Iterator[Unpacker]:
    try:
        with _ShortReads(io.FileIO(path)) as file:
            file.most_members = most_members
            with ZipFile(file) as archive:
                file.most_members = None
                _check_size(archive, largest, most_members)
                yield Unpacker(archive, folder)
    except (BadZipFile, EOFError, NotImplementedError, OverflowError, UnicodeDecodeError, struct.error, zlib.error):
        raise CuelineError(DAMAGED) from None
    except OSError as error:
        raise CuelineError(f"It cannot be read: {error.strerror}.") from None


def nests_deeper(content: object, deepest: int) -> bool:
    level = [content]
    for _ in range(deepest):
        inside = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [child for children in inside for child in children if isinstance(child, dict | list)]
    return bool(level)


class _ShortReads(io.BufferedReader):
    """ZipFile reads its directory in one go and makes an object of each entry, before they can be counted."""

    most_members: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        if self.most_members is not None and (size or 0) > self.most_members * ENTRY + CHUNK:
            raise _too_many(self.most_members)
        return super().read(size)


def _check_size(archive: ZipFile, largest: int, most_members: int) -> None:
    if len(archive.infolist()) > most_members:
        raise _too_many(most_members)
    if (size := sum(entry.file_size for entry in archive.infolist())) > largest:
        raise CuelineError(f"It unpacks to {size / 1e6:,.1f} MB, and the limit is {largest / 1e6:,g} MB. Keep fewer takes in it.")


def _too_many(most_members: int) -> CuelineError:
    return CuelineError(f"It holds more than the limit of {most_members:,} files.")


def _file_name(name: str) -> str:
    return safe_name(name) or "recording"


def _chunks(values: np.ndarray) -> Iterator[np.ndarray]:
    """Row after row, little-endian, with no copy of the whole."""
    stored = values.dtype.newbyteorder("<")
    for rows in [values.reshape(-1)] if values.flags.c_contiguous else values:
        for start in range(0, len(rows), CHUNK):
            yield np.ascontiguousarray(rows[start : start + CHUNK], stored)
