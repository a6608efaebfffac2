"""What the server offers, refuses and keeps, with no browser."""

import json
from io import BytesIO
from string import ascii_letters
from urllib.parse import urlsplit
from zipfile import ZipFile

import numpy as np
import pytest

from bench.process import plain_client
from engine import Scene
from engine.formats import read_timeline
from engine.planning.planner import make_plan
from webui.draft import Draft
from webui.limits import LIMITS
from webui.models import Models
from webui.rendering import render
from webui.shelf import Gone, Shelf

from .media import recording

SCENE = {"caption": "", "duration": 1, "events": [{"id": "a", "text": "dog", "start": 0, "end": 1}]}


@pytest.fixture
def client(address):
    with plain_client(address) as client:
        yield client


def test_it_listens_on_loopback_and_allows_only_its_own_content(client, address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    assert client.get("/config").json()["analytics_enabled"] is False


def test_the_examples_use_only_sounds_that_the_starter_knows(client, starter):
    examples = client.get("/api/setup").json()["examples"]
    assert len(examples) >= 6
    for example in examples:
        plan = make_plan(Scene.parse(example["text"]))
        assert len(plan.events) >= 3
        assert [plan.scene.caption, *plan.notes, *starter.notes_on(plan)] == [""]


@pytest.mark.parametrize("route", ["proxy=x", "file/x", "call/render", "run/render", "heartbeat/x", "stream/x", "deep_link"])
def test_gradios_other_routes_are_closed(client, route):
    assert {client.request(method, f"/gradio_api/{route}").status_code for method in ("GET", "POST")} == {404}


def test_another_site_may_not_post(client):
    assert client.post("/api/plan", json={"scene": SCENE}).status_code == 200
    assert client.post("/api/plan", json={"scene": SCENE}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


@pytest.mark.parametrize("content", [bytes(2000), iter([bytes(1000)] * 2)], ids=["stated length", "chunked"])
def test_an_upload_past_the_limit_is_refused(client, monkeypatch, content):
    monkeypatch.setattr(LIMITS, "upload", 1500)
    assert client.post("/api/upload/reference?name=big.wav", content=content).status_code == 413


@pytest.mark.parametrize(
    ("limit", "message"), [("duration", "up to 1 s"), ("events", "up to 1 events"), ("takes", "1 to 1 takes")]
)
def test_a_render_past_a_limit_is_refused(tiny, monkeypatch, limit, message):
    monkeypatch.setattr(LIMITS, limit, 1)
    scene = SCENE | {"duration": 2, "events": [SCENE["events"][0] | {"id": name} for name in "ab"]}
    [reply] = render(json.dumps({"scene": scene, "count": 2}), Models(tiny), None, Shelf())
    assert message in reply["detail"]


def test_a_lower_limit_on_projects_lowers_those_on_their_parts(client, monkeypatch):
    monkeypatch.setattr(LIMITS, "project", 1 << 20)
    for members, message in (({"project.json": " " * 50_000}, "scenes and plans"), (dict.fromkeys(ascii_letters, ""), "files")):
        with ZipFile(project := BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        assert message in client.post("/api/upload/project?name=p.cueline", content=project.getvalue()).json()["detail"]


def test_only_a_part_of_an_uploaded_reference_is_checked_again(client, shelf, monkeypatch):
    key, checked = client.post("/api/upload/reference?name=a.wav", content=recording(1.2345)).json()["key"], []
    monkeypatch.setattr("webui.draft.check_reference", lambda reference: checked.append(reference.end))
    for end in (None, 1.234, 0.5):
        Draft(**SCENE, reference={"key": key, "name": "a.wav", "strength": 1, "start": 0, "end": end}).scene(shelf)
    assert checked == [0.5]


def test_a_reference_is_a_key_and_never_a_path(tiny, tmp_path):
    (tmp_path / "private.wav").touch()
    reference = {"key": str(tmp_path / "private.wav"), "name": "x", "strength": 1, "start": 0, "end": 1}
    [reply] = render(json.dumps({"scene": SCENE | {"reference": reference}}), Models(tiny), None, Shelf())
    assert reply == {"detail": "The server no longer has that audio.", "place": "reference", "event": None}


def test_an_abandoned_render_leaves_nothing(tiny):
    shelf = Shelf()
    reports = render(json.dumps({"scene": SCENE}), Models(tiny), None, shelf)
    key = next(report for report in reports if "take" in report)["take"]["key"]
    folder = shelf.get(key).folder
    reports.close()
    assert not folder.exists()


def test_the_shelf_drops_what_has_gone_unused_for_longest():
    shelf, sounds = Shelf(room=9000), []
    for _ in range(4):
        with shelf.adding(8000, 2) as sound:
            sound.append(np.arange(1000, dtype=np.float32).reshape(2, 500))
        sounds.append(sound)
        np.testing.assert_array_equal(shelf.get(sounds[0].key).audio[1], np.arange(500, 1000))
    assert [sound.folder.exists() for sound in sounds] == [True, False, True, True]
    with pytest.raises(Gone):
        shelf.get(sounds[1].key)


def test_real_timeline_files_import(client, shared):
    for file in (shared / "timelines").iterdir():
        if file.name in ("SOURCES.md", "audioset_strong.tsv"):
            continue
        timeline = read_timeline(file)
        clip = timeline.clips[0]
        reply = client.post("/api/upload/timeline", params={"name": file.name, "clip": clip}, content=file.read_bytes()).json()
        assert [(e["text"], e["start"]) for e in reply["scene"]["events"]] == [(c.text, c.start) for c in timeline.cues(clip)]
