"""Putting the routes together, and starting the server."""

from __future__ import annotations

import gc
import mimetypes
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from gradio.utils import is_zero_gpu_space
from starlette.types import Scope

from engine.errors import CuelineError
from engine.planning.llm import LlmPlanner
from engine.planning.planner import make_plan
from engine.render import Engine
from engine.scene import Event, Scene
from webui import jobs, rendering
from webui.admission import Admission, if_heard
from webui.api import add_endpoints
from webui.api_files import file_routes
from webui.draft import explain
from webui.guard import Guard
from webui.limits import LIMITS
from webui.models import Models
from webui.routes import ASSETS, page_routes
from webui.sealing import SealInputs, unsealed
from webui.shelf import Gone, Shelf

STATIC = Path(__file__).parent / "static"
QUEUE_POLL = 0.02  # seconds; at Gradio's own 0.001 an idle server keeps a twentieth of a core busy
REMEMBERED_CALLERS = 16  # Gradio keeps each one's last input and output, for which Cueline has no use


def launch(model: str | None = None, host: str | None = None, port: int | None = None) -> None:
    """Serves the page until interrupted. `host` and `port` default to GRADIO_SERVER_NAME and _PORT, then to loopback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # an orderly exit removes the temporary files
    llm, models = LlmPlanner.from_environment(), _load(model or os.environ.get("CUELINE_MODEL"))
    try:
        server, _ = start(models, llm, Shelf(LIMITS.disk), host, port)
    except OSError as error:
        raise CuelineError("Cannot listen at that address. Choose another port or host.") from error
    with suppress(KeyboardInterrupt):
        _warm_up(models.first)
        # What is loaded now stays, so the collector can pass it over, and can run often without a visitor feeling it.
        gc.freeze()
        gc.set_threshold(1000)
        server.get_blocks().block_thread()


def start(
    models: Models, llm: LlmPlanner | None, shelf: Shelf, host: str | None = None, port: int | None = None
) -> tuple[gr.Server, str]:
    """Serves the page from another thread, and gives its address. `server.get_blocks().close()` stops it."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # gr.Server has no argument for these
    os.environ["GRADIO_ANALYTICS_CACHE_FREQUENCY"] = str(sys.maxsize)  # or pandas sums up all past jobs around each new one
    server = _build(models, llm, shelf)
    _, address, _ = server.launch(
        server_name=host,
        server_port=port,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
        state_session_capacity=REMEMBERED_CALLERS,
        prevent_thread_lock=True,
        quiet=True,
    )
    queue = server.get_blocks()._queue
    queue.max_size = LIMITS.queue  # it would be 1 on ZeroGPU, and elsewhere endless
    queue.sleep_when_free = queue.progress_update_sleep_when_free = QUEUE_POLL
    print(f"Cueline is at {address} with the {models.first.name} model. {models.first.terms}", flush=True)
    return server, address


def _load(model: str | None) -> Models:
    if not is_zero_gpu_space():
        return Models(Engine(model))
    from webui.zerogpu import zerogpu_models  # `spaces` is not installed everywhere

    return zerogpu_models(model)


def _warm_up(engine: Engine) -> None:
    """Telling whether a sound is known encodes the wordings near it, for which each new sound's plan would wait."""
    if engine.sounds:
        engine.notes_on(make_plan(Scene(events=[Event(text=sound, start=0, end=1) for sound in engine.sounds])))


def _build(models: Models, llm: LlmPlanner | None, shelf: Shelf) -> gr.Server:
    server = gr.Server(title="Cueline", openapi_url=None)

    def joined() -> Iterator[Scope]:
        return (job.request.scope for job in server.get_blocks()._queue.event_ids_to_events.values() if job.alive)

    server.add_middleware(Admission, joined=joined)
    server.add_middleware(SealInputs)
    server.add_middleware(Guard)  # the last added is the first to see a request
    for routes in (*page_routes(models, llm, shelf), file_routes(shelf)):
        server.include_router(routes, prefix="/api")

    @server.exception_handler(CuelineError)
    def refuse(_: Request, error: CuelineError) -> JSONResponse:
        return JSONResponse(explain(error), 404 if isinstance(error, Gone) else 400)

    @server.api(name="page_render", concurrency_limit=jobs.AT_ONCE, concurrency_id=jobs.QUEUE, api_visibility="undocumented")
    @if_heard
    @unsealed
    def render(message: str) -> Iterator[dict[str, Any]]:
        yield from rendering.render(message, models, llm, shelf)

    add_endpoints(server, models, shelf)

    @server.api_route("/", methods=["GET", "HEAD"])
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @server.get("/page/plotly.js")
    def plotly() -> FileResponse:
        return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"), headers={"Cache-Control": "max-age=86400"})

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser refuses as a module
    server.mount("/page/references", StaticFiles(directory=ASSETS / "references", check_dir=False))
    server.mount("/page", StaticFiles(directory=STATIC))
    return server
