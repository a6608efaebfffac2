"""Routes for what the user works against: a video, and a guide track."""

from __future__ import annotations

from io import BytesIO
from itertools import chain
from typing import Annotated, Any

import av
import numpy as np
from fastapi import APIRouter, Query, Request, Response

from engine.audio.read import open_media
from engine.delivery import Video, read_video
from engine.delivery.video import READABLE
from engine.errors import CuelineError
from webui.limits import LIMITS
from webui.models import Models
from webui.shelf import Shelf, Sound
from webui.sounds import describe
from webui.uploads import called, save_body
from webui.workers import Workers

STILL_WIDTH = 640  # pixels


def picture_routes(shelf: Shelf, models: Models, uploads: Workers, drawings: Workers) -> APIRouter:
    """Sound is decoded at the chosen model's rate, so that it plays in step with a take."""
    router = APIRouter()

    @router.post("/upload/guide")
    async def guide(request: Request, name: str, model: str | None = None) -> dict[str, Any]:
        with shelf.adding((models.loaded(model) or models.first).rate, channels=2) as sound:
            await save_body(request, sound.recording)
            with called(name, sound.recording):
                await uploads.run(request, _decode_guide, sound)
        return describe(sound)

    @router.post("/upload/video")
    async def video(request: Request, name: str, model: str | None = None) -> dict[str, Any]:
        with shelf.adding((models.loaded(model) or models.first).rate, channels=2) as sound:
            await save_body(request, sound.recording)
            with called(name, sound.recording):
                facts = await uploads.run(request, _decode_video, sound)
        return describe(sound) | {"video": {"fps": float(facts.frame_rate), "duration": facts.duration, "start": facts.start}}

    @router.get("/videos/{key}/frame")
    async def frame(request: Request, key: str, time: Annotated[float, Query(ge=0, le=24 * 3600)]) -> Response:
        """For a browser that cannot decode the video."""
        return Response(await drawings.run(request, _still, shelf.get(key), time), media_type="image/jpeg")

    return router


def _decode_video(sound: Sound) -> Video:
    facts = read_video(sound.recording)
    if facts.has_sound:
        _decode_guide(sound, facts.offset)
    return facts


def _decode_guide(sound: Sound, origin: float | None = None) -> None:
    """Up to the longest scene. `origin` is the time on the file's own clock that becomes zero."""
    name, resampler = sound.recording.name, av.AudioResampler("fltp", "stereo", sound.rate, frame_size=sound.rate)
    try:
        with open_media(sound.recording) as container:
            if not container.streams.audio:
                raise CuelineError(f"{name} has no sound in it.")
            frames = container.decode(audio=0)
            if (first := next(frames, None)) is None:
                raise CuelineError(f"{name} has no sound in it.")
            late = 0 if origin is None else round(min((first.time or 0) - origin, LIMITS.duration) * sound.rate)
            sound.append(np.broadcast_to(np.float32(0), (2, max(late, 0))))
            early = max(-late, 0)
            for part in (part for frame in chain([first], frames, [None]) for part in resampler.resample(frame)):
                sound.append(np.nan_to_num(part.to_ndarray()[:, early:]))
                early = max(early - part.samples, 0)
                if sound.length >= LIMITS.duration * sound.rate:
                    break
    except (av.FFmpegError, EOFError, ValueError) as error:
        raise CuelineError(f"The sound of {name} cannot be decoded: it is not audio, or is damaged.") from error


def _still(sound: Sound, time: float) -> bytes:
    try:
        with open_media(sound.recording, READABLE) as container:
            stream = container.streams.video[0]
            due = (stream.start_time or 0) + int(time / (stream.time_base or 1))
            container.seek(due, stream=stream)
            frames = container.decode(stream)
            showing = next(frames)
            for frame in frames:
                if frame.pts is None or frame.pts > due:
                    break
                showing = frame
    except (av.FFmpegError, EOFError, IndexError, StopIteration) as error:
        raise CuelineError("That frame of the video cannot be decoded.") from error
    width, picture = min(showing.width, STILL_WIDTH), BytesIO()
    showing.to_image(width=width, height=max(1, showing.height * width // showing.width)).save(picture, "jpeg")
    return picture.getvalue()
