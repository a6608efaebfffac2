import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from engine import CuelineError, Engine, Reference, Scene, Settings
from engine.audio.write import write_audio
from engine.cli import main
from engine.training.adapter import captioned_files, train_adapter


@pytest.fixture
def recordings(tmp_path):
    folder = tmp_path / "recordings"
    for name, pitch in {"Dog_bark 01.WAV": 9, "cat meowing/a.flac": 4}.items():
        write_audio(folder / name, np.sin(np.arange(140_000, dtype=np.float32) / pitch)[None] / 4, 32_000)
    (folder / "notes.txt").write_text("not a recording")
    (folder / "._Dog_bark 01.WAV").write_text("what macOS leaves on a memory stick")
    return folder


@pytest.fixture(params=["starter", "stable_audio"])
def model_folder(request):
    if request.param == "starter":
        return request.getfixturevalue("tiny_model")
    return request.getfixturevalue("shared") / "stable-audio-3" / "tiny"


def test_files_are_captioned_by_their_names(recordings, tmp_path):
    assert sorted(captioned_files(recordings).values()) == ["Dog bark", "cat meowing"]
    with pytest.raises(CuelineError, match="no recordings"):
        captioned_files(tmp_path / "nowhere")


def test_training_changes_the_adapter_alone_and_renders_use_it(model_folder, recordings, tmp_path):
    model, out = Engine(model_folder).model, tmp_path / "adapter.safetensors"
    frozen = {name: tensor.clone() for name, tensor in model.dit.state_dict().items()}
    train_adapter(model, recordings, out, steps=4, batch=2)
    assert all(torch.equal(tensor, frozen[name]) for name, tensor in model.dit.state_dict().items())

    def render(engine, strength):
        scene = Scene(caption="a dog", duration=1, reference=Reference(file=recordings / "Dog_bark 01.WAV", strength=strength))
        return engine.render(scene, 0, settings=Settings(steps=2)).audio

    before, after = Engine(model_folder), Engine(model_folder, adapter=out)
    assert np.array_equal(render(before, 0), render(after, 0))
    assert not np.array_equal(render(after, 1), render(after, 0))
    assert not np.array_equal(render(after, 1), render(before, 1))


def test_the_command_goes_on_from_its_file_and_another_model_refuses_it(tiny_model, recordings, tmp_path):
    out = tmp_path / "adapter.safetensors"
    command = ["train-adapter", str(recordings), "-o", str(out), "--model", str(tiny_model), "--steps", "2", "--batch", "2"]
    assert main(command) == 0
    first = load_file(out)["out.weight"].clone()
    assert main(command) == 0
    assert not torch.equal(load_file(out)["out.weight"], first)
    with pytest.raises(CuelineError, match="not an adapter for starter"):
        Engine("starter", adapter=out)
