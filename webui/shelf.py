"""The takes and references that visitors have made, kept on disk for a while."""

from __future__ import annotations

import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from engine.errors import CuelineError
from engine.take import Take
from webui.stored_sources import StoredSource, mapped, store

KEPT_FOR = 6 * 3600.0  # seconds since its last use
ROOM = 4 << 30  # bytes
MOST_SOUNDS = 2000  # each keeps its plan in memory
REMIXES_KEPT = 3  # of one take: the latest, and those that may still be playing


class Gone(CuelineError):
    """What was asked for is no longer on the shelf, or never was."""


@dataclass(eq=False)
class Sound:
    """Samples on disk, which can be read while more are being added."""

    folder: Path
    rate: int
    channels: int
    length: int = 0  # samples so far
    whole: bool = False
    facts: Take | None = None  # a take, less its audio and sources; a reference has none
    sources: Sequence[StoredSource] = ()
    needs: Sequence[Sound] = ()  # those whose files it points to
    remixes: list[str] = field(default_factory=list)  # their keys, oldest first
    usable: set[tuple[float, float | None]] = field(default_factory=set)  # parts of a reference that have passed their check
    size: int = 0  # bytes, once whole
    used: float = field(default_factory=time.monotonic)

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def audio(self) -> np.ndarray:
        """Shaped (channels, samples), and read from disk only where it is looked at."""
        return np.memmap(self.folder / "samples", "<f4", "r", shape=(self.length, self.channels)).T

    @property
    def recording(self) -> Path:
        """A reference, a guide or a video, as it was uploaded."""
        return self.folder / "recording"

    @property
    def take(self) -> Take:
        if self.facts is None:
            raise Gone("That is not a finished take.")
        return replace(self.facts, audio=self.audio, sources=mapped(self.sources))

    def append(self, audio: np.ndarray) -> None:
        with (self.folder / "samples").open("ab") as file:
            for start in range(0, audio.shape[1], 1 << 20):
                file.write(audio[:, start : start + (1 << 20)].T.astype("<f4").tobytes())
        self.length += audio.shape[1]

    def finish(self, take: Take, needs: Sequence[Sound] = (), sources: Sequence[StoredSource] | None = None) -> None:
        """`sources` says where the take's already are. Otherwise they are stored here."""
        self.sources = store(take.sources, self.folder / "sources") if sources is None else sources
        self.facts, self.needs = replace(take, audio=np.empty((self.channels, 0), np.float32), sources=()), needs

    def touch(self) -> None:
        """What it needs counts as used after it, and so is never dropped first."""
        self.used = time.monotonic()
        for needed in self.needs:
            needed.touch()


class Shelf:
    """A key cannot be guessed and is only ever looked up, so nothing that a visitor sends becomes a path."""

    def __init__(self, room: int = ROOM, kept_for: float = KEPT_FOR) -> None:
        self._root = TemporaryDirectory(prefix="cueline-", ignore_cleanup_errors=True)  # removed when the process ends
        self.room, self.kept_for = room, kept_for
        self._sounds: dict[str, Sound] = {}
        self._lock = threading.Lock()

    def scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(dir=self._root.name, ignore_cleanup_errors=True)

    @contextmanager
    def adding(self, rate: int, channels: int) -> Iterator[Sound]:
        """Yields an empty sound to fill, which stays only if the block ends well."""
        sound = Sound(Path(self._root.name, secrets.token_hex(16)), rate, channels)
        sound.folder.mkdir()
        with self._lock:
            self._make_room()
            self._sounds[sound.key] = sound
        try:
            yield sound
        except BaseException:
            with self._lock:
                self._drop(sound)
            raise
        sound.size = sum(file.stat().st_size for file in sound.folder.rglob("*") if file.is_file())
        sound.touch()
        sound.whole = True

    def get(self, key: str) -> Sound:
        sound = self._sounds.get(key)
        if sound is None:
            raise Gone("The server no longer has that audio.")
        sound.touch()
        return sound

    def note_remix(self, base: Sound, remix: Sound) -> None:
        """Every drag makes a remix, and any can be made again, so only a take's last few stay."""
        with self._lock:
            base.remixes.append(remix.key)
            while len(base.remixes) > REMIXES_KEPT:
                if old := self._sounds.get(base.remixes.pop(0)):
                    self._drop(old)

    def _make_room(self) -> None:
        """Drops what has gone unused for longest. A sound that is still being filled is left alone."""
        idle = sorted((sound for sound in self._sounds.values() if sound.whole), key=lambda sound: sound.used)
        size = sum(sound.size for sound in idle)
        for sound in idle:
            if size > self.room or len(self._sounds) >= MOST_SOUNDS or time.monotonic() - sound.used > self.kept_for:
                size -= sound.size
                self._drop(sound)

    def _drop(self, sound: Sound) -> None:
        del self._sounds[sound.key]
        shutil.rmtree(sound.folder, ignore_errors=True)
