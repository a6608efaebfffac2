"""The route that turns takes into the files that are handed over."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from engine.audio.picture import save_picture
from engine.delivery import Delivery, save_one_shots
from engine.errors import CuelineError
from engine.scene import MOST_EVENTS
from webui.downloads import download
from webui.limits import LIMITS
from webui.shelf import Shelf
from webui.uploads import called
from webui.workers import Workers

MOST_NOTES = 5  # they travel in a header


class Order(BaseModel):
    what: Literal["mix", "stems", "one-shots", "video", "spectrogram"]
    take: str
    format: Literal["wav", "flac", "mp3", "opus", "mp4", "mov", "mkv", "webm", "png"]
    delivery: dict[str, Any] = Field(default_factory=dict)
    shots: list[tuple[str, int | None]] = Field(default_factory=list, max_length=MOST_EVENTS)  # a take's key, an event's index
    video: str = ""
    video_name: str = "the video"


def delivery_routes(shelf: Shelf, workers: Workers) -> APIRouter:
    router = APIRouter()

    @router.post("/deliver")
    async def deliver(request: Request, order: Order) -> FileResponse:
        """Notes, such as that a loudness was out of reach, come in the header Cueline-Notes."""
        ending = "zip" if order.what in ("stems", "one-shots") else order.format

        def write(path: Path) -> dict[str, str]:
            return {"Cueline-Notes": json.dumps(_write(order, path, shelf)[:MOST_NOTES])}

        return await workers.run(request, download, shelf, f"cueline.{ending}", write)

    return router


def _write(order: Order, path: Path, shelf: Shelf) -> list[str]:
    take, delivery = shelf.get(order.take).take, dict(Delivery(**order.delivery))
    match order.what:
        case "mix":
            return take.save(path, **delivery)
        case "stems":
            return take.save_stems(path, format=order.format, **delivery)
        case "one-shots":
            takes = {key: shelf.get(key).take for key in dict(order.shots)}
            if len(set(order.shots)) < len(order.shots) or len(takes) > LIMITS.takes:
                raise CuelineError(f"One-shots come from up to {LIMITS.takes} takes, and each once.")
            return save_one_shots([(takes[key], index) for key, index in order.shots], path, format=order.format, **delivery)
        case "video":
            video = shelf.get(order.video).recording
            with called(order.video_name, video):
                return take.save_video(video, path, **delivery)
        case "spectrogram":
            save_picture(take, path.with_suffix(".png"))
            path.with_suffix(".png").replace(path)
            return []
