"""Decoding any audio or video file."""

from __future__ import annotations

import gc
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from engine.errors import CuelineError

LONGEST_OGG_PAGE = 65_307  # bytes
UNKNOWN_RIFF_SIZE = 0x7FFF_0000  # recorders that cannot seek back write this or more

# PyAV leaves its filters to the garbage collector. A forked worker lacks their threads, and would hang on freeing them.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=gc.freeze)


@contextmanager
def open_media(path: Path, formats: str | None = None) -> Iterator[av.container.InputContainer]:
    """`formats` lists the only ones of FFmpeg's that may be used."""
    # With no protocol allowed, a playlist cannot open other files or addresses.
    options = {"protocol_whitelist": "none"} | ({"format_whitelist": formats} if formats else {})
    try:
        file = path.open("rb")
    except OSError as error:
        raise CuelineError(f"Cannot read {path.name}: {error.strerror}.") from error
    with file:
        if not file.peek(1):
            raise EOFError
        with av.open(file, "r", container_options=options) as container:
            yield container


def read_mono(path: Path, rate: int, longest: float = math.inf) -> np.ndarray:
    """The file's sound as float32 samples at `rate`. One that runs past `longest` seconds is refused."""
    resampler = av.AudioResampler("flt", "mono", rate)
    parts, samples = [np.zeros(0, np.float32)], 0
    try:
        if not (size := path.stat().st_size):
            raise CuelineError(f"{path.name} is not audio: the file is empty.")
        with open_media(path) as container:
            if not container.streams.audio:
                raise CuelineError(f"{path.name} has no sound in it.")
            promised = _promised_seconds(container, size)
            for frame in container.decode(audio=0):
                for part in resampler.resample(frame):
                    parts.append(part.to_ndarray()[0])
                    samples += part.samples
                if samples > (longest + 1) * rate:
                    raise CuelineError(f"{path.name} is longer than {longest / 60:g} minutes. Cut it down to the sound.")
    except (av.FFmpegError, EOFError) as error:
        cause = "is truncated or damaged" if samples else "is not audio, or is truncated"
        raise CuelineError(f"{path.name} {cause}: it cannot be decoded.") from error
    except OSError as error:
        raise CuelineError(f"Cannot read {path.name}: {error.strerror}.") from error
    if samples / rate < 0.9 * promised - 0.1 or _stops_short(path, size):
        raise CuelineError(f"{path.name} is truncated: it breaks off after {samples / rate:.1f} s. Copy or export it again.")
    return np.concatenate(parts + [part.to_ndarray()[0] for part in resampler.resample(None)])


def _promised_seconds(container: av.container.InputContainer, size: int) -> float:
    """The length in the file's header, or zero if it has none."""
    stream = container.streams.audio[0]
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    else:
        seconds = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    guessed_from_size = container.format.name in ("mp3", "aac") and seconds * (stream.cctx.bit_rate or 0) / 8 < 1.05 * size
    return 0 if guessed_from_size else seconds


def _stops_short(path: Path, size: int) -> bool:
    """FFmpeg reports a cut WAV or Ogg file as a whole one that is shorter, so their own end marks are checked."""
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(max(size - LONGEST_OGG_PAGE, 0))
        last_page = file.read().rpartition(b"OggS")[2]
    if head.startswith(b"RIFF"):
        return size + 64 < int.from_bytes(head[4:], "little") < UNKNOWN_RIFF_SIZE
    return head.startswith(b"OggS") and not (len(last_page) > 1 and last_page[1] & 4)
