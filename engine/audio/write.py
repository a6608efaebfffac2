"""Encoding a waveform, a block at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

import av
import numpy as np

from engine.errors import CuelineError
from engine.files import replacing

Depth = Literal[16, 24, "float"]

BLOCK = 1 << 16  # samples handled at a time, so that a long take is never copied whole
ENCODERS = {".wav": "pcm", ".flac": "flac", ".mp3": "libmp3lame", ".opus": "libopus"}
PCM = {16: "pcm_s16le", 24: "pcm_s24le", "float": "pcm_f32le"}
# For mono and for stereo. Below 256 kbit/s LAME turns the level down.
BIT_RATES = {"libmp3lame": (256_000, 256_000), "libopus": (128_000, 256_000), "aac": (160_000, 320_000)}
OPUS_RATE = 48_000


@dataclass(frozen=True)
class Encoding:
    encoder: str  # "pcm", or FFmpeg's name for it
    rate: int
    channels: int
    depth: Depth = 24

    @property
    def is_lossy(self) -> bool:
        return self.encoder in BIT_RATES

    def add_stream(self, container: av.container.OutputContainer) -> av.AudioStream:
        encoder = PCM[self.depth] if self.encoder == "pcm" else self.encoder
        stream = container.add_stream(encoder, OPUS_RATE if encoder == "libopus" else self.rate, layout=layout_of(self.channels))
        assert isinstance(stream, av.AudioStream)
        if self.is_lossy:
            stream.cctx.bit_rate = BIT_RATES[encoder][self.channels - 1]
        if encoder == "libmp3lame":
            stream.cctx.options = {"compression_level": "7"}  # at this bit rate, its slow search for savings is not needed
        elif encoder == "flac":
            stream.cctx.format = "s16" if self.depth == 16 else "s32"
        return stream

    def packets(self, stream: av.AudioStream, blocks: Iterable[np.ndarray], dither_seed: int = 0) -> Iterator[av.Packet]:
        generator, start = np.random.default_rng(dither_seed), 0
        for block in blocks:
            samples = block if self.is_lossy or self.depth == "float" else _quantised(block, self.depth, generator)
            yield from stream.encode(frame_of(samples, self.rate, start))
            start += block.shape[1]
        yield from stream.encode(None)


def encoder_for(path: Path) -> str:
    if path.suffix.lower() not in ENCODERS:
        raise CuelineError(f"Cannot tell a format from the name {path.name}. End it with one of {', '.join(ENCODERS)}.")
    return ENCODERS[path.suffix.lower()]


def write_audio(path: Path, audio: np.ndarray, rate: int) -> None:
    """Writes float32 samples shaped (channels, samples), at their own level."""
    encoding = Encoding(encoder_for(path), rate, len(audio))
    with replacing(path) as draft:
        encode(draft, blocks_of(audio), encoding, {})


def encode(path: Path, blocks: Iterable[np.ndarray], encoding: Encoding, tags: Mapping[str, str], dither_seed: int = 0) -> None:
    options = {"fflags": "+bitexact"}  # no random stream ids, so that one take gives one file
    if encoding.encoder == "pcm" and "time_reference" in tags:
        options["write_bext"] = "1"
    with path.open("wb") as file, av.open(file, "w", path.suffix[1:].lower(), container_options=options) as container:
        container.metadata.update(tags)
        for packet in encoding.packets(encoding.add_stream(container), blocks, dither_seed):
            container.mux(packet)


def blocks_of(audio: np.ndarray) -> Iterator[np.ndarray]:
    return (audio[:, start : start + BLOCK] for start in range(0, audio.shape[1], BLOCK))


def layout_of(channels: int) -> str:
    return "mono" if channels == 1 else "stereo"


def frame_of(samples: np.ndarray, rate: int, start: int) -> av.AudioFrame:
    format = {"int16": "s16p", "int32": "s32p", "float32": "fltp"}[samples.dtype.name]
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format, layout_of(len(samples)))
    frame.rate, frame.time_base, frame.pts = rate, Fraction(1, rate), start
    return frame


def _quantised(block: np.ndarray, depth: int, generator: np.random.Generator) -> np.ndarray:
    """Done here because FFmpeg truncates to 24 bits, and its dither would fill digital silence with noise."""
    full = 2 ** (depth - 1)
    steps = block * np.float32(full)
    if depth == 16:
        steps += (generator.random(block.shape, np.float32) - generator.random(block.shape, np.float32)) * (block != 0)
    steps = np.rint(steps, out=steps).clip(-full, full - 1, out=steps)
    return steps.astype(np.int16) if depth == 16 else steps.astype(np.int32) << 8
