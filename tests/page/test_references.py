"""Reference recordings in the page."""

import pytest
from playwright.sync_api import expect

from .checks import problem
from .media import recording

DROP = """(node, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.wav"));
    node.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_upload_trim_strength_preview_and_comparison(editor, engine):
    editor.load([("dog", 0, 1), ("rain", 1, 2)], duration=2)
    editor.event().click()
    editor.choose("Upload", "<b>rex.wav", recording())
    expect(editor["#reference-name"]).to_have_text("<b>rex.wav")
    box = editor.box(editor["#trim"])
    editor.sweep((box["x"] + 2, box["y"] + 20), (box["x"] + box["width"] / 4, box["y"] + 20))
    editor.type_in("#reference-end", 3)
    editor["#strength"].fill("1.5")
    editor.button("Play the reference").click()
    expect(editor.button("Stop the reference")).to_be_visible()
    editor.generate()
    dog, rain = engine.last.take.plan.events
    assert (dog.reference.start, dog.reference.end, dog.reference.strength) == pytest.approx((1, 3, 1.5), abs=0.02)
    assert dog.reference.file.read_bytes() == recording()
    assert rain.reference is None
    expect(editor["#comparison img[src]:visible"]).to_have_count(2)
    editor.button("Remove the reference").click()
    expect(editor["#stale"]).to_be_visible()


def test_a_dropped_file_outlives_a_reload_and_the_server_forgetting_it(editor, engine, shelf, monkeypatch):
    editor.load([("dog", 0, 1), ("rain", 1, 2)], duration=2)
    with editor.page.expect_response("**/upload/reference?*") as upload:
        editor.event(1).evaluate(DROP, list(recording(0.5)))
    expect(editor.event(1)).to_contain_class("styled")
    first_copy = shelf.get(upload.value.json()["key"]).recording
    with monkeypatch.context() as patch:
        patch.setattr(shelf, "kept_for", 0)
        with shelf.adding(8000, 1):
            assert not first_copy.exists()
    editor.reload()
    editor.generate()
    assert engine.last.take.plan.events[1].reference.file.read_bytes() == recording(0.5)


def test_the_microphone_gives_the_scene_a_reference(editor, engine):
    editor.load([("dog", 0, 1)], duration=1)
    editor.page.evaluate("""() => {
        const start = MediaRecorder.prototype.start;
        MediaRecorder.prototype.start = function () { window.microphone = this.stream.getTracks()[0]; start.call(this); };
    }""")
    editor.button("Record").click()
    editor.page.wait_for_function("() => window.microphone?.stats.deliveredFramesDuration > 1500")
    editor.button("Stop").click()
    expect(editor["#reference-name"]).to_have_text("Microphone recording")
    assert editor.page.evaluate("microphone.readyState") == "ended"
    editor.generate()
    assert engine.last.take.plan.scene.reference.end > 1


def test_an_example_reference(editor):
    editor["#reference-examples"].select_option(index=1)
    expect(editor["#reference-name"]).to_contain_text(".flac")
    expect(editor["#reference-picture[src]"]).to_be_visible()


def test_a_bad_recording_is_named_and_the_good_one_stays(editor):
    editor.choose("Upload", "good.wav", recording())
    expect(editor["#reference-name"]).to_have_text("good.wav")
    editor.choose("Upload", "hush.wav", recording(level=0))
    expect(problem(editor, "reference")).to_contain_text("hush.wav is silent")
    editor.choose("Upload", "notes.txt", b"not a sound")
    expect(problem(editor, "reference")).to_contain_text("notes.txt is not audio")
    expect(editor["#reference-name"]).to_have_text("good.wav")
