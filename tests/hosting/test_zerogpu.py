"""app.py under the real `spaces` package, with a stand-in for its scheduler. Every render is in a newly forked worker."""

import importlib
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from engine import CuelineError, Engine, Scene
from scripts.space_stand_in import TOKEN, zerogpu_space
from tests.hosting.conftest import samples_of
from webui.routes import ASSETS

pytest.importorskip("spaces", reason="it has no release for Python 3.15")
zerogpu = importlib.import_module("webui.zerogpu")

TEXT = "a dog barking at 0.2s-0.8s and rain at 0s-1s"
DOG = ASSETS / "references" / "dog.flac"


@pytest.fixture(scope="module")
def model(shared):
    return str(shared / "stable-audio-3" / "tiny")


@pytest.fixture(scope="module")
def space(model):
    with zerogpu_space(sys.executable, Path(__file__).parents[2], model) as (running, scheduler):
        assert scheduler.asked("/startup-report")
        yield running, scheduler


@pytest.fixture
def scheduler(space):
    space[1].requests.clear()
    space[1].quota_is_spent = False
    return space[1]


@pytest.fixture
def client(space, tmp_path):
    return space[0].client(tmp_path, **{"X-IP-Token": TOKEN})


def test_a_render_is_one_call_in_a_worker_on_the_visitors_quota(space, scheduler, client, model):
    result = client.predict(TEXT, seed=3, reference=handle_file(DOG), api_name="/render")
    here = Engine(model).render(Scene(**{**dict(Scene.parse(TEXT)), "reference": DOG}), 3)
    np.testing.assert_allclose(samples_of(result["audio"]), here.audio, atol=1e-4)
    [call], [worker], [release] = (scheduler.asked(path) for path in ("/schedule", "/allow", "/release"))
    assert (call["token"], release["fail"]) == (TOKEN, "false")
    assert int(worker["pid"]) != space[0].pid


def test_a_spent_quota_is_explained_and_a_longer_scene_asks_for_more(scheduler, client):
    scheduler.quota_is_spent = True
    for duration in (10, 300):
        with pytest.raises(AppError, match=r"exceeded your ZeroGPU quota .* Try again in 1:00:00"):
            client.predict("rain", duration, api_name="/render")
    short, long = (int(call["durationSeconds"]) for call in scheduler.asked("/schedule"))
    assert short < long <= 120  # the daily quota of a visitor with no account


def test_mistakes_planning_and_the_starter_cost_no_quota(scheduler, client):
    for options, message in (({"seed": -1}, "A seed is"), ({"duration": 301}, "up to 300 s")):
        with pytest.raises(AppError, match=message):
            client.predict(TEXT, **options, api_name="/render")
    client.predict(TEXT, api_name="/plan")
    assert client.predict("rain", 0.2, model="starter", settings={"steps": 1}, api_name="/render")["model"] == "starter"
    assert scheduler.requests == []


@pytest.mark.parametrize("mix", ["blend", "stems"])
def test_an_edit_needs_only_what_is_copied_between_processes(model, monkeypatch, mix):
    calls, on_the_gpu = [], zerogpu._on_the_gpu

    def copying(call):
        calls.append(call)
        return (pickle.loads(pickle.dumps(report)) for report in on_the_gpu(pickle.loads(pickle.dumps(call))))

    monkeypatch.setattr(zerogpu, "_on_the_gpu", copying)
    scene = Scene.parse(TEXT)
    edits = [scene.with_event(0, text="a bell"), scene.with_event(0, text="a bell", gain=-6)]
    lent, plain = zerogpu.ZeroGpuEngine(model, "cpu"), Engine(model, "cpu")
    there, here = lent.render(scene, 1, mix=mix), plain.render(scene, 1, mix=mix)
    for edit in edits:
        there, here = lent.render(edit, previous=there), plain.render(edit, previous=here)
        np.testing.assert_array_equal(there.audio, here.audio)
    assert len(calls) == (2 if mix == "stems" else 3)  # a remix needs no GPU


def test_a_mistake_found_in_the_worker_keeps_its_message(model):
    with pytest.raises(CuelineError, match=r"test_zerogpu\.py is not audio"):
        zerogpu.ZeroGpuEngine(model, "cpu").render(Scene(caption="rain", duration=1, reference=__file__))
