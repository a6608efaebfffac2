"""Driving the page with a real Chromium, for its tests, its benchmark and its screenshot."""

from __future__ import annotations

import json
import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, FileChooser, FloatRect, Locator, Page, ViewportSize, expect, sync_playwright

from engine.planning.llm import LlmPlanner
from engine.render import Engine
from webui.models import OFFERED, Loaders, Models
from webui.server import start
from webui.shelf import Shelf

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--use-fake-device-for-media-stream",  # a microphone that beeps
]
PATIENCE = 60_000  # milliseconds
WINDOW: ViewportSize = {"width": 1440, "height": 860}

Cue = tuple[str, float, float]


@contextmanager
def serving(
    engine: Engine, llm: LlmPlanner | None = None, shelf: Shelf | None = None, others: Loaders = OFFERED
) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server, address = start(Models(engine, others), llm, shelf or Shelf(), port=port)
    try:
        yield address
    finally:
        server.get_blocks().close(verbose=False)


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, or else Playwright's own."""
    expect.set_options(timeout=PATIENCE)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS) as browser,
    ):
        yield browser


class Editor:
    """The page, in a user's terms."""

    def __init__(self, browser: Browser, address: str, **device: Any) -> None:
        self.page: Page = browser.new_context(**{"viewport": WINDOW, **device}).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.errors: list[str] = []
        self.requests: list[str] = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error.stack)))
        self.page.on("console", lambda line: self.errors.append(line.text) if "Content Security Policy" in line.text else None)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.visit(address)

    def __getitem__(self, selector: str) -> Locator:
        return self.page.locator(selector)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def event(self, index: int = 0) -> Locator:
        return self[".event"].nth(index)

    def visit(self, address: str) -> None:
        self.page.goto(address)
        self.page.wait_for_selector("body:not([inert])")

    def reload(self) -> None:
        self.page.reload()
        self.page.wait_for_selector("body:not([inert])")

    def choose(self, button: str, name: str, content: bytes) -> None:
        self.chooser(button).set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})

    def chooser(self, button: str) -> FileChooser:
        with self.page.expect_file_chooser() as opened:
            self.button(button).click()
        return opened.value

    def load(self, cues: Sequence[Cue], duration: float = 10) -> None:
        events = [{"text": text, "start": start, "end": end} for text, start, end in cues]
        self.choose("Open", "scene.json", json.dumps({"duration": duration, "events": events}).encode())
        expect(self[".event"]).to_have_count(len(cues))
        self.wait_for_plan()

    def type_in(self, selector: str, text: object) -> None:
        self[selector].fill(str(text))
        self[selector].press("Tab")

    def wait_for_plan(self) -> None:
        expect(self["#windows.outdated"]).to_have_count(0)

    def generate(self) -> None:
        self.button("Generate").click()
        self.wait_for_take()

    def wait_for_take(self) -> None:
        expect(self["#take-tools"]).to_be_visible()
        expect(self["#take"]).to_have_attribute("aria-busy", "false")

    def wait_for_remix(self) -> None:
        expect(self["#timeline"]).to_have_attribute("data-remixing", "false")
        self.wait_for_take()

    def tab(self, name: str) -> None:
        self.page.get_by_role("tab", name=name).click()

    def download(self, button: Locator) -> Path:
        with self.page.expect_download() as download:
            button.click()
        return download.value.path()

    def export(self, title: str) -> Path:
        self["#export summary"].click()
        return self.download(self["#export"].get_by_text(title))

    def deliver(self, what: str = "mix", **choices: str) -> Path:
        """`choices` are the dialog's lists: format, depth and rate. The dialog may be open already."""
        if not self["#delivery-dialog"].is_visible():
            self.button("Deliver").click()
        self[f"[name=what][value={what}]"].check()
        for name, value in choices.items():
            self[f"#delivery-form [name={name}]"].select_option(value)
        return self.download(self.button("Download"))

    def box(self, locator: Locator) -> FloatRect:
        box = locator.bounding_box()
        assert box
        return box

    def centre(self, locator: Locator) -> tuple[float, float]:
        box = self.box(locator)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    @property
    def scale(self) -> float:
        """Pixels a second."""
        return float(self["#timeline"].evaluate("node => node.style.getPropertyValue('--scale')"))

    def x_of(self, seconds: float) -> float:
        return self.box(self["#lanes"])["x"] + seconds * self.scale

    def sweep(self, start: tuple[float, float], end: tuple[float, float], release: bool = True) -> None:
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        if release:
            self.page.mouse.up()

    def drag(self, locator: Locator, seconds: float, release: bool = True) -> None:
        x, y = self.centre(locator)
        self.sweep((x, y), (x + seconds * self.scale, y), release)
