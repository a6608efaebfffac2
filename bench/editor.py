"""How smooth and how light the page is. Run as `python -m bench.editor`."""

from __future__ import annotations

import time
from collections.abc import Callable
from random import Random

import numpy as np
from playwright.sync_api import expect

from bench.browser import Editor, chromium, serving
from engine.render import Engine

EVENTS, LANES, SECONDS = 500, 12, 120
MOVES = 240
LONG_TAKE = 600  # seconds
DRAGS = 12
MINUTE = [
    ("rain falling", 0, 60),
    ("crickets chirping", 0, 60),
    *(("a dog barking", start, start + 2) for start in (10, 25, 48)),
    *(("footsteps", start, start + 4) for start in (4, 33)),
    ("thunder rumbling", 17, 23),
    ("knocking on a door", 40, 42),
    ("a door creaking", 43, 46),
]

RECORD_FRAMES = """() => {
    window.frameTimes = [];
    const note = (time) => { frameTimes.push(time); window.frameRequest = requestAnimationFrame(note); };
    requestAnimationFrame(note);
}"""
STOP_RECORDING = "() => { cancelAnimationFrame(frameRequest); return frameTimes; }"

# Milliseconds from each release to the end of the player's cross-fade to the new mix, and to its picture being whole.
TIME_REMIXES = """() => {
    Object.assign(window, { heard: [], drawn: [] });
    let released, context;
    addEventListener("pointerup", ({ timeStamp }) => (released = timeStamp), true);
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (...times) { context = this.context; start.apply(this, times); };
    const ramp = AudioParam.prototype.linearRampToValueAtTime;
    AudioParam.prototype.linearRampToValueAtTime = function (value, end) {
        if (value === 1) heard.push(performance.now() - released + 1000 * (end - context.currentTime));
        return ramp.call(this, value, end);
    };
    const canvas = document.getElementById("take");
    new MutationObserver(([{ oldValue }]) => {
        if (oldValue === "true" && canvas.ariaBusy === "false") drawn.push(performance.now() - released);
    }).observe(canvas, { attributeFilter: ["aria-busy"], attributeOldValue: true });
}"""


def main() -> None:
    with serving(Engine("starter")) as address, chromium() as browser:
        began = time.perf_counter()
        editor = Editor(browser, address)
        print(f"page ready in {time.perf_counter() - began:.2f} s")
        dragging(editor)
        remixing(Editor(browser, address))
        long_take(Editor(browser, address))


def dragging(editor: Editor) -> None:
    draw = Random(0)
    slot = SECONDS * LANES / (EVENTS + LANES)
    starts = [round((number // LANES + draw.uniform(0, 0.2)) * slot, 2) for number in range(EVENTS)]
    editor.load([(f"sound {number % LANES}", start, start + 2) for number, start in enumerate(starts)], SECONDS)
    event = editor.event(10 * LANES + 2)
    _drag(editor, f"move 1 of {EVENTS} events", editor.centre(event))
    _drag(editor, f"trim 1 of {EVENTS} events", editor.centre(event.locator("[data-edge=end]")))
    editor.page.keyboard.press("Control+a")
    _drag(editor, f"move all {EVENTS} events", editor.centre(event))


def _drag(editor: Editor, name: str, start: tuple[float, float]) -> None:
    page, (x, y) = editor.page, start
    page.mouse.move(x, y)
    page.mouse.down()
    calls = len(editor.requests)
    page.evaluate(RECORD_FRAMES)
    page.mouse.move(x + 2 * MOVES, y, steps=MOVES)  # Chromium takes one move a frame
    gaps = np.diff(page.evaluate(STOP_RECORDING))
    calls = len(editor.requests) - calls
    page.mouse.up()
    editor.button("Undo").click()
    editor.wait_for_plan()
    late = np.mean(gaps > 25)
    print(f"{name}: {1000 / gaps.mean():.1f} frames a second, {late:.1%} of frames late, {calls} server calls before release")


def remixing(editor: Editor) -> None:
    editor.load(MINUTE, 60)
    editor.button("Stems").click()
    editor.button("Loop the selection").click()
    editor.page.set_default_timeout(0)
    editor.button("Generate").click()
    editor["#take-tools"].wait_for()
    editor.wait_for_take()
    editor.page.evaluate(TIME_REMIXES)
    editor.page.keyboard.press("Home")
    for count in range(1, DRAGS + 1):
        editor.drag(editor.event(2), 3 if count % 2 else -3)
        editor.page.wait_for_function(f"() => heard.length === {count} && drawn.length === {count}", polling=100)
    print(f"release of a drag, with stems, {len(MINUTE)} events in 60 s, while playing ({DRAGS} drags):")
    for name in ("heard", "drawn"):
        seconds = np.array(editor.page.evaluate(name)) / 1000
        print(f"  new mix {name} after: median {np.median(seconds):.2f} s, slowest {seconds.max():.2f} s")
    editor.button("Pause").click()


def long_take(editor: Editor) -> None:
    editor.load(
        [("rain falling", 0, LONG_TAKE), *(("thunder", start, start + 5) for start in range(20, LONG_TAKE, 60))], LONG_TAKE
    )
    editor.page.set_default_timeout(0)
    print(f"a take of {LONG_TAKE // 60} minutes:")
    editor.button("Generate").click()
    _timed("starts playing after", editor.button("Pause").wait_for)
    _timed("is whole after another", editor["#take-tools"].wait_for)
    _timed("reload, with its waveform and spectrogram", editor.reload, editor.wait_for_take)
    _timed("interactive spectrogram", editor.button("Spectrogram").click, expect(editor["#plot .hm image"]).to_be_attached)
    for part in ("tile", "plot"):
        sizes = editor.page.evaluate(
            f"performance.getEntries().filter(e => e.name.includes('/{part}?')).map(e => e.transferSize)"
        )
        print(f"  data for {part}s: {sum(sizes) / 1000:.0f} kB")
    editor.page.keyboard.press("Escape")
    _timed("picture download", lambda: editor.deliver("spectrogram"))


def _timed(name: str, *steps: Callable[[], object]) -> None:
    began = time.perf_counter()
    for step in steps:
        step()
    print(f"  {name}: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
