"""A Space on this machine: its variables, and a stand-in for the service that lends ZeroGPU's devices."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl, urlsplit

from bench.process import Running, server_process

HOST = "someone-cueline.hf.space"
VARIABLES = {"SYSTEM": "spaces", "SPACE_ID": "someone/cueline", "SPACE_HOST": HOST, "GRADIO_SSR_MODE": "true"}
TOKEN = "e30.e30.visitor"  # shaped as a JWT


class Scheduler(ThreadingHTTPServer):
    """Notes each request. It never says that a worker is idle, so every call gets a newly forked one."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests: list[tuple[str, dict[str, str]]] = []
        self.quota_is_spent = False

    def asked(self, path: str) -> list[dict[str, str]]:
        return [query for own, query in self.requests if own == path]


class _Handler(BaseHTTPRequestHandler):
    server: Scheduler

    def do_POST(self) -> None:
        address = urlsplit(self.path)
        self.server.requests.append((address.path, dict(parse_qsl(address.query))))
        refused = address.path == "/schedule" and self.server.quota_is_spent
        lent = {"idle": False, "nvidiaIndex": 0, "nvidiaUUID": "none", "allowToken": "allowed"}
        self.send_response(429 if refused else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"left": 3, "wait": 3600} if refused else lent).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def space(python: str | Path, root: Path, model: str = "starter", **variables: str) -> Iterator[Running]:
    with server_process([python, "-m", "scripts.space_app"], {**VARIABLES, "CUELINE_MODEL": model, **variables}, root) as running:
        yield running


@contextmanager
def zerogpu_space(python: str | Path, root: Path, model: str) -> Iterator[tuple[Running, Scheduler]]:
    with Scheduler() as scheduler, TemporaryDirectory() as folder:
        threading.Thread(target=scheduler.serve_forever, daemon=True).start()
        variables = {
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}",
            "ZEROGPU_OFFLOAD_DIR": f"{folder}/tensors",
            "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": f"{folder}/*",  # by default it deletes weights from the user's cache
        }
        try:
            with space(python, root, model, **variables) as running:
                yield running, scheduler
        finally:
            scheduler.shutdown()
