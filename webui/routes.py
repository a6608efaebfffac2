"""Every route that the page calls."""

from __future__ import annotations

import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter

from engine.audio.picture import LANE_COLOURS
from engine.planning.llm import LlmPlanner
from engine.scene import LONGEST_TEXT
from engine.settings import Settings
from webui.deliveries import delivery_routes
from webui.limits import LIMITS
from webui.models import Models, model_routes, show_model
from webui.picture import picture_routes
from webui.planning import planning_routes
from webui.projects import project_routes
from webui.references import reference_routes
from webui.remixing import remix_routes
from webui.shelf import Shelf
from webui.sounds import sound_routes
from webui.timelines import EXPORTS, timeline_routes
from webui.workers import Workers

ASSETS = Path(__file__).parents[1] / "assets"


def page_routes(models: Models, llm: LlmPlanner | None, shelf: Shelf) -> list[APIRouter]:
    # Apart, so that a long export holds up neither an upload nor the remix that follows a drag.
    uploads, exports, drawings, remixes = Workers(2), Workers(2), Workers(2), Workers(4)
    return [
        _setup_routes(models, llm),
        model_routes(models),
        planning_routes(models, llm),
        timeline_routes(shelf, uploads),
        reference_routes(shelf, models, uploads),
        sound_routes(shelf, drawings),
        remix_routes(models, llm, shelf, remixes),
        picture_routes(shelf, models, uploads, drawings),
        delivery_routes(shelf, exports),
        project_routes(shelf, models, exports),
    ]


def _setup_routes(models: Models, llm: LlmPlanner | None) -> APIRouter:
    router = APIRouter()
    facts = {
        "model": show_model(models.first.name, models.first),
        "models": models.names,
        "llm": llm.model if llm else None,
        "examples": tomllib.loads((ASSETS / "examples" / "scenes.toml").read_text("utf-8"))["scene"],
        "references": sorted(file.name for file in (ASSETS / "references").glob("*.flac")),
        "settings": Settings.model_json_schema()["properties"],
        "colours": LANE_COLOURS,
        "formats": EXPORTS,
    }

    @router.get("/setup")
    def setup() -> dict[str, Any]:
        return facts | {"limits": asdict(LIMITS) | {"text": LONGEST_TEXT}}

    return router
