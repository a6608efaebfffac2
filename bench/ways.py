"""Each task of `bench.product`, in each of the four ways to use Cueline. A method prepares, and gives what is to be timed."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import numpy as np
from gradio_client import Client, handle_file
from playwright.sync_api import Browser, expect

from bench.browser import Editor, chromium
from bench.process import Running, server_process
from bench.speed import SOUNDS, busy_scene
from engine import Engine, Scene, Take
from engine.audio.picture import save_picture
from engine.audio.write import write_audio
from engine.planning.planner import make_plan

CUELINE = Path(sys.executable).with_name("cueline")
SECONDS = 10  # of the usual scene to render, and of its reference
EVENTS = 30  # of the usual scene to plan or import
PATIENCE = 1_200_000  # milliseconds

Action = Callable[[], object]


@dataclass(frozen=True)
class Size:
    times: int

    def label(self, row: str) -> str:
        if row == "start-up":
            return ""
        return f"{EVENTS * self.times} events" if row in ("planning", "import") else f"{SECONDS * self.times} s"

    @property
    def sound(self) -> Scene:
        return busy_scene(SECONDS * self.times)

    @property
    def text(self) -> str:
        return ", ".join(
            f"{SOUNDS[index % len(SOUNDS)]} at {2 * index}s-{2 * index + 3}s" for index in range(EVENTS * self.times)
        )


class Setting:
    """What the ways share. Each part is made when first needed, outside any timing."""

    def __init__(self, model: str, folder: Path, cleanup: ExitStack) -> None:
        self.model, self.folder, self._cleanup = model, folder, cleanup
        self._numbers, self._serving = count(), cleanup.enter_context(ExitStack())

    def stop_server(self) -> None:
        self._serving.close()
        vars(self).pop("server", None)

    @cached_property
    def server(self) -> Running:
        return self._serving.enter_context(server_process([CUELINE, "--model", self.model]))

    @cached_property
    def browser(self) -> Browser:
        browser = self._cleanup.enter_context(chromium())
        expect.set_options(timeout=PATIENCE)
        return browser

    def new_file(self, ending: str) -> Path:
        return self.folder / f"{next(self._numbers)}.{ending}"

    def timeline(self, scene: Scene) -> Path:
        scene.save(path := self.new_file("txt"))
        return path

    def reference(self, size: Size) -> Path:
        """Different each time, since a reference that has been heard once is remembered."""
        noise = np.random.default_rng(next(self._numbers)).normal(0, 0.1, (2, SECONDS * size.times * 48_000))
        write_audio(path := self.new_file("wav"), noise.astype(np.float32), 48_000)
        return path


class Way:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def prepare(self, row: str, size: Size) -> Action | None:
        """None for a task that this way does not offer."""
        task = getattr(self, f"time_{row.replace('-', '_')}", None)
        return task(size) if task else None


class Python(Way):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._takes: dict[Size, Take] = {}

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.setting.model)

    def _take(self, size: Size) -> Take:
        return self._takes.get(size) or self._engine.render(size.sound, 1)

    def time_start_up(self, _: Size) -> Action:
        code = f"from engine import Engine; Engine({self.setting.model!r})"
        return partial(subprocess.run, [sys.executable, "-c", code], check=True)

    def time_planning(self, size: Size) -> Action:
        return lambda: make_plan(Scene.parse(size.text))

    def time_rendering(self, size: Size) -> Action:
        engine = self._engine
        return lambda: self._takes.update({size: engine.render(size.sound, 1)})

    def time_restyling(self, size: Size) -> Action:
        return partial(self._engine.render, Scene(events=size.sound.events, reference=self.setting.reference(size)), 1)

    def time_spectrogram(self, size: Size) -> Action:
        return partial(save_picture, self._take(size), self.setting.new_file("png"))

    def time_import(self, size: Size) -> Action:
        return partial(Scene.load, self.setting.timeline(Scene.parse(size.text)))

    def time_export(self, size: Size) -> Action:
        return partial(self._take(size).save, self.setting.new_file("flac"))


class CommandLine(Way):
    """Every figure includes starting the program. A finished take comes from a project."""

    def _command(self, *arguments: str | Path) -> Action:
        return partial(subprocess.run, [CUELINE, *arguments], check=True, stdout=subprocess.DEVNULL)

    def _render(self, *arguments: str | Path) -> Action:
        return self._command("render", "--model", self.setting.model, *arguments)

    def _project(self, size: Size) -> Path:
        return self.setting.folder / f"{size.times}.cueline"

    def _from_project(self, size: Size, *arguments: str | Path) -> Action:
        if not self._project(size).exists():
            self.time_rendering(size)()
        return self._render("--project", self._project(size), *arguments)

    def time_start_up(self, _: Size) -> Action:
        return self._command("--help")

    def time_planning(self, size: Size) -> Action:
        return self._command("plan", size.text)

    def time_rendering(self, size: Size) -> Action:
        self._project(size).unlink(missing_ok=True)
        outputs = "--project", self._project(size), "-o", self.setting.new_file("wav")
        return self._render("--timeline", self.setting.timeline(size.sound), *outputs)

    def time_restyling(self, size: Size) -> Action:
        inputs = "--timeline", self.setting.timeline(size.sound), "--reference", self.setting.reference(size)
        return self._render(*inputs, "-o", self.setting.new_file("wav"))

    def time_spectrogram(self, size: Size) -> Action:
        return self._from_project(size, "--spectrogram", self.setting.new_file("png"))

    def time_import(self, size: Size) -> Action:
        return self._command("plan", "--timeline", self.setting.timeline(Scene.parse(size.text)))

    def time_export(self, size: Size) -> Action:
        return self._from_project(size, "-o", self.setting.new_file("flac"))


class Page(Way):
    """From the click to the result on the screen."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._rendered: dict[Size, Editor] = {}

    def _editor(self, scene: Scene | None = None) -> Editor:
        editor = Editor(self.setting.browser, self.setting.server.address)
        if scene:
            editor.load([(event.text, event.start, event.end) for event in scene.events], scene.duration)
        return editor

    def _with_take(self, size: Size) -> Editor:
        if size not in self._rendered:
            self.time_rendering(size)()
        return self._rendered[size]

    def time_start_up(self, _: Size) -> Action:
        browser = self.setting.browser
        self.setting.stop_server()
        return lambda: Editor(browser, self.setting.server.address)

    def time_planning(self, size: Size) -> Action:
        editor = self._editor()
        editor["#prompt"].fill(size.text)

        def plan() -> None:
            editor.button("To timeline").click()
            expect(editor[".event"]).to_have_count(EVENTS * size.times)
            editor.wait_for_plan()

        return plan

    def time_rendering(self, size: Size) -> Action:
        self._rendered[size] = editor = self._editor(size.sound)
        return partial(_generate, editor)

    def time_restyling(self, size: Size) -> Action:
        editor, reference = self._editor(size.sound), self.setting.reference(size)

        def restyle() -> None:
            editor.chooser("Upload").set_files(reference)  # by its path, since Playwright passes bytes at only 2 MB a second
            expect(editor["#reference-name"]).to_have_text(reference.name)
            _generate(editor)

        return restyle

    def time_spectrogram(self, size: Size) -> Action:
        editor = self._with_take(size)

        def show() -> None:
            editor.button("Spectrogram").click()
            editor.page.wait_for_selector("#plot .heatmaplayer image")
            editor.page.keyboard.press("Escape")

        return show

    def time_import(self, size: Size) -> Action:
        scene = Scene.parse(size.text)
        return partial(self._editor().load, [(event.text, event.start, event.end) for event in scene.events], scene.duration)

    def time_export(self, size: Size) -> Action:
        return partial(self._with_take(size).deliver, format="flac")


def _generate(editor: Editor) -> None:
    """The take starts to play by itself, which would slow whatever is timed next."""
    editor.generate()
    editor.button("Pause").evaluate_all("buttons => buttons.forEach((button) => button.click())")


class Api(Way):
    """A render includes encoding and downloading its file."""

    @cached_property
    def _client(self) -> Client:
        return self.setting.server.client(self.setting.folder)

    def time_start_up(self, _: Size) -> Action:
        self.setting.stop_server()
        return lambda: self.setting.server.client(self.setting.folder)

    def time_planning(self, size: Size) -> Action:
        return partial(self._client.predict, size.text, api_name="/plan")

    def time_rendering(self, size: Size) -> Action:
        return partial(self._client.predict, size.sound.model_dump(), api_name="/render")

    def time_restyling(self, size: Size) -> Action:
        reference = handle_file(self.setting.reference(size))
        return partial(self._client.predict, size.sound.model_dump(), reference=reference, api_name="/render")
