"""The markers and regions of a WAV file. Its audio is never read."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from wavinfo.riff_parser import ListChunkDescriptor, parse_chunk
from wavinfo.wave_cues_reader import CueEntry

from engine.errors import CuelineError
from engine.formats.decoding import decode
from engine.formats.timeline import Timeline, make_cue

SIGNATURES = (b"RIFF", b"RF64", b"BW64")


def read_markers(file: BinaryIO) -> Timeline:
    # WavInfoReader itself is passed over: it fails on metadata that has no bearing here, such as an accent in `bext`.
    try:
        chunks = defaultdict(list)
        for kind, content in _chunks(file, parse_chunk(file)):
            chunks[kind].append(content)
        (rate,) = struct.unpack_from("<I", chunks[b"fmt "][0], 4)
        names = {struct.unpack_from("<I", label)[0]: decode(label[4:].partition(b"\0")[0]) for label in chunks[b"labl"]}
        lengths = dict(struct.unpack_from("<II", region) for region in chunks[b"ltxt"])
        points = [CueEntry(*fields) for table in chunks[b"cue "] for fields in struct.iter_unpack(CueEntry.Format, table[4:])]
        spans = [(p.name, p.sample_offset / rate, (p.sample_offset + lengths.get(p.name, 0)) / rate) for p in points]
    except (AssertionError, EOFError, LookupError, RecursionError, ZeroDivisionError, struct.error):
        raise CuelineError("This WAV file is damaged or cut short.") from None
    if not spans:
        raise CuelineError("This WAV file has no markers or regions.")
    return Timeline({"": [make_cue(names.get(name, ""), start, end) for name, start, end in spans]})


def _chunks(file: BinaryIO, parent: ListChunkDescriptor) -> Iterator[tuple[bytes, bytes]]:
    for chunk in parent.children:
        if isinstance(chunk, ListChunkDescriptor):
            yield from _chunks(file, chunk)
        elif chunk.ident in (b"fmt ", b"cue ", b"labl", b"ltxt"):
            yield chunk.ident, chunk.read_data(file)
