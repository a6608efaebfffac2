import hashlib
import json
import shutil
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from engine import CuelineError, Event, Project, Reference, Scene, Settings, Take
from engine.audio.write import write_audio
from engine.cli import main
from engine.formats.references import with_references
from engine.planning.planner import make_plan
from engine.source import Asked, Source


def recording(path, pitch=9):
    write_audio(path, np.sin(np.arange(8000, dtype=np.float32) / pitch)[None] / 2, 32_000)
    return path


def by_content(scene):
    """The same for two scenes whose references have the same names and bytes, wherever they lie."""
    return with_references(scene, lambda file: f"{hash(file.read_bytes())}/{file.name}")


@pytest.fixture
def project(tmp_path):
    dog, other = recording(tmp_path / "mine" / "chien aboyé.wav"), recording(tmp_path / "mine" / "old" / "chien aboyé.wav", 5)
    events = [
        Event(text="a dog", start=0, end=0.02, reference=Reference(file=dog, strength=0.5), id="a", gain=-3, locked=True),
        Event(text="a dog", start=0.03, end=0.05, reference=dog, seed=2**63 - 1),
    ]
    scene = Scene(caption="a dog, and rain", events=events, mute=["rain"])
    plan = replace(make_plan(scene.with_event(1, reference=other)), notes=("a note",), replies={"question": "reply"})
    noise = np.random.default_rng(0).standard_normal((1600, 2), np.float32).T  # not contiguous, like the page's
    sources = tuple(Source((Asked(sound.text, sound.start, sound.end, "voice"),), 3, noise[:, :99]) for sound in plan.sounds)
    stems = Take(noise, 32_000, 7, plan, "toy", ("a note",), "Free.", Settings(steps=3), "stems", True, sources)
    blend = Take(noise[:1] * 0, 32_000, 8, plan, "toy", sources=(Source((), 8, noise.astype(np.float16)),))
    return Project(scene, Settings(beta=0.5), "stems", True, [stems, blend, stems], {"lanes": [{"name": " 梟 ", "zoom": 1e-9}]})


@pytest.fixture
def saved(project, tmp_path):
    project.save(tmp_path / "p.cueline")
    return tmp_path / "p.cueline"


def rewrite(path, change=lambda document: None, members=(), compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    change(document := json.loads(content["project.json"]))
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in {**content, "project.json": json.dumps(document), **dict(members)}.items():
            archive.writestr(name, data)


def test_everything_comes_back_on_a_machine_without_the_recordings(project, saved, tmp_path):
    scene, take_scene = by_content(project.scene), by_content(project.takes[0].plan.scene)
    shutil.rmtree(tmp_path / "mine")
    loaded = Project.load(saved, tmp_path / "unpacked")
    assert loaded.scene.events[0].reference.file.is_relative_to(tmp_path / "unpacked")
    assert by_content(loaded.scene) == by_content(Scene.load(saved)) == scene
    assert (loaded.settings, loaded.mix, loaded.loop, loaded.editor) == (project.settings, "stems", True, project.editor)
    for old, new in zip(project.takes, loaded.takes, strict=True):
        for name in {field.name for field in fields(Take)} - {"audio", "plan", "sources"}:
            assert getattr(new, name) == getattr(old, name)
        assert new.audio.tobytes() == old.audio.tobytes() and by_content(new.plan.scene) == take_scene
        assert (new.plan.to_dict(), new.plan.notes, new.plan.replies) == (old.plan.to_dict(), old.plan.notes, old.plan.replies)
        assert [sound.text for sound in new.plan.sounds] == ["a dog", "a dog", "rain"]
        for before, after in zip(old.sources, new.sources, strict=True):
            assert (after.sounds, after.seed, after.values.tobytes()) == (before.sounds, before.seed, before.values.tobytes())
    loaded.save(tmp_path / "again.cueline")
    assert (tmp_path / "again.cueline").read_bytes() == saved.read_bytes()


def test_what_takes_share_is_stored_once(saved):
    folders = [name.partition("/")[0] for name in zipfile.ZipFile(saved).namelist()]
    assert (folders.count("references"), folders.count("arrays")) == (2, 4)


@pytest.mark.parametrize("mix", ["blend", "stems"])
def test_editing_goes_on_from_a_loaded_take(tiny, tmp_path, mix):
    dog = Event(text="a dog", start=0, end=0.3, reference=recording(tmp_path / "dog.wav"))
    take = tiny.render(scene := Scene(events=[dog, Event(text="a bell", start=1.2, end=1.5)]), 1, mix=mix)
    Project(scene).with_take(take).save(tmp_path / "p.cueline")
    loaded = Project.load(tmp_path / "p.cueline")
    edited = tiny.render(loaded.scene.with_event(1, text="a cat"), 2, previous=loaded.takes[-1])
    assert np.array_equal(edited.audio, tiny.render(scene.with_event(1, text="a cat"), 2, previous=take).audio)
    assert np.array_equal(edited.audio[:, :32_000], take.audio[:, :32_000])


def test_a_scene_taken_out_of_a_project_keeps_its_references(project, saved, tmp_path):
    assert main(["plan", "--timeline", str(saved), "-o", str(tmp_path / "out" / "scene.json")]) == 0
    scene = Scene.load(tmp_path / "out" / "scene.json")
    assert scene.events[0].reference.file.is_relative_to(tmp_path / "out") and by_content(scene) == by_content(project.scene)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scene": Scene(caption="rain", reference="gone.wav")}, "gone.wav"),
        ({"editor": {"audio": b"bytes"}}, "not plain JSON"),
        ({"editor": {"text": "x" * 4_000_000}}, "4 MB"),
        ({"editor": {"deep": json.loads("[" * 31 + "]" * 31)}}, "nesting"),
        ({"mix": "layers"}, "mix"),
    ],
)
def test_a_failed_save_leaves_the_old_project(project, saved, changes, message):
    before = saved.read_bytes()
    with pytest.raises(CuelineError, match=message):
        replace(project, **changes).save(saved)
    assert saved.read_bytes() == before and {file.name for file in saved.parent.iterdir()} == {"mine", "p.cueline"}


