"""One server and one browser for all the page's tests. Each test gets a visitor of its own."""

import threading
from contextlib import closing

import pytest

from bench.browser import Editor, chromium, serving
from engine.planning.planner import make_plan
from engine.scene import Event, Scene
from webui.shelf import Shelf


class WatchedEngine:
    """A real engine whose renders can be seen, and slowed to a standstill once their first audio is ready."""

    def __init__(self, engine):
        self.rate = engine.rate
        self.name, self.terms, self.sounds, self.notes_on = engine.name, engine.terms, engine.sounds, engine.notes_on
        self.needs_sampling = lambda *asked: self.renderer.needs_sampling(*asked)
        self.free, self.ended = threading.Event(), threading.Event()

    def reset(self, renderer):
        self.renderer, self.last, self.sampled = renderer, None, []
        self.free.set()
        self.ended.clear()

    def render(self, plan, **options):
        """Only a remix comes this way."""
        self.remixed = self.renderer.render(plan, **options)
        return self.remixed

    def stream(self, plan, seed, **options):
        self.settings = options["settings"]
        self.sampled.append(options)
        try:
            for progress in self.renderer.stream(plan, seed, **options):
                self.last = progress
                while progress.ready and not self.free.wait(0.05):
                    yield progress
                yield progress
        finally:
            self.ended.set()


class FakeLlm:
    """Stands in for the planner, which has tests of its own, and notes each time it would have asked the model."""

    model = "storyteller"

    def __init__(self):
        self.asked = []

    def plan_text(self, text, duration):
        self.asked.append(text)
        return make_plan(Scene(events=[Event(text="a wolf howling", start=1, end=2)]))

    def plan(self, scene, ask):
        if ask:
            self.asked.append(scene)
        return make_plan(scene)


@pytest.fixture(scope="package")
def site(starter):
    engine, llm, shelf = WatchedEngine(starter), FakeLlm(), Shelf()
    with serving(engine, llm, shelf, others={}) as address:
        yield address, engine, llm, shelf


@pytest.fixture
def address(site):
    return site[0]


@pytest.fixture
def engine(site, tiny, monkeypatch):
    monkeypatch.setattr(tiny.model, "name", site[1].name)  # a take says which model made it
    site[1].reset(tiny)
    yield site[1]
    site[1].free.set()


@pytest.fixture
def llm(site):
    site[2].asked.clear()
    return site[2]


@pytest.fixture
def shelf(site):
    return site[3]


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def editor(browser, address, engine, request):
    """Every test also shows that the page raises no error and loads nothing from another host."""
    editor = Editor(browser, address, **getattr(request, "param", {"permissions": ["microphone"]}))
    with closing(editor.page.context):
        yield editor
    assert editor.errors == []
    assert [url for url in editor.requests if not url.startswith((address, "data:", "blob:"))] == []
