"""Putting the routes together, and starting the server."""

from __future__ import annotations

import mimetypes
import os
import signal
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from engine import scene
from engine.audio.picture import LANE_COLOURS
from engine.errors import CuelineError
from engine.planning.llm import LlmPlanner
from engine.render import Engine
from engine.settings import Settings
from webui import rendering
from webui.draft import explain
from webui.guard import LARGEST_UPLOAD, Guard, only_text_jobs
from webui.models import Models, model_routes, show_model
from webui.planning import planning_routes
from webui.references import reference_routes
from webui.shelf import Gone, Shelf
from webui.sounds import sound_routes
from webui.timelines import EXPORTS, timeline_routes

STATIC = Path(__file__).parent / "static"
ASSETS = Path(__file__).parents[1] / "assets"
RENDERS_AT_ONCE = 2  # so that one long scene does not hold up everybody


def launch(model: str | None = None, host: str | None = None, port: int | None = None) -> None:
    """Serves the page until interrupted. `host` and `port` default to GRADIO_SERVER_NAME and _PORT, then to loopback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # an orderly exit removes the temporary files
    llm, models = LlmPlanner.from_environment(), Models(Engine(model))
    try:
        server, _ = start(models, llm, Shelf(), host, port)
    except OSError as error:
        raise CuelineError("Cannot listen at that address. Choose another port or host.") from error
    server.get_blocks().block_thread()


def start(
    models: Models, llm: LlmPlanner | None, shelf: Shelf, host: str | None = None, port: int | None = None
) -> tuple[gr.Server, str]:
    """Serves the page from another thread, and gives its address. `server.get_blocks().close()` stops it."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # gr.Server has no argument for this
    server = _build(models, llm, shelf)
    _, address, _ = server.launch(
        server_name=host, server_port=port, share=False, ssr_mode=False, run_history=False, prevent_thread_lock=True, quiet=True
    )
    print(f"Cueline is at {address} with the {models.first.name} model. {models.first.terms}", flush=True)
    return server, address


def _build(models: Models, llm: LlmPlanner | None, shelf: Shelf) -> gr.Server:
    server = gr.Server(title="Cueline", openapi_url=None, dependencies=[Depends(only_text_jobs)])
    server.add_middleware(Guard)
    for routes in (
        _setup_routes(models, llm),
        model_routes(models),
        planning_routes(models, llm),
        timeline_routes(shelf),
        reference_routes(shelf, models),
        sound_routes(shelf),
    ):
        server.include_router(routes, prefix="/api")

    @server.exception_handler(CuelineError)
    def refuse(_: Request, error: CuelineError) -> JSONResponse:
        return JSONResponse(explain(error), 404 if isinstance(error, Gone) else 400)

    @server.api(name="page_render", concurrency_limit=RENDERS_AT_ONCE, api_visibility="undocumented")
    def render(message: str) -> Iterator[dict[str, Any]]:
        yield from rendering.render(message, models, llm, shelf)

    @server.api_route("/", methods=["GET", "HEAD"])
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @server.get("/page/plotly.js")
    def plotly() -> FileResponse:
        return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser refuses as a module
    server.mount("/page/references", StaticFiles(directory=ASSETS / "references", check_dir=False))
    server.mount("/page", StaticFiles(directory=STATIC))
    return server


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
