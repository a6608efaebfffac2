"""Many visitors at once, on the page's job and on the API's."""

import json
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
from gradio_client import handle_file

from engine import Event, Reference, Scene, Settings
from engine.audio.write import write_audio
from tests.hosting.conftest import QUICK, samples_of
from webui import admission, jobs
from webui.limits import LIMITS

PAGE, RENDER = 0, 2  # the jobs' numbers
VISITORS = 20


def until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def join(http, index, *inputs, **headers):
    session = secrets.token_hex(8)
    job = {"fn_index": index, "session_hash": session, "data": inputs, "simple_format": True}
    return session, http.post("/gradio_api/queue/join", json=job, headers=headers)


def ask(http, seed, **headers):
    return join(http, RENDER, "rain", 1, seed, "blend", False, None, "wav", None, QUICK, None, **headers)


@contextmanager
def waiting(http, seed, **headers):
    """Asks the API for a render, and yields the server's messages about it. Leaving the block is leaving the site."""
    session, _ = ask(http, seed, **headers)
    with listening(http, session) as messages:
        yield messages


@contextmanager
def listening(http, session):
    with http.stream("GET", "/gradio_api/queue/data", params={"session_hash": session}) as reply:
        yield (json.loads(line.removeprefix("data:")) for line in reply.iter_lines() if line)


def by_page(http, event, recording, seed):
    key = http.post("/api/upload/reference?name=mine.wav", content=recording.read_bytes()).json()["key"]
    reference = {"key": key, "name": "mine.wav", "strength": 1, "start": 0, "end": 0.5}
    scene = {"caption": "", "duration": event["end"], "events": [event | {"id": "a", "reference": reference}]}
    session, _ = join(http, PAGE, json.dumps({"scene": scene, "seed": seed, "mix": "blend", "settings": QUICK}))
    with listening(http, session) as messages:
        reports = [message["output"]["data"][0] for message in messages if message["msg"] == "process_generating"]
    take = [report["take"] for report in reports if "take" in report][-1]
    return np.frombuffer(http.get(f"/api/sounds/{take['key']}/samples?start=0&end={take['ready']}").content, "<f4")[None]


def by_api(client, event, recording, seed):
    scene = {"events": [event | {"reference": {"file": handle_file(recording), "end": 0.5}}]}
    return samples_of(client.predict(scene, seed=seed, settings=QUICK, api_name="/render")["audio"])


def test_twenty_at_once_get_what_they_would_alone(site, http, connect, tiny, tmp_path):
    """Every reference has the same name, and all twenty are in the queue before any finishes."""
    wishes = []
    for seed in range(VISITORS):
        recording = tmp_path / str(seed) / "mine.wav"
        write_audio(recording, 0.3 * np.sin(np.arange(8000, dtype=np.float32)[None] * (seed + 1) / 10), 16_000)
        wishes.append(({"text": f"{seed} dogs barking", "start": 0, "end": 0.5 + seed / 100}, recording, seed))
    site.engine.free.clear()
    with ThreadPoolExecutor(VISITORS) as pool:
        visits = [pool.submit(by_api, connect(), *wish) if wish[2] % 2 else pool.submit(by_page, http, *wish) for wish in wishes]
        until(lambda: any(visit.done() for visit in visits) or _ahead(http) == VISITORS - jobs.AT_ONCE)
        site.engine.free.set()
    for (event, recording, seed), visit in zip(wishes, visits, strict=True):
        scene = Scene(events=[Event(**event, reference=Reference(file=recording, end=0.5))])
        alone = tiny.render(scene, seed, settings=Settings(**QUICK))
        if seed % 2:
            alone.save(tmp_path / "alone.wav")
        np.testing.assert_array_equal(visit.result(), samples_of(tmp_path / "alone.wav") if seed % 2 else alone.audio)


def _ahead(http):
    with waiting(http, 999) as messages:
        return next(messages)["rank"]


def test_the_queue_shows_position_and_is_bounded_and_leavers_cost_nothing(site, http):
    site.engine.free.clear()
    with ExitStack() as visitors:
        for seed in range(jobs.AT_ONCE):
            visitors.enter_context(waiting(http, seed))
        until(lambda: len(site.engine.started) == jobs.AT_ONCE)
        with ExitStack() as line:
            ranks = [next(line.enter_context(waiting(http, 100 + place)))["rank"] for place in range(LIMITS.queue)]
            assert ranks == list(range(LIMITS.queue))
            _, refusal = join(http, PAGE, "{}")
            assert (refusal.status_code, "Queue is full" in refusal.json()["detail"]) == (503, True)
        until(lambda: _ahead(http) == 0)
    until(lambda: len(site.engine.ended) >= jobs.AT_ONCE)  # though they were never let finish
    assert not any(100 <= seed < 999 for seed in site.engine.started)


def test_a_job_that_nobody_listens_to_is_never_rendered(site, http, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(admission, "TIME_TO_LISTEN", 0)
        for seed in range(jobs.AT_ONCE):
            ask(http, seed)
    with waiting(http, 50) as messages:  # its turn comes after theirs
        assert [message["success"] for message in messages if message["msg"] == "process_completed"] == [True]
    assert not set(range(jobs.AT_ONCE)) & set(site.engine.started)


def test_one_visitor_cannot_fill_the_queue(site, http, monkeypatch):
    monkeypatch.setattr(LIMITS, "jobs", 1)
    site.engine.free.clear()
    with waiting(http, 1, **{"X-Forwarded-For": "8.8.8.8"}):
        _, refusal = ask(http, 2, **{"X-Forwarded-For": "9.9.9.9, 8.8.8.8, 10.0.0.1"})
        assert (refusal.status_code, "one visitor" in refusal.json()["detail"]) == (429, True)
        with waiting(http, 3, **{"X-Forwarded-For": "9.9.9.9"}):
            until(lambda: {1, 3} <= set(site.engine.started))
    until(lambda: {1, 3} <= set(site.engine.ended))
    with waiting(http, 4, **{"X-Forwarded-For": "8.8.8.8"}):
        until(lambda: 4 in site.engine.started)
    until(lambda: 4 in site.engine.ended)


def test_exports_wait_in_a_bounded_line(site, http, monkeypatch):
    free, written = threading.Event(), []

    def write(order, path, _):
        written.append(order.take)
        free.wait()
        path.touch()
        return []

    def deliver(number):
        return http.post("/api/deliver", json={"what": "mix", "take": str(number), "format": "wav"}).status_code

    monkeypatch.setattr("webui.deliveries._write", write)
    monkeypatch.setattr(LIMITS, "queue", 1)
    with ThreadPoolExecutor(4) as pool:
        replies = [pool.submit(deliver, number) for number in range(4)]
        try:
            until(lambda: len(written) >= 2 and any(reply.done() for reply in replies))
            assert len(written) == 2
        finally:
            free.set()
    assert sorted(reply.result() for reply in replies) == [200, 200, 200, 503]


def test_a_cancelled_call_stops_rendering(site, client):
    site.engine.free.clear()
    job = client.submit("rain", 1, 4, api_name="/render")
    until(job.outputs)
    assert job.outputs()[0]["fraction"] < 1
    job.cancel()
    until(lambda: 4 in site.engine.ended)
