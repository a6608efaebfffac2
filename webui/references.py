"""The route that takes in a reference recording."""

from __future__ import annotations

from typing import Any

import numpy as np
from fastapi import APIRouter, Request

from engine.audio.read import read_mono
from engine.scene import Reference
from engine.style.reference import LONGEST, SHORTEST, SILENT, check_reference
from webui.models import Models
from webui.shelf import Shelf, Sound
from webui.sounds import describe
from webui.uploads import called, save_body
from webui.workers import Workers

PREVIEW_PEAK = 0.5  # the model hears a reference at a standard level too


def reference_routes(shelf: Shelf, models: Models, workers: Workers) -> APIRouter:
    """Previews are at the chosen model's rate, so that their spectrograms share an axis with the result's."""
    router = APIRouter()

    @router.post("/upload/reference")
    async def upload(request: Request, name: str, model: str | None = None) -> dict[str, Any]:
        rate = (models.loaded(model) or models.first).rate
        with shelf.adding(rate, channels=1) as sound:
            await save_body(request, sound.recording)
            with called(name, sound.recording):
                await workers.run(request, decode_preview, sound)
        return describe(sound)

    return router


def decode_preview(sound: Sound) -> None:
    """Browsers play few of the formats that Cueline reads, so the preview is made here."""
    wave = read_mono(sound.recording, sound.rate, LONGEST)
    if len(wave) < SHORTEST * sound.rate or not SILENT < np.ptp(wave) / 2 < np.inf:
        check_reference(Reference(file=sound.recording))  # decodes it again, but says what is wrong
    sound.usable |= {(0, None), (0, len(wave) * 1000 // sound.rate / 1000)}  # all of it, and the same as the page rounds it
    sound.append(wave[None] * (PREVIEW_PEAK / np.abs(wave).max()))
