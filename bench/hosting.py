"""The server under long use, and under requests past its limits: `python -m bench.hosting [soak] [refusals]`. Linux only."""

from __future__ import annotations

import argparse
import json
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import numpy as np
import psutil

from bench.process import Running, plain_client, server_process
from bench.speed import SOUNDS
from bench.ways import CUELINE
from engine.audio.write import write_audio
from webui.limits import MB

RENDERS, AT_A_TIME = 200, 20
SOAK_DISK = 10  # MB, so that 200 renders fill it several times over
SPARE_MEMORY = 400 * MB  # beyond what the idle server holds
PATIENCE = 10  # seconds


def main() -> None:
    measures = {"soak": soak, "refusals": refusals}
    parser = argparse.ArgumentParser(prog="python -m bench.hosting", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help="default: both")
    parser.add_argument("--model", default="starter", metavar="M")
    args = parser.parse_args()
    if unknown := set(args.measures) - set(measures):
        parser.error(f"no measure is called {min(unknown)}")
    for name in args.measures or measures:
        with TemporaryDirectory() as own, TemporaryDirectory() as temporary:
            variables = {"TMPDIR": temporary, "CUELINE_MAX_DISK_MB": str(SOAK_DISK)}
            with server_process([CUELINE, "--model", args.model], variables) as running:
                measures[name](running, Path(own), Path(temporary))


def soak(running: Running, own: Path, temporary: Path) -> None:
    """Visitors come twenty at a time, by the page's routes and the API in turn, each with a new 2 s scene and reference."""
    process = psutil.Process(running.pid)
    print("renders  memory, MB  temporary, MB  files  open files  threads")
    with plain_client(running.address) as http, ThreadPoolExecutor(AT_A_TIME) as pool:
        for done in range(AT_A_TIME, RENDERS + 1, AT_A_TIME):
            list(pool.map(partial(_visit, http, own), range(done - AT_A_TIME, done)))
            sizes = [file.stat().st_size for file in temporary.rglob("*") if file.is_file()]
            figures = process.memory_info().rss / MB, sum(sizes) / MB, len(sizes), process.num_fds(), process.num_threads()
            print("{:7} {:11.0f} {:14.1f} {:6} {:11} {:8}".format(done, *figures), flush=True)


def _visit(http: httpx.Client, own: Path, seed: int) -> None:
    write_audio(file := own / f"{seed}.wav", np.random.default_rng(seed).normal(0, 0.1, (1, 8000)).astype(np.float32), 16_000)
    event = {"id": "a", "text": f"{SOUNDS[seed % len(SOUNDS)]} {seed}", "start": 0, "end": 2}
    if seed % 2:
        [key] = http.post("gradio_api/upload", files={"files": file.read_bytes()}).json()
        result = _render(http, {"events": [event | {"reference": {"path": key}}]})
        http.get(f"gradio_api/file={result['audio']['path']}").raise_for_status()
    else:
        key = http.post("api/upload/reference?name=mine.wav", content=file.read_bytes()).json()["key"]
        reference = {"key": key, "name": "mine.wav", "strength": 1, "start": 0, "end": None}
        scene = {"caption": "", "duration": 2, "events": [event], "reference": reference}
        take = _job(http, 0, json.dumps({"scene": scene}))["take"]
        http.get(f"api/sounds/{take['key']}/tile?start=0&end={take['ready']}&columns=512").raise_for_status()


def refusals(running: Running, own: Path, _: Path) -> None:
    process = psutil.Process(running.pid)
    cap = process.memory_info().data + SPARE_MEMORY
    process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    with plain_client(running.address, PATIENCE) as http:
        for title, ask in _excesses(http, own):
            began = time.perf_counter()
            reply = ask()
            print(f"{title:32}{time.perf_counter() - began:5.2f} s  {reply.get('detail') or reply['error']}", flush=True)
        print("Afterwards it", "still renders." if "audio" in _render(http, "rain at 0s-1s") else "CANNOT RENDER.")


def _excesses(http: httpx.Client, own: Path) -> Iterator[tuple[str, Callable[[], dict[str, Any]]]]:
    def post(path: str, content: bytes) -> Callable[[], dict[str, Any]]:
        return lambda: http.post(path, content=content, headers={"Content-Type": "application/json"}).json()

    event = {"text": "rain", "start": 0, "end": 1}
    yield "a scene of a year", partial(_render, http, {"caption": "rain", "duration": 3e7})
    yield "100,000 events", partial(_render, http, {"events": [event] * 100_000})
    yield "100,000 events in words", partial(_render, http, "a dog at 1s-2s, " * 100_000)
    yield "a caption of 10 MB", partial(_render, http, {"caption": "rain " * 2_000_000})
    yield "a message of 100 MB", post("gradio_api/queue/join", bytes(100 * MB))
    for path in ("gradio_api/queue/join", "api/plan", "api/upload/timeline?name=deep.json"):
        yield f"deep nesting to {path.partition('?')[0].rpartition('/')[2]}", post(path, b"[" * 1_000_000)
    yield "a timeline of 100 MB", post("api/upload/timeline?name=labels.txt", b"0\t1\train\n" * (11 * MB))
    write_audio(long := own / "long.flac", np.broadcast_to(np.float32(0.1), (1, 8000 * 7200)), 8000)
    yield "a reference of 2 hours", post("api/upload/reference?name=long.flac", long.read_bytes())
    with ZipFile(project := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(41):
            archive.writestr(f"arrays/{number}", bytes(100 * MB))
    yield "a project that unpacks to 4.3 GB", post("api/upload/project?name=large.cueline", project.getvalue())


def _render(http: httpx.Client, scene: object) -> dict[str, Any]:
    return _job(http, 2, scene, None, None, "blend", False, None, "wav", None, None, None)


def _job(http: httpx.Client, index: int, *inputs: object) -> dict[str, Any]:
    """Its last output, or its error."""
    session = {"session_hash": secrets.token_hex(8)}
    http.post("gradio_api/queue/join", json={"fn_index": index, "data": inputs, **session}).raise_for_status()
    messages = [
        json.loads(line.removeprefix("data:"))
        for line in http.get("gradio_api/queue/data", params=session).text.split("\n")
        if line
    ]
    [output] = [message["output"] for message in messages if message["msg"] == "process_completed"]
    return output["data"][0] if "data" in output else output


if __name__ == "__main__":
    main()
