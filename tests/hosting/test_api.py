"""The public endpoints, through gradio_client."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from engine import Event, Reference, Scene, Settings
from engine.planning.planner import make_plan
from tests.hosting.conftest import QUICK, samples_of
from webui.limits import LIMITS
from webui.routes import ASSETS

TEXT = "a dog barking at 0.2s-0.8s and rain at 0s-1s"
DOG, RAIN = ASSETS / "references" / "dog.flac", ASSETS / "references" / "rain.flac"
STEP = 2**-23  # of a 24-bit file


def render(client, scene=TEXT, **options):
    return client.predict(scene, **{"settings": QUICK, **options}, api_name="/render")


def test_the_two_endpoints_are_published_with_their_parameters(client):
    endpoints = client.view_api(return_format="dict")["named_endpoints"]
    names = {name: [parameter["parameter_name"] for parameter in endpoints[name]["parameters"]] for name in ("/plan", "/render")}
    assert names["/plan"] == ["scene", "duration"]
    assert " ".join(names["/render"]) == "scene duration seed mix loop reference format model settings delivery"


def test_a_plan_is_the_engines(client):
    expected = make_plan(Scene.parse(TEXT, 3)).to_dict() | {"notes": []}
    assert client.predict(TEXT, 3, api_name="/plan") == expected
    assert client.predict({"events": expected["events"], "duration": 3}, api_name="/plan") == expected


@pytest.mark.parametrize("options", [{}, {"mix": "stems"}, {"loop": True}], ids=str)
def test_a_render_is_the_engines(client, tiny, options):
    result = render(client, seed=5, **options)
    take = tiny.render(Scene.parse(TEXT), 5, settings=Settings(**QUICK), **options)
    np.testing.assert_allclose(samples_of(result["audio"]), take.audio, atol=2 * STEP)
    assert (result["seed"], result["model"], result["terms"]) == (5, tiny.name, tiny.terms)


def test_references_are_uploaded_for_the_scene_and_for_an_event(client, tiny):
    events = [{"text": "a dog", "start": 0, "end": 0.5}, {"text": "rain", "start": 0.5, "end": 1}]
    sent = [events[0] | {"reference": {"file": handle_file(DOG), "strength": 0.5, "end": 2}}, events[1]]
    result = render(client, {"events": sent}, seed=1, reference=handle_file(RAIN))
    own = [Event(**events[0], reference=Reference(file=DOG, strength=0.5, end=2)), Event(**events[1])]
    take = tiny.render(Scene(events=own, reference=RAIN), 1, settings=Settings(**QUICK))
    np.testing.assert_allclose(samples_of(result["audio"]), take.audio, atol=2 * STEP)


@pytest.mark.parametrize(("format", "mark"), [("flac", b"fLaC"), ("mp3", b"ID3"), ("opus", b"OggS")])
def test_formats(client, format, mark):
    file = Path(render(client, seed=2, format=format)["audio"])
    assert file.name == f"cueline-2.{format}"
    assert file.read_bytes().startswith(mark)


def test_delivery_sets_the_files_rate(client):
    assert samples_of(render(client, delivery={"rate": 48_000})["audio"]).shape[1] == 48_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scene": ""}, "empty"),
        ({"scene": 7}, "^scene: "),
        ({"scene": {"events": "rain"}}, "list of objects"),
        ({"scene": {"events": [{"text": "rain", "start": 2, "end": 1}]}}, "not after its start"),
        ({"scene": {"caption": "rain", "colour": "red"}}, "colour"),
        ({"scene": {"caption": "x" * 2001}}, "at most 2000 characters"),
        ({"seed": -1}, "A seed is a whole number"),
        ({"seed": "seven"}, "^seed: "),
        ({"mix": "both"}, "^mix: "),
        ({"format": "../wav"}, "^format: "),
        ({"settings": {"steps": 1000}}, "steps"),
        ({"delivery": {"rate": 1}}, "rate"),
        ({"model": "somebody/else"}, "does not offer that model"),
        ({"reference": handle_file(__file__)}, "^test_api.py is not audio"),
    ],
)
def test_a_mistake_is_named(client, options, message):
    with pytest.raises(AppError, match=message):
        render(client, **options)


@pytest.mark.parametrize(("limit", "message"), [("duration", "up to 1 s"), ("events", "up to 1 events")])
def test_the_servers_limits_hold_for_both_endpoints(client, site, monkeypatch, limit, message):
    monkeypatch.setattr(LIMITS, limit, 1)
    for endpoint in ("/plan", "/render"):
        with pytest.raises(AppError, match=message):
            client.predict(TEXT, 2, api_name=endpoint)
    assert site.engine.started == []


def test_an_upload_past_the_limit_is_refused(http, monkeypatch):
    monkeypatch.setattr(LIMITS, "upload", 1500)
    assert http.post("/gradio_api/upload", files={"files": bytes(1000)}).status_code == 200
    assert http.post("/gradio_api/upload", files={"files": bytes(2000)}).status_code == 413


@pytest.fixture
def neighbour():
    """A server of the test's own, and the requests that reach it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}/dog.flac", asked
        server.shutdown()


def test_a_reference_is_never_an_address_or_a_file_on_the_server(client, http, site, neighbour):
    address, asked = neighbour
    event = {"text": "dog", "start": 0, "end": 1}
    for given in (handle_file(address), {"path": str(DOG)}, {"file": str(DOG)}, str(DOG)):
        for scene in ({"caption": "dog", "reference": given}, {"events": [event | {"reference": given}]}):
            with pytest.raises(AppError, match=r"Upload it|is an uploaded file"):
                render(client, scene)
    for place in (address, DOG):
        assert http.get(f"/gradio_api/file={place}").status_code == 404
    assert (asked, site.engine.started) == ([], [])


def test_a_key_gives_only_results(http):
    [key] = http.post("/gradio_api/upload", files={"files": DOG.read_bytes()}).json()
    assert http.get(f"/gradio_api/file={key}/recording").status_code == 404


@pytest.mark.parametrize("depth", [17, 100_000])
def test_deep_nesting_is_refused(http, depth):
    job = json.dumps({"fn_index": 1, "session_hash": "deep", "data": ["?", None]}).replace('"?"', "[" * depth + "0" + "]" * depth)
    reply = http.post("/gradio_api/queue/join", content=job, headers={"Content-Type": "application/json"})
    assert (reply.status_code, "nested" in reply.json()["detail"]) == (400, True)


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"data": "x", "fn_index": 0, "session_hash": "a"}'])
def test_what_is_not_a_job_is_refused(http, body):
    assert http.post("/gradio_api/queue/join", content=body).status_code == 400
