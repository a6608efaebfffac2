"""Choosing a model. Each test has a server of its own, whose choices are all on this machine."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from bench.browser import Editor, serving
from engine import Engine, Scene
from engine.errors import CuelineError
from webui.models import Models
from webui.rendering import render
from webui.shelf import Shelf

from .checks import expect_events, problem
from .media import recording
from .test_server import SCENE

STABLE = "stabilityai/stable-audio-3-small-sfx"
CREDIT = "Powered by Stability AI"
GATED = "<b>It</b> is gated. Accept its terms."

# Notes each piece that reaches the loudspeaker: its rate, and the first samples of each channel.
LISTEN = """() => {
    window.heard = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (when) {
        const channels = Array.from({ length: this.buffer.numberOfChannels }, (_, at) => this.buffer.getChannelData(at));
        heard.push([this.context.sampleRate, channels.map((samples) => [...samples.subarray(0, 500)])]);
        start.call(this, when);
    };
}"""

# Whether the start of a node's text is on the screen, and neither clipped nor covered.
SHOWS = """(node, length) => {
    const range = new Range();
    range.setStart(node.firstChild, 0);
    range.setEnd(node.firstChild, length);
    return [...range.getClientRects()].every(({ left, right, top, bottom }) =>
        [left + 1, right - 1].every((x) => document.elementFromPoint(x, (top + bottom) / 2) === node));
}"""


class Loader:
    """Counts its loads, and can be held up or made to fail."""

    def __init__(self, engine):
        self.engine, self.loads, self.error = engine, 0, None
        self.free = threading.Event()
        self.free.set()

    def __call__(self):
        self.loads += 1
        assert self.free.wait(60)
        if self.error:
            raise self.error
        return self.engine


@pytest.fixture(scope="module")
def stable(shared):
    return Engine(shared / "stable-audio-3" / "tiny")


@pytest.fixture
def loader(stable):
    return Loader(stable)


@pytest.fixture
def engine(tiny):
    return tiny


@pytest.fixture
def address(engine, loader):
    with serving(engine, others={STABLE: loader}) as address:
        yield address


def pick(editor, name):
    editor["#model"].click()
    editor.button(name).click()
    expect(editor.button(name)).to_have_attribute("aria-pressed", "true")
    editor.button("Close").click()


def test_a_choice_is_one_visitors_own_and_its_stereo_take_plays(editor, browser, address, loader, stable):
    editor.load([("a laser blast", 0, 1)], duration=1)
    editor.type_in("#seed", 3)
    editor.generate()
    expect(editor["#notes"]).to_contain_text("does not know")
    loader.free.clear()
    editor["#model"].click()
    editor.button(STABLE).click()
    expect(editor["#model-status"]).to_contain_text(f"Loading {STABLE}")
    expect(editor["#model-name"]).to_have_text("Model: tiny")
    loader.free.set()
    expect(editor["#model-full-terms"]).to_have_text(stable.terms)
    expect(editor["#model-sounds li, #known-sounds option, #notes li"]).to_have_count(0)
    expect(editor["#stale"]).to_be_visible()

    editor.reload()
    expect(editor["#model-name"]).to_have_text(f"Model: {STABLE}")
    editor.page.evaluate(LISTEN)
    editor.generate()
    expect(editor["#status"]).to_contain_text("44.1 kHz stereo")
    expect(editor["#stale"]).to_be_hidden()
    editor.page.wait_for_function("() => heard.length")
    rate, channels = editor.page.evaluate("heard[0]")
    assert rate == 44_100
    np.testing.assert_allclose(channels, stable.render(Scene.parse("a laser blast at 0s-1s", 1), 3).audio[:, :500], atol=1e-6)
    for width in (1440, 870, 360):
        editor.page.set_viewport_size({"width": width, "height": 800})
        assert editor["#model-terms"].inner_text().startswith(CREDIT)
        assert editor["#model-terms"].evaluate(SHOWS, len(CREDIT)), width

    other = Editor(browser, address)
    with closing(other.page.context):
        expect(other["#model-name"]).to_have_text("Model: tiny")
        pick(other, STABLE)
    assert loader.loads == 1


def test_a_failure_changes_nothing_and_a_reference_follows_a_second_try(editor, loader):
    editor.load([("dog", 0, 1)], duration=1)
    editor.choose("Upload", "rex.wav", recording(1))
    expect(editor["#reference-picture[src]"]).to_be_visible()
    loader.error = CuelineError(GATED)
    editor["#model"].click()
    editor.button(STABLE).click()
    expect(problem(editor, "model")).to_have_text(GATED)
    expect(editor["#model-choices [aria-pressed=true]"]).to_have_text("tiny")
    editor.button("Close").click()
    expect_events(editor, ("dog", 0, 1))

    loader.error = None
    pick(editor, STABLE)
    editor.page.evaluate(LISTEN)
    editor.button("Play the reference").click()
    editor.page.wait_for_function("() => heard.length")
    assert editor.page.evaluate("heard[0][0]") == 44_100
    editor.generate()
    expect(editor["#comparison img[src]:visible"]).to_have_count(2)


def test_only_the_servers_own_choices_are_loaded(address, tiny, tiny_model):
    reply = httpx.post(f"{address}api/model", json={"model": str(tiny_model)}, trust_env=False)
    assert (reply.status_code, reply.json()) == (400, {"detail": "This server does not offer that model. Choose another."})
    assert list(render(json.dumps({"scene": SCENE, "model": str(tiny_model)}), Models(tiny, {}), None, Shelf())) == [reply.json()]


def test_the_choices_are_the_first_model_the_starter_and_stable_audio(tiny, starter):
    assert Models(tiny).names == ["tiny", "starter", STABLE]
    assert Models(starter).names == ["starter", STABLE]


def test_a_model_that_will_not_load_is_not_replaced_in_a_render(tiny, loader):
    loader.error = MemoryError()
    [reply] = render(json.dumps({"scene": SCENE, "model": STABLE}), Models(tiny, {STABLE: loader}), None, Shelf())
    assert reply["detail"].startswith("Memory ran out")


def test_visitors_who_choose_together_share_one_load_and_hold_up_nobody_else(tiny, loader, stable):
    models = Models(tiny, {STABLE: loader})
    loader.free.clear()
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(models.get, STABLE) for _ in range(3)]
        assert pool.submit(models.get, "tiny").result(10) is tiny
        loader.free.set()
    assert [each.result() for each in waiting] == [stable] * 3
    assert loader.loads == 1
