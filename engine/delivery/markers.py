"""The chunks of a WAV file that FFmpeg does not write: regions, and a sampler's loop."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from pathlib import Path

from engine.scene import Event


def add_markers(path: Path, events: Sequence[Event], rate: int, length: int, loop: bool) -> None:
    with path.open("r+b") as file:
        file.write(bytes(file.seek(0, 2) % 2))
        file.write((_regions(events, rate, length) if events else b"") + (_loop(rate, length) if loop else b""))
        size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", size))


def _regions(events: Sequence[Event], rate: int, length: int) -> bytes:
    points, details = [struct.pack("<I", len(events))], [b"adtl"]
    for number, event in enumerate(events, 1):
        start = min(round(event.start * rate), length - 1)
        samples = max(min(round(event.end * rate), length) - start, 1)
        name = " ".join(event.text.replace("\0", " ").split()).encode(errors="replace")
        points.append(struct.pack("<II4sIII", number, start, b"data", 0, 0, start))
        details.append(_chunk(b"ltxt", struct.pack("<II4s8x", number, samples, b"rgn ")))
        details.append(_chunk(b"labl", struct.pack("<I", number) + name + b"\0"))
    return _chunk(b"cue ", b"".join(points)) + _chunk(b"LIST", b"".join(details))


def _loop(rate: int, length: int) -> bytes:
    """One endless forward loop over the whole file, unpitched at middle C. Its end is the last sample played."""
    return _chunk(
        b"smpl", struct.pack("<9I", 0, 0, round(1e9 / rate), 60, 0, 0, 0, 1, 0) + struct.pack("<6I", 0, 0, 0, length - 1, 0, 0)
    )


def _chunk(kind: bytes, content: bytes) -> bytes:
    return kind + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)
