"""One server and one browser for all the page's tests. Each test starts with nothing stored."""

import threading

import pytest

from bench.browser import WINDOW, Editor, chromium, serving
from engine.planning.planner import make_plan
from engine.scene import Event, Scene
from webui.shelf import Shelf

FORGET = """() => new Promise((onsuccess, onerror) => {
    localStorage.clear();
    sessionStorage.clear();
    Object.assign(indexedDB.deleteDatabase("cueline"), { onsuccess, onerror });
})"""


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
    monkeypatch.setattr(tiny.model, "steps", 3)  # its sound means nothing anyway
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


@pytest.fixture(scope="package")
def tabs():
    """By device. A new one costs the browser more than the average test does, so each is wiped and used again."""
    return {}


def wipe(editor, address):
    editor.page.unroute_all(behavior="ignoreErrors")
    editor.page.goto(f"{address}page/icon.svg")  # the same origin, with no script that would store anything again
    editor.page.evaluate(FORGET)
    editor.page.mouse.up()
    for key in ("Alt", "Control", "Shift"):
        editor.page.keyboard.up(key)
    editor.errors.clear()
    editor.requests.clear()


@pytest.fixture
def editor(browser, tabs, address, engine, request):
    """Every test also shows that the page raises no error and loads nothing from another host."""
    device = getattr(request, "param", {"permissions": ["microphone"]})
    if editor := tabs.pop(repr(device), None):
        editor.page.set_viewport_size(device.get("viewport", WINDOW))
        editor.visit(address)
    else:
        editor = Editor(browser, address, **device)
    yield editor
    errors, requests = list(editor.errors), list(editor.requests)
    wipe(editor, address)
    tabs[repr(device)] = editor
    assert errors == []
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
