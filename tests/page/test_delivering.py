"""The delivery dialog, and projects."""

import io
from contextlib import closing
from zipfile import ZipFile

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from bench.browser import Editor
from engine import Event, Scene
from engine.delivery.meter import measure_file
from engine.project import Project
from webui.limits import LIMITS

from .checks import RATE, downloaded, expect_events, press, problem, samples_in, stems_of, take_number
from .media import recording

DOG, CAT = ("dog", 0, 1), ("cat", 1, 2)


def test_every_choice_reaches_the_file_and_stems_sum_to_the_mix(editor):
    stems_of(editor, [DOG, CAT], 3)
    editor.button("Deliver").click()
    expect(editor["[name=what][value=video]"]).to_be_disabled()
    editor["[name=loudness]"].fill("-30")
    editor["#delivery-start"].fill("01:00:00:99")
    editor.button("Download").click()
    expect(problem(editor, "delivery")).to_contain_text("Give a timecode")
    editor["#delivery-start"].fill("01:00:00:00")
    file = editor.deliver(depth="16", rate="44100")
    with av.open(file) as container:
        sound = container.streams.audio[0]
        assert (sound.cctx.name, sound.cctx.rate, container.metadata["time_reference"]) == (
            "pcm_s16le",
            44_100,
            str(3600 * 44_100),
        )
    assert measure_file(file).loudness == pytest.approx(-30, abs=0.2)
    with av.open(editor.deliver(format="opus")) as container:
        assert container.streams.audio[0].cctx.codec.canonical_name == "opus"
    with ZipFile(editor.deliver("stems", depth="float")) as stems:
        mix, dog, cat = (samples_in(io.BytesIO(stems.read(f"{name}.wav")), 44_100) for name in ("mix", "dog", "cat"))
    assert dog.any() and cat.any()
    np.testing.assert_allclose(dog + cat, mix, atol=1e-6)


def test_a_project_plays_the_same_in_another_browser_with_no_render(editor, engine, browser, address, shelf, monkeypatch):
    editor.load([DOG, CAT], 4)
    editor.event().click()
    editor.choose("Upload", "rex.wav", recording(1))
    expect(editor["#reference-name"]).to_have_text("rex.wav")
    editor.button("Stems").click()
    editor.generate()
    kept = engine.last.take.audio
    editor.tab("Takes")
    editor.button("Keep take 1").click()
    editor.drag(editor.event(1), 1)
    editor.wait_for_remix()
    moved, project = engine.remixed.audio, editor.download(editor.button("Save")).read_bytes()
    with monkeypatch.context() as patch:  # as on another machine
        patch.setattr(shelf, "kept_for", 0)
        with shelf.adding(8000, 1):
            pass

    other = Editor(browser, address)
    with closing(other.page.context):
        other.choose("Open", "yard.cueline", project)
        expect(other.event()).to_have_accessible_name("dog, 0 s to 1 s, with a reference")
        other.reload()
        expect(other["#stale"]).to_be_hidden()
        np.testing.assert_array_equal(downloaded(other), moved)
        other.event().click()
        expect(other["#reference-name"]).to_have_text("rex.wav")
        other.drag(other.event(1), -1)
        other.wait_for_remix()
        np.testing.assert_array_equal(downloaded(other), kept)
        other.tab("Takes")
        expect(other.button("Keep take 1")).to_have_attribute("aria-pressed", "true")
        assert len(Project.load(other.download(other.button("Save"))).takes) == 2
        assert other.errors == []
    assert len(engine.sampled) == 1


def test_every_kept_remix_is_saved_and_only_in_its_own_project(editor, monkeypatch):
    monkeypatch.setattr("webui.shelf.REMIXES_KEPT", 1)
    stems_of(editor, [DOG], 2.5)
    editor.tab("Takes")
    for number in (1, 2, 3):
        editor.drag(editor.event(), 0.5)
        editor.wait_for_remix()
        editor.button(f"Keep take {number}").click()
    first = editor.download(editor.button("Save"))
    editor.choose("Open", "yard.cueline", first.read_bytes())
    expect(editor["#status"]).to_contain_text("Opened")
    for file in (first, editor.download(editor.button("Save"))):
        assert [take.plan.events[0].start for take in Project.load(file).takes] == [0.5, 1, 1.5]
    expect(editor["#status"]).to_contain_text("Left out 3 starred takes")


def test_a_project_from_python_remixes_and_a_bad_one_changes_nothing(editor, engine, tiny, tmp_path, monkeypatch):
    (voice := tmp_path / "rex.wav").write_bytes(recording(1))
    scene = Scene(
        duration=4, events=[Event(text="dog", start=0, end=1, reference=voice, seed=2**62 + 1), Event(text="cat", start=1, end=2)]
    )
    take = tiny.render(scene, 1, mix="stems")
    idea = Scene(caption="an idea for later", reference=voice)
    Project(scene, mix="stems", takes=[take], editor={"takes": "of another program"}, drafts=[idea]).save(
        path := tmp_path / "yard.cueline"
    )
    editor.load([("rain", 0, 2)], 2)
    editor.choose("Open", "cut.cueline", path.read_bytes()[:-100])
    expect(problem(editor, "file")).to_contain_text("cut.cueline: It is damaged")
    with monkeypatch.context() as patch:
        patch.setattr(LIMITS, "project", 1 << 20)
        editor.choose("Open", path.name, path.read_bytes())
        expect(problem(editor, "file")).to_contain_text("limit")
    expect_events(editor, ("rain", 0, 2))

    editor.choose("Open", path.name, path.read_bytes())
    expect(editor[".event"]).to_have_count(2)
    editor.event().click()
    expect(editor["#reference-end"]).to_have_value("1")
    editor.drag(editor.event(1), 1)
    editor.wait_for_remix()
    take_number(editor, 2)
    np.testing.assert_array_equal(downloaded(editor)[:, : RATE // 2], take.audio[:, : RATE // 2])
    assert engine.sampled == []
    [draft] = Project.load(editor.download(editor.button("Save"))).drafts
    assert (draft.caption, draft.reference.file.read_bytes()) == (idea.caption, voice.read_bytes())
    press(editor, "Control+z", "Control+z")
    expect_events(editor, ("rain", 0, 2))
