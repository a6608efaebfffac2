"""Small videos and recordings, made on the spot."""

import io

import av
import numpy as np
from scipy.io import wavfile

GREY_STEP = 2  # a frame's grey level is this times its number


def recording(seconds=4, level=0.3):
    file = io.BytesIO()
    wavfile.write(file, 8000, (level * 32767 * np.sin(np.arange(round(seconds * 8000)) * 0.4)).astype(np.int16))
    return file.getvalue()


def video(container="webm", codec="libvpx", pixels="yuv420p", frames=120, fps=24, timecode=None, sound=None):
    """`sound` names the codec of a tone, if it has one."""
    file = io.BytesIO()
    with av.open(file, "w", container) as out:
        stream = out.add_stream(codec, fps, width=64, height=48, pix_fmt=pixels)
        if timecode:
            stream.metadata["timecode"] = timecode
        if sound:
            tone = out.add_stream(sound, 48_000, layout="mono")
            samples = (0.3 * np.sin(np.arange(int(48_000 * frames / fps)) * 0.1)).astype(np.float32)
            whole = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            whole.sample_rate, whole.pts = 48_000, 0
            out.mux([*tone.encode(whole), *tone.encode(None)])
        for number in range(frames):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), GREY_STEP * number, np.uint8), "rgb24")))
        out.mux(stream.encode(None))
    return file.getvalue()
