"""Cueline's server in a process of its own, as a user starts it."""

from __future__ import annotations

import os
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from gradio_client import Client


@dataclass(frozen=True)
class Running:
    address: str
    pid: int
    greeting: str

    def client(self, downloads: Path, **headers: str) -> Client:
        os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # the client's own argument is not enough
        return Client(self.address, verbose=False, download_files=downloads, analytics_enabled=False, headers=headers)


def plain_client(address: str, timeout: float = 600) -> httpx.Client:
    """Keeps no connection, since on a busy machine the server may close an idle one just as it is used again."""
    return httpx.Client(base_url=address, timeout=timeout, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


@contextmanager
def server_process(
    command: Sequence[str | Path], variables: Mapping[str, str] | None = None, folder: Path | None = None
) -> Iterator[Running]:
    """Yields once the server says where it is."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = {**os.environ, **(variables or {}), "GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port)}
    with subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            greeting = next((line for line in process.stdout if line.startswith("Cueline is at")), None)
            if greeting is None:
                raise RuntimeError(f"The server stopped with status {process.wait()}.")
            yield Running(f"http://127.0.0.1:{port}/", process.pid, greeting.strip())
        finally:
            process.terminate()
            process.communicate()
