"""Routes that play and draw what is on the shelf."""

from __future__ import annotations

from base64 import b64encode
from io import BytesIO
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from matplotlib.image import imsave

from engine.audio.picture import COLOUR_MAP
from engine.audio.spectrogram import LOUDEST, QUIETEST, landmarks, peaks, spectrogram
from engine.errors import CuelineError
from engine.take import Take
from webui.plot import spectrogram_plot
from webui.shelf import Shelf, Sound
from webui.workers import Workers

MOST_SAMPLES = 1 << 20  # in one reply

Sample = Annotated[int, Query(ge=0)]
Columns = Annotated[int, Query(ge=1, le=1024)]


def describe(sound: Sound) -> dict[str, Any]:
    """What the browser needs to play and draw a sound."""
    return {
        "key": sound.key,
        "rate": sound.rate,
        "channels": sound.channels,
        "ready": sound.length,
        "landmarks": landmarks(sound.rate),
    }


def describe_take(sound: Sound, take: Take) -> dict[str, Any]:
    return describe(sound) | {"length": take.audio.shape[1], "seed": str(take.seed)}


def sound_routes(shelf: Shelf, workers: Workers) -> APIRouter:
    router = APIRouter(prefix="/sounds/{key}")

    def holding(key: str, start: int, end: int) -> Sound:
        sound = shelf.get(key)
        if not start < end <= sound.length:
            raise CuelineError("That stretch is outside the audio.")
        return sound

    @router.get("")
    def facts(key: str) -> dict[str, Any]:
        return describe(shelf.get(key))

    @router.get("/samples")
    def samples(key: str, start: Sample, end: Sample) -> Response:
        """Little-endian float32, one channel after another."""
        if end - start > MOST_SAMPLES:
            raise CuelineError(f"Ask for at most {MOST_SAMPLES} samples at a time.")
        return Response(holding(key, start, end).audio[:, start:end].tobytes(), media_type="application/octet-stream")

    @router.get("/peaks")
    def waveform(key: str, start: Sample, end: Sample, columns: Columns) -> dict[str, Any]:
        return {"peaks": np.round(peaks(holding(key, start, end).audio, columns, start, end).astype(float), 3).tolist()}

    @router.get("/tile")
    def tile(key: str, start: Sample, end: Sample, columns: Columns) -> dict[str, Any]:
        """The waveform and the spectrogram of a stretch."""
        sound = holding(key, start, end)
        levels = spectrogram(sound.audio, sound.rate, columns, start, end)
        picture = BytesIO()
        imsave(picture, levels, QUIETEST, LOUDEST, COLOUR_MAP, "png", "lower", pil_kwargs={"compress_level": 1})
        return waveform(key, start, end, columns) | {"picture": f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"}

    @router.get("/plot")
    async def plot(request: Request, key: str, start: Sample, end: Sample) -> dict[str, Any]:
        return await workers.run(request, spectrogram_plot, holding(key, start, end).take, start, end)

    @router.get("/recording")
    def recording(key: str) -> FileResponse:
        """For the browser to keep a reference that came in a project."""
        if not (file := shelf.get(key).recording).is_file():
            raise CuelineError("That is not a recording.")
        return FileResponse(file, media_type="application/octet-stream")

    return router
