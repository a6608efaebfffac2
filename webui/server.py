"""Putting the routes together, and starting the server."""

from __future__ import annotations

import mimetypes
import os
import signal
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import Depends, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from engine.errors import CuelineError
from engine.planning.llm import LlmPlanner
from engine.render import Engine
from webui import rendering
from webui.draft import explain
from webui.guard import Guard, only_text_jobs
from webui.models import Models
from webui.routes import ASSETS, page_routes
from webui.shelf import Gone, Shelf

STATIC = Path(__file__).parent / "static"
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
    for routes in page_routes(models, llm, shelf):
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
