import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
from test_video import make_video, packets
from wavinfo import WavInfoReader

from engine import Project, Scene
from engine.audio.read import read_mono
from engine.audio.write import write_audio
from engine.cli import main

TEXT = "a dog barking at 0.5s-1s"
TWO = "a dog barking at 0.1s-0.4s, a door knock at 1.5s-2s"


@pytest.fixture
def cueline(tiny, tmp_path, monkeypatch):
    """Runs `cueline render` in an empty folder, with the model already loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("engine.render.Engine", lambda *_, **__: tiny)

    def run(*arguments):
        assert main(["render", *arguments]) == 0

    return run


def read(path):
    return soundfile.read(path, always_2d=True)[0].T


def test_render_matches_python_and_reports_its_seed_model_and_terms(tiny, tiny_model, tmp_path, capsys):
    out, picture = tmp_path / "take.wav", tmp_path / "take.png"
    options = ["--duration", "1.5", "-o", str(out), "--model", str(tiny_model), "--spectrogram", str(picture)]
    assert main(["render", TEXT, *options]) == 0
    said = capsys.readouterr().out
    assert "model tiny" in said and "non-commercial" in said
    take = tiny.render(Scene.parse(TEXT, 1.5), int(re.search(r"seed (\d+)", said)[1]))
    np.testing.assert_allclose(read_mono(out, take.rate), take.audio[0], atol=1e-6)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_reference_and_its_strength_reach_the_render(tiny_model, tmp_path):
    write_audio(tmp_path / "voice.wav", np.sin(np.arange(32_000, dtype=np.float32) / 9)[None] / 2, 32_000)

    def render(*options):
        assert main(["render", TEXT, "-o", str(tmp_path / "a.wav"), "--model", str(tiny_model), "--seed", "1", *options]) == 0
        return (tmp_path / "a.wav").read_bytes()

    voice = ["--reference", str(tmp_path / "voice.wav")]
    assert render(*voice) != render() == render(*voice, "--strength", "0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a dog at 5s-2s"], "not after"),
        (["a dog at 2s-12s", "--duration", "10"], "past the scene's end"),
        ([" "], "empty"),
        (["rain", "--duration", "nan"], "not nan s"),
        (["rain", "--duration", "1e9"], "2 hours"),
        (["rain"], "no model"),
        (["rain", "--seed", "x"], "--seed"),
        (["rain", "--seed", "-4"], "whole number"),
        (["rain", "--reference", "gone.wav"], "gone.wav"),
        (["rain", "-o", "take.doc"], ".wav"),
        (["rain", "-o", "take.mp4"], "--video"),
        (["rain", "-o", "take.flac", "--depth", "float"], "FLAC"),
        (["rain", "--spectrogram", "take.doc"], ".png"),
        (["rain", "--video", "gone.mp4"], "gone.mp4"),
        (["rain", "--loudness", "23"], "loudness"),
        (["rain", "--start", "01:00:00:12"], "frame rate"),
        (["rain", "--fps", "26.5"], "not a frame rate"),
        (["rain", "--mix", "blend", "--stems", "stems"], "--mix blend"),
        (["rain", "--takes", "0"], "--takes"),
        (["rain", "--project", "notes.txt"], ".cueline"),
        (["rain", "--project", "new.cueline", "--redo", "1-2"], "already has a take"),
        (["rain", "--previous", "1"], "--project"),
        (["--project", "new.cueline"], "Describe a scene"),
        ([TWO, "--event", "3"], "a door knock"),
        (["a dog at 00:59:00:00", "--start", "01:00:00:00"], "before the scene's start"),
        ([TWO, "--set", "3.gain=1"], "no event 3"),
        ([TWO, "--set", "1.volume=1"], "fade_in"),
        ([TWO, "--set", "1.gain=loud"], "gain"),
        ([TWO, "--set", "1.text="], "text"),
        ([TWO, "--set", "1.end=9", "--duration", "3"], "past the scene's end"),
        ([TWO, "--mute", "a do"], "no single lane"),
    ],
)
def test_a_mistake_is_one_line_before_the_model_loads_and_writes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["render", "-o", "take.wav", "--model", "./nowhere", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_stems_sum_to_the_output_in_the_asked_delivery(cueline, tmp_path):
    delivery = ["--rate", "48000", "--loudness", "-20", "--depth", "float", "--start", "00:00:10:12", "--fps", "24"]
    cueline(TWO, "-o", "a.wav", "--stems", "stems", "--loop", *delivery)
    stems = [read(file) for file in (tmp_path / "stems").glob("*.wav")]
    assert len(stems) == 2 and stems[0].shape == (2, 96_000)
    np.testing.assert_allclose(sum(stems), read("a.wav"), atol=1e-5)
    info = WavInfoReader("a.wav")
    assert (info.bext.time_reference, info.fmt.bits_per_sample, len(info.smpl.sample_loops)) == (504_000, 32, 1)


def test_a_project_is_edited_over_several_commands(cueline, capsys):
    cueline(TWO, "--project", "p.cueline", "-o", "first.wav")
    cueline("--project", "p.cueline", "--redo", "1.5-2", "-o", "second.wav")
    first, second, half = read("first.wav"), read("second.wav"), 32_000
    assert np.array_equal(first[:, :half], second[:, :half]) and not np.array_equal(first, second)
    cueline("--project", "p.cueline", "-o", "again.wav")
    assert np.array_equal(read("again.wav"), second) and len(Project.load("p.cueline").takes) == 2
    cueline("--project", "p.cueline", "--previous", "1", "--duration", "3", "-o", "longer.wav")
    assert read("longer.wav").shape[1] == 96_000 and np.array_equal(read("longer.wav")[:, :60_000], first[:, :60_000])
    for stretch, message in (("4-5", "Cannot redo"), ("2", "start and an end"), ("a-b", "not a time")):
        assert main(["render", "--project", "p.cueline", "--redo", stretch]) == 1 and message in capsys.readouterr().err


def test_a_project_loses_nothing_to_a_new_scene(cueline):
    unrendered = Scene(caption="an idea for later", duration=5)
    Project(unrendered, mix="stems", loop=True, editor={"zoom": 3}).save("p.cueline")
    cueline(TEXT, "--project", "p.cueline")
    project = Project.load("p.cueline")
    assert (project.scene, project.drafts, project.editor) == (Scene.parse(TEXT), (unrendered,), {"zoom": 3})
    assert (project.takes[0].mix, project.takes[0].loop) == ("stems", True)


def test_an_unchanged_take_is_exported_and_drawn_with_no_model(cueline, monkeypatch):
    cueline(TWO, "--project", "p.cueline", "-o", "first.wav")
    monkeypatch.delattr("engine.render.Engine")
    cueline("--project", "p.cueline", "-o", "again.wav", "--spectrogram", "again.png")
    assert np.array_equal(read("again.wav"), read("first.wav"))
    for change in (["--loop"], ["--mix", "stems"], ["--model", "starter"], ["--set", "1.end=0.5"]):
        with pytest.raises(ImportError):
            cueline("--project", "p.cueline", *change)


def test_events_are_set_and_keep_what_was_set_through_a_new_description(cueline):
    write_audio(Path("rex.wav"), np.sin(np.arange(16_000, dtype=np.float32) / 9)[None] / 2, 32_000)
    cueline(TWO, "--project", "p.cueline", "--mix", "stems", "--set", "1.reference=rex.wav", "--set", "2.gain=-6")
    cueline("--project", "p.cueline", "--set", "2.start=2", "--set", "2.fade-out=0.1", "--set", "1.locked=yes")
    cueline("a door knock at 0s-0.2s, a door knock at 2s-2.5s, a dog barking at 1s-1.3s", "--project", "p.cueline")
    first, moved, retyped = Project.load("p.cueline").takes
    assert moved.plan.duration == 2.5
    assert [(e.start, e.gain, e.fade_out, e.locked, e.reference and e.reference.file.name) for e in retyped.plan.events] == [
        (0, 0, 0, False, None),
        (2, -6, 0.1, False, None),
        (1, 0, 0, True, "rex.wav"),
    ]
    assert np.array_equal(retyped.clip(1), first.clip(1)) and np.array_equal(retyped.clip(2), first.clip(0))


def test_mute_and_solo_only_remix(cueline):
    cueline(TWO, "--project", "p.cueline", "--mute", "DOG", "-o", "knock.wav")
    cueline("--project", "p.cueline", "--mute", "", "--solo", "dog", "-o", "dog.wav")
    cueline("--project", "p.cueline", "--solo", "", "-o", "both.wav")
    assert not read("knock.wav")[:, :47_000].any() and not read("dog.wav")[:, 47_000:].any()
    np.testing.assert_allclose(read("knock.wav") + read("dog.wav"), read("both.wav"), atol=1e-6)


def test_variations_of_one_event_are_numbered_files_and_one_shots(cueline):
    cueline(TWO, "--takes", "2", "--event", "2", "-o", "take.flac", "--one-shots", "knocks.zip")
    first, second = read("take-01.flac"), read("take-02.flac")
    assert np.array_equal(first[:, :47_000], second[:, :47_000]) and not np.array_equal(first, second)
    assert zipfile.ZipFile("knocks.zip").namelist() == ["a door knock 01.flac", "a door knock 02.flac"]


@pytest.mark.parametrize(("text", "warnings"), [(TWO, 0), (f"{TWO}, rain throughout", 1)])
def test_one_shots_from_a_blend_say_when_they_hold_other_sounds(cueline, capsys, text, warnings):
    cueline(text, "--mix", "blend", "--takes", "2", "--event", "2", "--one-shots", "knocks")
    assert capsys.readouterr().err.count("Use stems to get it alone") == warnings


def test_a_video_gives_the_duration_and_start_and_gets_the_sound(cueline, tmp_path):
    make_video(tmp_path / "cut.mov", rate=25, timecode="10:00:00:05")
    cueline(TEXT, "--video", "cut.mov", "-o", "new.mp4", "--stems", "stems")
    assert packets("new.mp4") == packets("cut.mov")
    stem = WavInfoReader("stems/a dog barking.wav")
    assert (stem.data.frame_count, stem.bext.time_reference) == (57_600, 36_000 * 48_000 + 9600)


def test_a_project_from_the_page_brings_its_timecode_for_the_file_and_for_times(cueline):
    ruler = {"shown": True, "fps": 24000 / 1001, "start": "01:00:00:00"}
    Project(Scene.parse(TEXT), editor={"timecode": ruler}).save("p.cueline")
    cueline("a dog at 01:00:00:12-01:00:01:00", "--set", "1.end=01:00:02:00", "--project", "p.cueline", "-o", "a.wav")
    assert [(event.start, event.end) for event in Project.load("p.cueline").scene.events] == [(0.5005, 2.002)]
    assert WavInfoReader("a.wav").bext.time_reference == round(3603.6 * 32_000)
    Project(Scene.parse(TEXT), editor={"timecode": {"start": 7}}).save("other.cueline")
    cueline("--project", "other.cueline", "-o", "b.wav")
    assert WavInfoReader("b.wav").bext.time_reference == 0


def test_the_output_never_replaces_a_reference(tmp_path, capsys):
    write_audio(voice := tmp_path / "voice.wav", np.sin(np.arange(32_000, dtype=np.float32) / 9)[None] / 2, 32_000)
    for option, path in (("-o", voice), ("--stems", tmp_path)):
        assert main(["render", "voice", "--reference", str(voice), option, str(path), "--model", "./nowhere"]) == 1
        assert "Choose another" in capsys.readouterr().err


def test_help_waits_for_no_heavy_library():
    check = "import sys, engine.cli; assert not {'torch', 'av', 'numpy', 'scipy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_render_with_stable_audio_prints_its_one_line_and_no_more(shared, tmp_path):
    arguments = ["render", "a dog barking at 0s-1s", "--model", shared / "stable-audio-3" / "tiny", "-o", tmp_path / "take.wav"]
    program = "import sys, engine.cli; sys.exit(engine.cli.main())"
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    assert len((done.stdout + done.stderr).splitlines()) == 1
