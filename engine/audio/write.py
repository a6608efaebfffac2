"""Encoding a waveform to a file."""

from __future__ import annotations

from pathlib import Path

import av
import numpy as np

from engine.errors import CuelineError
from engine.files import replacing

# File ending: (encoder, the only rate that it takes)
ENCODERS = {".wav": ("pcm_s24le", None), ".flac": ("flac", None), ".mp3": ("libmp3lame", None), ".opus": ("libopus", 48_000)}
BIT_RATE = 128_000  # for each channel of a lossy format
BLOCK = 1 << 18  # samples encoded at a time, so that a long take is never copied whole


def check_format(path: Path) -> None:
    if path.suffix.lower() not in ENCODERS:
        raise CuelineError(f"Cannot tell a format from the name {path.name}. End it with one of {', '.join(ENCODERS)}.")


def write_audio(path: Path, audio: np.ndarray, rate: int) -> None:
    """Writes float32 samples shaped (channels, samples), at their own level."""
    check_format(path)
    encoder, only_rate = ENCODERS[path.suffix.lower()]
    layout = "mono" if len(audio) == 1 else "stereo"
    with replacing(path) as draft, draft.open("wb") as file, av.open(file, "w", path.suffix[1:].lower()) as container:
        stream = container.add_stream(encoder, only_rate or rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = BIT_RATE * len(audio)
        for start in range(0, audio.shape[1], BLOCK):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio[:, start : start + BLOCK]), "fltp", layout)
            frame.rate, frame.pts = rate, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
