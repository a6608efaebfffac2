import re

import numpy as np
import pytest

from engine import Scene
from engine.audio.read import read_mono
from engine.audio.write import write_audio
from engine.cli import main

TEXT = "a dog barking at 0.5s-1s"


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
        (["rain", "--seed", "x"], "--seed"),
        (["rain", "--seed", "-4"], "whole number"),
        (["rain", "--model", "nowhere"], "no model"),
        (["rain", "--reference", "gone.wav"], "gone.wav"),
        (["rain", "-o", "take.doc"], ".wav"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(arguments, message, tiny_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["render", "-o", "take.wav", "--model", str(tiny_model), *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())
