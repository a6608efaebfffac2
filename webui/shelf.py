"""The takes and references that visitors have made, kept on disk for a while."""

from __future__ import annotations

import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from engine.errors import CuelineError
from engine.take import Take

KEPT_FOR = 6 * 3600.0  # seconds since its last use
ROOM = 4 << 30  # bytes


class Gone(CuelineError):
    """What was asked for is no longer on the shelf, or never was."""


@dataclass
class Sound:
    """Samples on disk, which can be read while more are being added."""

    folder: Path
    rate: int
    channels: int
    length: int = 0  # samples so far
    whole: bool = False
    facts: Take | None = None  # a take, less its audio; a reference has none
    used: float = field(default_factory=time.monotonic)

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.iterdir())

    @property
    def audio(self) -> np.ndarray:
        """Shaped (channels, samples), and read from disk only where it is looked at."""
        return np.memmap(self.folder / "samples", "<f4", "r", shape=(self.length, self.channels)).T

    @property
    def recording(self) -> Path:
        """A reference as it was uploaded."""
        return self.folder / "recording"

    @property
    def take(self) -> Take:
        if self.facts is None:
            raise Gone("That is not a finished take.")
        return replace(self.facts, audio=self.audio)

    def append(self, audio: np.ndarray) -> None:
        with (self.folder / "samples").open("ab") as file:
            for start in range(0, audio.shape[1], 1 << 20):
                file.write(audio[:, start : start + (1 << 20)].T.astype("<f4").tobytes())
        self.length += audio.shape[1]

    def finish(self, take: Take) -> None:
        self.facts = replace(take, audio=np.empty((self.channels, 0), np.float32))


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
        sound.whole, sound.used = True, time.monotonic()

    def get(self, key: str) -> Sound:
        sound = self._sounds.get(key)
        if sound is None:
            raise Gone("The server no longer has that audio.")
        sound.used = time.monotonic()
        return sound

    def _make_room(self) -> None:
        """Drops what has gone unused for longest. A sound that is still being filled is left alone."""
        idle = sorted((sound for sound in self._sounds.values() if sound.whole), key=lambda sound: sound.used)
        size = sum(sound.size for sound in idle)
        for sound in idle:
            if size > self.room or time.monotonic() - sound.used > self.kept_for:
                size -= sound.size
                self._drop(sound)

    def _drop(self, sound: Sound) -> None:
        del self._sounds[sound.key]
        shutil.rmtree(sound.folder, ignore_errors=True)
