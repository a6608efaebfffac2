"""What the server refuses before any route sees it."""

from __future__ import annotations

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webui.limits import LIMITS

LARGEST_UPLOAD = LIMITS.upload
LARGEST_MESSAGE = 16 << 20  # bytes, of anything else
UPLOADS = "/api/upload/"
JOIN_QUEUE = "/gradio_api/queue/join"

# Gradio brings many more routes, among them one that fetches any public address and one that stores any file.
OPEN_PATHS = ("/", "/config", "/gradio_api/startup-events", JOIN_QUEUE, "/gradio_api/queue/data")
OPEN_FOLDERS = ("/api/", "/page/")

# Plotly writes its own style sheets, and draws a heat map through a data address.
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; style-src 'self' 'unsafe-inline'; base-uri 'none'"
)


async def only_text_jobs(request: Request) -> None:
    """Gradio fetches any file or address that a job's structured input names, so a job's input must be plain text."""
    if request.scope["path"] == JOIN_QUEUE:
        match await request.json() if await request.body() else None:
            case {"data": [str()], **others} if others.keys() <= {"fn_index", "session_hash", "simple_format"}:
                return
        raise HTTPException(400, "A job's input is one string.")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, headers = scope["path"], Headers(scope=scope)
        limit = LIMITS.upload if path.startswith(UPLOADS) else LARGEST_MESSAGE
        too_large = HTTPException(413, f"That is larger than the limit of {limit >> 20} MB.")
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
            return await self.app(scope, receive_within_limit, send_with_policy)
        return await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, send)
