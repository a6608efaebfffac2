"""Installs the last commit from a wheel and a git URL, and uses each outside the checkout: `python -m scripts.check_install`."""

from __future__ import annotations

import argparse
import os
import select
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.process import plain_client, server_process


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.check_install", description=__doc__)
    parser.add_argument("--venv", type=Path, help="where to keep the environment for another run")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        folder, source = Path(name), Path(name, "source")
        venv = (args.venv or folder / "venv").absolute()
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run(["git", "clone", "--quiet", ".", source], check=True)
        pip = [str(venv / "bin" / "pip"), "--quiet"]
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
        [wheel] = folder.glob("*.whl")
        for kind, package in (("wheel", str(wheel)), ("git URL", f"git+{Path.cwd().as_uri()}")):
            subprocess.run([*pip, "uninstall", "--yes", "cueline"], check=True, stderr=subprocess.DEVNULL)
            subprocess.run([*pip, "install", package], check=True)
            print(f"From a {kind}: {_use(venv / 'bin' / 'cueline', source, folder / kind)}", flush=True)


def _use(cueline: Path, source: Path, folder: Path) -> str:
    folder.mkdir()
    online = {"HF_HOME": str(folder / "downloads")}

    def timed(variables: dict[str, str], *arguments: str) -> float:
        began = time.perf_counter()
        subprocess.run([cueline, *arguments], cwd=folder, env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    render = ("render", "a dog barking at 1s-2s", "--seed", "1", "-o")
    timed(online, *render, "online.flac")
    with socket.create_server(("127.0.0.1", 0)) as hub:  # never answers, and must never be asked
        offline = online | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "HF_HUB_ETAG_TIMEOUT": "1"}
        rendering, helping = timed(offline, *render, "offline.flac"), timed(offline, "--help")
        began = time.perf_counter()
        with server_process([cueline], offline, folder) as running:
            starting = time.perf_counter() - began
            _fetch_the_page(running.address, source)
            assert running.client(folder).predict("rain", 1, api_name="/render")["model"] == "starter"
        assert not select.select([hub], [], [], 0)[0], "The Hub was asked for something after the first download."
    assert (folder / "online.flac").read_bytes() == (folder / "offline.flac").read_bytes()
    return f"with no Hub, help took {helping:.2f} s, a render {rendering:.1f} s, and the page {starting:.1f} s to start."


def _fetch_the_page(address: str, source: Path) -> None:
    """Every file of the page in the source must have come with the package."""
    static = source / "webui" / "static"
    with plain_client(address) as http:
        references = http.get("api/setup").raise_for_status().json()["references"]
        assert references, "The example references are missing."
        files = [file.relative_to(static).as_posix() for file in static.rglob("*") if file.is_file()]
        for path in ("plotly.js", f"references/{references[0]}", *files):
            http.get(f"page/{path}").raise_for_status()


if __name__ == "__main__":
    main()
