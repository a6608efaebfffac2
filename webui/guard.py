"""What the server refuses before any route sees it."""

from __future__ import annotations

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webui.limits import LIMITS, MB

LARGEST_MESSAGE = 16 * MB  # of anything but a file
UPLOADS = "/api/upload/"
JOIN_QUEUE, QUEUE_STREAM = "/gradio_api/queue/join", "/gradio_api/queue/data"

# Gradio brings many more routes, among them one that fetches any public address and one that stores any file.
OPEN_PATHS = ("/", "/config", JOIN_QUEUE, QUEUE_STREAM, *(f"/gradio_api/{name}" for name in ("cancel", "info", "startup-events")))
OPEN_FOLDERS = ("/api/", "/page/")

# Gradio's clients send and fetch files at these addresses. Routes of ours answer them, and know files only by key.
DIVERTED = {"/gradio_api/upload": f"{UPLOADS}files", "/gradio_api/file=": "/api/files/"}

# Plotly writes its own style sheets, and draws a heat map through a data address. Framing is allowed, as a Space needs.
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; style-src 'self' 'unsafe-inline'; base-uri 'none'"
)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, headers = _diverted(scope["path"]), Headers(scope=scope)
        limit = LIMITS.upload if path.startswith(UPLOADS) else LARGEST_MESSAGE
        too_large = HTTPException(413, f"That is larger than the limit of {limit // MB} MB.")
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                outgoing = MutableHeaders(scope=message)
                outgoing["Content-Security-Policy"] = CONTENT_POLICY
                outgoing["X-Content-Type-Options"] = "nosniff"
                outgoing.setdefault("Cache-Control", "no-cache")
            await send(message)

        if path not in OPEN_PATHS and not path.startswith(OPEN_FOLDERS):
            refusal = HTTPException(404)
        elif scope["method"] == "POST" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            refusal = HTTPException(403, "Another site may not use this server.")
        elif int(headers.get("content-length", 0)) > limit:
            refusal = too_large
        else:
            return await self.app({**scope, "path": path}, receive_within_limit, send_with_policy)
        return await refuse(refusal)(scope, receive, send)


def refuse(refusal: HTTPException) -> JSONResponse:
    return JSONResponse({"detail": refusal.detail}, refusal.status_code)


def _diverted(path: str) -> str:
    return next((ours + path.removeprefix(theirs) for theirs, ours in DIVERTED.items() if path.startswith(theirs)), path)
