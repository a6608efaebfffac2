"""Video, timecode and the guide lane."""

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from engine.timecode import format_timecode

from .checks import downloaded, listen, press, problem
from .media import GREY_STEP, recording, video

# Whether the monitor shows a grey of this level.
SHOWS = """(level) => {
    const shown = document.querySelector("#monitor > :not([hidden])");
    if (!(shown.readyState >= 2 || (shown.complete && shown.naturalWidth))) return false;
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(shown, 0, 0, 1, 1);
    return Math.abs(context.getImageData(0, 0, 1, 1).data[1] - level) < 3;
}"""


def expect_frame(editor, number):
    editor.page.wait_for_function(SHOWS, arg=GREY_STEP * number)


def packets(file):
    with av.open(file) as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size], len(container.streams.audio)


def test_the_picture_follows_and_is_exported_untouched(editor, tmp_path):
    (reel := tmp_path / "reel.webm").write_bytes(video(timecode="01:00:00:00"))
    editor.load([("dog", 1, 2)], 3)
    editor.tab("Picture")
    editor.choose("Load a video", "notes.mp4", b"not a video")
    expect(problem(editor, "video")).to_contain_text("notes.mp4 is not a video")
    editor.choose("Load a video", reel.name, reel.read_bytes())
    expect(editor["#clock-total"]).to_have_text(" / 01:00:05:00")
    editor.page.mouse.click(editor.x_of(3.02), editor.centre(editor["#ruler"])[1])
    press(editor, "ArrowRight")
    expect(editor["#clock"]).to_have_text("01:00:03:01")
    expect_frame(editor, 73)

    editor.drag(editor.event().locator("[data-edge=end]"), 0.53, release=False)
    expect_frame(editor, 61)
    editor.page.mouse.up()
    expect_frame(editor, 73)
    press(editor, "ArrowLeft")
    expect(editor.event()).to_have_accessible_name("dog, 01:00:00:23 to 01:00:02:12")
    editor.type_in("#event-start-timecode", "01:00:00:24")
    expect(problem(editor, "times")).to_contain_text("Give a timecode")
    editor.type_in("#event-start-timecode", "01:00:00:12")

    editor.reload()
    expect(editor.event()).to_have_accessible_name("dog, 01:00:00:12 to 01:00:02:12")
    expect_frame(editor, 0)
    editor.button("Generate").click()
    editor.page.wait_for_function(
        "() => { const video = document.querySelector('video'); return !video.paused && video.currentTime > 0.2; }"
    )
    assert packets(editor.deliver("video")) == (packets(reel)[0], 1)


def test_a_codec_that_the_browser_lacks_is_shown_and_the_videos_sound_guides(editor):
    editor.tab("Picture")
    editor.choose("Load a video", "reel.mov", video("mov", "prores", "yuv422p10le", sound="pcm_s16le"))
    expect(editor["#guide-name"]).to_have_text("reel.mov")
    editor.page.mouse.click(editor.x_of(2.02), editor.centre(editor["#ruler"])[1])
    expect(editor["#still"]).to_be_visible()
    expect_frame(editor, 48)
    editor.button("Remove the video").click()
    expect(editor["#monitor, #guide-row"].filter(visible=True)).to_have_count(0)


def test_a_description_may_give_the_rulers_timecodes(editor):
    editor.tab("Picture")
    editor["#timecode-shown"].check()
    editor.type_in("#timecode-start", "01:00:00:00")
    editor["#prompt"].fill("a dog at 00:59:59:00")
    editor.button("To timeline").click()
    expect(problem(editor, "prompt")).to_contain_text("starts at 01:00:00:00")
    editor["#prompt"].fill("a dog at 01:00:01:05-01:00:02:00")
    editor.button("To timeline").click()
    editor.event().click()
    editor.tab("Edit")
    expect(editor["#event-start-timecode"]).to_have_value("01:00:01:05")
    expect(editor["#event-end-timecode"]).to_have_value("01:00:02:00")


def test_the_pages_timecode_agrees_with_the_engines(editor):
    editor.tab("Picture")
    editor.type_in("#timecode-start", "00:00:00;00")
    expect(problem(editor, "timecode")).to_contain_text("Drop-frame")
    for rate, fps, start in [
        ("23.976", 24000 / 1001, "00:00:00:00"),
        ("29.97df", 30000 / 1001, "00:00:00;00"),
        ("59.94df", 60000 / 1001, "00:00:00;00"),
    ]:
        editor["#timecode-fps"].select_option(label=rate.removesuffix("df"))
        editor.type_in("#timecode-start", start)
        times = [
            round((round(minute * 60 * fps) + step) / fps, 6) for minute in (1, 2, 9, 10, 11, 60, 119) for step in range(-8, 9)
        ]
        labels, back = editor.page.evaluate(
            """async (times) => {
                const { asTimecode, fromTimecode } = await import("./page/js/timecode.js");
                return [times.map(asTimecode), times.map(asTimecode).map(fromTimecode)];
            }""",
            times,
        )
        assert labels == [format_timecode(time, rate) for time in times]
        assert back == pytest.approx(times, abs=1e-5)


def test_a_guide_plays_in_step_with_the_take_and_is_not_exported(editor, engine):
    editor.load([("dog", 0, 1)], 1.5)
    editor.tab("Picture")
    editor.choose("Load a guide", "notes.txt", b"not a sound")
    expect(problem(editor, "guide")).to_contain_text("notes.txt")
    editor.choose("Load a guide", "dialogue.wav", recording())
    editor.type_in("#guide-offset", 0.5)
    editor.reload()
    expect(editor["#guide-wave"]).to_have_attribute("aria-busy", "false")
    listen(editor)
    editor.generate()
    editor.page.wait_for_function("() => heard.some((piece) => piece.channels === 2)")
    take, guide = editor.page.evaluate("heard")[:2]
    assert (take["channels"], guide["channels"], guide["when"] - take["when"]) == (1, 2, pytest.approx(0.5, abs=1e-6))
    np.testing.assert_array_equal(downloaded(editor), engine.last.take.audio)

    expect(editor.button("Play")).to_be_visible()
    editor.button("Mute the guide lane").click()
    editor.page.evaluate("heard.length = 0")
    editor.button("Play").click()
    editor.page.wait_for_function("() => heard.length")
    assert {piece["channels"] for piece in editor.page.evaluate("heard")} == {1}