def test_a_take_that_could_not_be_opened_again_is_not_saved(project, saved):
    take = project.takes[1]
    for audio in (take.audio[:, 1:], take.audio + np.nan):
        with pytest.raises(CuelineError, match="take"):
            replace(project, takes=[replace(take, audio=audio)]).save(saved)


def test_a_project_cannot_name_a_file_outside_itself(saved, tmp_path):
    outside = recording(tmp_path / "private.wav", 3)
    before = outside.read_bytes()
    for name in (str(outside), "../private.wav", "../../private.wav", "..\\..\\private.wav", ".."):
        rewrite(saved, lambda document, name=name: document["scene"].update(reference={"file": name}))
        with pytest.raises(CuelineError, match="not inside it"):
            Project.load(saved, tmp_path / "unpacked")
        rewrite(saved, members={name: b"its own"})
        file = Project.load(saved, tmp_path / "unpacked").scene.reference.file
        assert file.resolve().parent.parent == tmp_path / "unpacked" and file.read_bytes() == b"its own"
    assert outside.read_bytes() == before


@pytest.mark.parametrize(
    ("members", "limits", "message"),
    [
        ({"padding": bytes(2_000_000)}, {"largest": 1_000_000}, "limit is 1 MB"),
        ({}, {"largest_json": 1000}, "scenes and plans"),
        ({}, {"most_members": 5}, "5 files"),
        ({f"{number}{'x' * 60_000}": b"" for number in range(20)}, {"most_members": 100}, "100 files"),
        ({}, {"deepest": 4}, "nested"),
        ({"project.json": "[" * 100_000}, {}, "not valid JSON"),
        ({"project.json": "[]"}, {}, "not a Cueline project"),
    ],
)
def test_past_a_limit_nothing_is_unpacked(saved, tmp_path, members, limits, message):
    rewrite(saved, members=members)
    with pytest.raises(CuelineError, match=message):
        Project.load(saved, tmp_path / "unpacked", **limits)
    assert not (tmp_path / "unpacked").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.update(cueline=2, novelty=1), "Update Cueline"),
        (lambda document: document["scene"].update(duration=0.01), "past the scene's end"),
        (lambda document: document["takes"][0].update(rate=48_000), "audio does not fit"),
        (lambda document: document["takes"][0]["sources"].pop(), "audio does not fit"),
        (lambda document: document["takes"][0]["audio"].update(dtype="object"), "dtype"),
        (lambda document: document["takes"][0]["sources"][0]["values"].update(shape=[2, 100]), "size"),
        (lambda document: document["takes"][0]["sources"][1]["values"].update(shape=[1, 198]), "two shapes"),
        (lambda document: document["takes"][0]["plan"]["windows"].pop(1), "plan does not fit"),
        (lambda document: document["takes"][0]["plan"]["windows"][0].update(sounds=[9]), "plan does not fit"),
    ],
)
def test_a_document_that_does_not_add_up_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(CuelineError, match=f"^p.cueline: .*({message})"):
        Project.load(saved)


def test_a_compression_with_no_bound_is_refused(saved):
    rewrite(saved, compression=zipfile.ZIP_BZIP2)
    with pytest.raises(CuelineError, match="compressed"):
        Project.load(saved)


def test_damage_anywhere_is_refused_in_one_line_or_changes_nothing(project, saved, tmp_path):
    whole, generator, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for trial in range(100):
        data = bytearray(whole)
        data[-generator.integers(1, 600 if trial % 2 else len(whole))] ^= 1 << generator.integers(8)  # often in its directory
        saved.write_bytes(data if trial % 10 else whole[: generator.integers(len(whole))])
        try:
            loaded = Project.load(saved, tmp_path / "unpacked")
        except CuelineError as error:
            refused += len(str(error).splitlines()) == 1
        else:
            assert by_content(loaded.scene) == by_content(project.scene)
            assert np.array_equal(loaded.takes[0].audio, project.takes[0].audio)
    assert refused > 50


def test_a_project_of_the_first_version_opens_whole():
    """The starter made this file. Never make it again: later versions must go on opening it."""

    def digest(content):
        return hashlib.sha256(content).hexdigest()[:16]

    project = Project.load(Path(__file__).parent / "fixtures" / "version-1.cueline")
    (event,), (blend, stems) = project.scene.events, project.takes
    assert (event.text, event.start, event.end, event.id, event.pan) == ("an engine idling", 0.07, 0.1, "car", -1)
    assert (event.reference.file.name, digest(event.reference.file.read_bytes())) == ("my engine.opus", "222b3e85b92ff919")
    assert (project.mix, project.editor) == ("stems", {"note": "kept as it is"})
    assert [digest(take.audio.tobytes()) for take in project.takes] == ["a8d636cfae6f9bf6", "220c7ac880dcb18d"]
    assert (blend.mix, blend.seed, blend.model, blend.plan.scene) == ("blend", 7, "starter", project.scene)
    assert "non-commercial" in blend.terms and blend.sources[0].values.shape == (3, 129)
    np.testing.assert_allclose(stems.stems["an engine idling"], stems.audio, atol=1e-6)
