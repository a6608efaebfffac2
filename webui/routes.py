"""Every route that the page calls."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from fastapi import APIRouter

from engine import scene
from engine.audio.picture import LANE_COLOURS
from engine.planning.llm import LlmPlanner
from engine.settings import Settings
from webui.guard import LARGEST_UPLOAD
from webui.models import Models, model_routes, show_model
from webui.planning import planning_routes
from webui.references import reference_routes
from webui.shelf import Shelf
from webui.sounds import sound_routes
from webui.timelines import EXPORTS, timeline_routes

ASSETS = Path(__file__).parents[1] / "assets"


def page_routes(models: Models, llm: LlmPlanner | None, shelf: Shelf) -> list[APIRouter]:
    return [
        _setup_routes(models, llm),
        model_routes(models),
        planning_routes(models, llm),
        timeline_routes(shelf),
        reference_routes(shelf, models),
        sound_routes(shelf),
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
        "limits": {"duration": scene.LONGEST, "events": scene.MOST_EVENTS, "text": scene.LONGEST_TEXT, "upload": LARGEST_UPLOAD},
    }

    @router.get("/setup")
    def setup() -> dict[str, Any]:
        return facts

    return router
