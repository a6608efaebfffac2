import json
from functools import partial
from random import Random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from engine import CuelineError, Engine, Scene
from engine.audio.write import write_audio
from engine.cli import main
from engine.models import mel
from engine.models.attention import Packing
from engine.models.minilm import MiniLM
from engine.models.starter_files import load_starter
from engine.models.starter_network import AIDS
from engine.planning.words import is_one_blow
from engine.training import starter as training
from engine.training import wordings
from engine.training.batches import batch_of
from engine.training.corpus import SPEEDS, load_recordings
from engine.training.echo import with_echo
from engine.training.examples import Examples
from engine.training.manifest import for_training, read_manifest
from engine.training.starter_loss import losses
from engine.training.tiles import Tiles, apart

MANIFEST = """path,label,kind,licence,split
hum.wav,engine,ambience,CC0,train
beep.wav,beep,event,CC BY 4.0,train
bang.wav,gunshot,event,CC BY-NC 3.0 (original CC0),train
held.wav,held out,event,CC0,test
"""


@pytest.fixture
def corpus(tmp_path):
    time = np.arange(64_000) / 32_000
    noise = np.random.default_rng(0).normal(0, 0.1, len(time))
    beeps = 0.3 * np.sin(time * 6000) * (time % 1.5 < 0.2)
    for name, wave in {"hum": noise, "beep": beeps, "bang": noise * np.exp(-time * 20), "held": noise}.items():
        write_audio(tmp_path / f"{name}.wav", wave.astype(np.float32)[None], 32_000)
    (tmp_path / "manifest.csv").write_text(MANIFEST)
    return tmp_path


def labels(corpus, *licences):
    return [entry.label for entry in for_training(read_manifest(corpus), licences)]


def test_held_out_clips_and_unwanted_licences_are_left_out(corpus):
    assert labels(corpus) == ["engine", "beep", "gunshot"]
    assert labels(corpus, "cc-by", "CC0") == ["engine", "beep"]
    with pytest.raises(CuelineError, match="They have: CC BY, CC BY-NC, CC0"):
        labels(corpus, "MIT")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_from_a_spreadsheet_reads_the_same(corpus, encoding):
    clean = read_manifest(corpus)
    saved = "My sounds;;\r\n\r\n" + MANIFEST.replace(",", ";").replace("path;label", "Path;LABEL").replace("\n", "\r\n;;;;\r\n")
    (corpus / "manifest.csv").write_bytes(saved.encode(encoding))
    assert read_manifest(corpus) == clean


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("file,name\nhum.wav,engine", "columns path and label"),
        ("path,label\nlost.wav,engine", 'line 2: there is no file "lost.wav"'),
        ("path,label\nhum.wav,", "line 2: the label is empty"),
        ("path,label,split\nhum.wav,engine,tset", 'split is "tset"'),
        ("path,label\n", "no recording"),
    ],
)
def test_a_bad_manifest_says_what_is_wrong(corpus, manifest, message):
    (corpus / "manifest.csv").write_text(manifest)
    with pytest.raises(CuelineError, match=message):
        labels(corpus)


def test_batches_are_exact_and_captions_hold_no_times(corpus):
    examples = Examples(load_recordings(for_training(read_manifest(corpus))), Random(0))
    for frames in (1, 5, 300, 3000):
        batch = examples.batch(frames)
        assert sum(example.frames for example in batch) == frames
        assert all(example.power.isfinite().all() and not any(map(str.isdigit, example.caption)) for example in batch)


def test_a_recording_played_faster_is_shorter_and_higher(corpus):
    time = np.arange(2 * 32_000) / 32_000
    write_audio(corpus / "tone.wav", (0.2 * np.sin(2 * np.pi * 3000 * time)).astype(np.float32)[None], 32_000)
    (corpus / "manifest.csv").write_text("path,label\ntone.wav,beep")
    played = [recording.power.float() for recording in load_recordings(read_manifest(corpus))]
    pitches = [float(mel.centres()[power.sum(0).argmax()]) * mel.RATE / mel.FFT for power in played]
    assert [len(power) for power in played] == pytest.approx([200 / speed for speed in SPEEDS], abs=2)
    assert pitches == pytest.approx([3000 * speed for speed in SPEEDS], rel=0.02)


def test_a_worker_reports_a_bad_recording_in_plain_words(corpus):
    write_audio(corpus / "beep.wav", np.zeros((1, 32_000), np.float32), 32_000)
    with pytest.raises(CuelineError, match=r"^\S+beep\.wav is silent\. Take it out of the manifest\.$"):
        load_recordings(read_manifest(corpus), workers=2)


@pytest.mark.parametrize("seed", range(5))
def test_tiles_attend_as_each_sequence_would_alone(seed):
    draw, generator, cpu = Random(seed), torch.Generator().manual_seed(seed), torch.device("cpu")
    queries, keys = ([draw.randint(1, most) for _ in range(1 + 4 * seed)] for most in (40, 9))
    q, k, v = (torch.randn(sum(counts), 2, 8, generator=generator) for counts in (queries, keys, keys))
    bias = torch.randn(sum(keys), generator=generator) if seed % 2 else None
    alone = apart(Packing([range(count) for count in queries]), Packing([range(count) for count in keys]), cpu, bias)
    torch.testing.assert_close(Tiles(queries, keys, cpu, bias)(q, k, v), alone(q, k, v))


def test_a_bell_starts_on_a_strike_even_while_the_last_still_rings(corpus):
    time = np.arange(4 * 32_000) / 32_000
    since = (time + 0.7) % 1.5  # struck at 0.8 s, 2.3 s and 3.8 s
    hum = 0.1 * np.sin(time * 2500)
    clang = 0.2 * np.random.default_rng(0).normal(size=len(time)) * np.exp(-since * 8)
    write_audio(corpus / "near.wav", (hum + clang).astype(np.float32)[None], 32_000)
    write_audio(corpus / "far.wav", hum.astype(np.float32)[None], 32_000)
    (corpus / "manifest.csv").write_text("path,label\nnear.wav,bell\nfar.wav,bell\nbang.wav,gunshot")
    near, far, bang = (recording for recording in load_recordings(read_manifest(corpus)) if recording.speed == 1)
    assert near.onsets == pytest.approx([0, 150, 300], abs=2)
    assert len(near.power) == pytest.approx(323, abs=4)
    assert (near.clear_start, far.clear_start, bang.clear_start) == (True, False, True)
    assert far.tonality > 0.3 > 0.15 > bang.tonality


@pytest.mark.parametrize("frames", [20, 100, 1000])
def test_an_echo_dies_away_over_its_clip_and_comes_after_its_blow(frames):
    power = torch.zeros(frames, mel.BANDS).index_fill(0, torch.tensor([2]), 1)
    levels = 10 * with_echo(power, Random(frames)).mean(1).log10()
    assert levels[:2].isneginf().all()
    assert 20 < levels[3] - levels[-1] < 70
    assert levels[len(levels) // 2] - levels[-1] < 30  # a tail lasts, where early reflections alone would be gone


def test_an_echo_does_not_ring_at_a_blows_chance_peaks():
    power = torch.zeros(200, mel.BANDS)
    power[0] = 1 + 9 * (torch.arange(mel.BANDS) % 4 == 0)
    tail = with_echo(power, Random(0))[30:].mean(0)
    assert tail[::4].mean() < 1.3 * tail[2::4].mean()


def test_a_burst_of_fire_is_never_worded_as_one_shot():
    burst, draw = "a burst of automatic gunfire", Random(0)
    assert {wordings.describe("gunshot", burst, draw) for _ in range(50)} == {burst}


def test_a_lone_shot_is_strung_into_several_only_where_its_words_say_so(corpus):
    examples = Examples([r for r in load_recordings(read_manifest(corpus)) if r.label == "gunshot"], Random(0))
    blows = {True: [], False: []}
    for example in examples.batch(8000):
        if example.label and example.frames > 50:
            level = example.power.sum(1).log()
            rises = (level[3:] - level[:-3] > 1.5).int().diff() > 0
            blows[example.rate > 0].append(1 + int(rises[10:].sum()))
            assert not (example.rate and is_one_blow(example.caption))
    assert set(blows[False]) == {1}
    assert min(blows[True]) >= 3


def test_every_label_of_the_corpus_has_many_wordings(shared):
    draw = Random(0)
    for label in {entry.label for entry in read_manifest(shared / "corpus")}:
        assert len(wordings.samples(label)) >= 3, label
        assert len({wordings.describe(label, label, draw) for _ in range(200)}) >= 15, label


def test_one_batch_trains_every_parameter(corpus, tiny_model):
    network, _ = load_starter(tiny_model)
    draw = Random(0)
    batch = batch_of(Examples(load_recordings(for_training(read_manifest(corpus))), draw).batch(1500), draw)
    flow, helping = losses(network, MiniLM(torch.device("cpu")), batch, ["engine", "beep", "gunshot"], draw, guessing=True)
    (flow + helping).backward()
    assert [name for name, parameter in network.named_parameters() if parameter.grad is None or not parameter.grad.any()] == []


def test_a_new_model_trains_renders_and_states_its_terms(corpus, monkeypatch):
    monkeypatch.setattr(training, "CODEC_FRAMES", 2000)
    out = corpus / "model"
    assert main(["train", str(corpus), "-o", str(out), "--steps", "2", "--batch", "60", "--licence", "CC0"]) == 0
    engine = Engine(out)
    assert (engine.sounds, engine.terms) == (["engine"], "Trained on recordings under these licences: CC0.")
    assert engine.render(Scene(caption="an engine", duration=0.5), 0).audio.any()


@pytest.mark.parametrize("pace", [training.Pace(0, 1, 2), training.Pace(2, 3, 2)])
def test_an_interrupted_run_resumes_where_it_stopped(corpus, tiny_model, monkeypatch, request, pace):
    def run(name):
        return main(["train", str(corpus), "-o", str(corpus / name), "--steps", "4", "--batch", "80", "--from", str(tiny_model)])

    calls = []

    def interrupted_once(*arguments, **options):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return losses(*arguments, **options)

    monkeypatch.setattr(training, "pace_on", lambda device: pace)
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    monkeypatch.setattr(training, "losses", interrupted_once)
    assert (run("broken"), run("broken"), len(calls)) == (130, 0, 5)
    assert run("whole") == 0
    broken, whole = (torch.load(corpus / name / "checkpoint.pt")["network"] for name in ("broken", "whole"))
    torch.testing.assert_close(broken, whole, atol=2e-5, rtol=0)
    assert not torch.equal(
        whole["dit.project_in.weight"].half(), load_file(tiny_model / "model.safetensors")["dit.project_in.weight"]
    )
    steps = [json.loads((folder / "starter.json").read_text())["steps"] for folder in (tiny_model, corpus / "broken")]
    assert steps[1] == steps[0] + 4


@pytest.mark.parametrize("groups", range(len(AIDS)))
def test_a_checkpoint_saved_without_some_aids_resumes(corpus, tiny_model, groups):
    def run(steps):
        return main(
            ["train", str(corpus), "-o", str(corpus / "run"), "--steps", steps, "--batch", "80", "--from", str(tiny_model)]
        )

    checkpoint = corpus / "run" / "checkpoint.pt"
    assert run("1") == 0
    saved = torch.load(checkpoint)
    network = {name: value for name, value in saved["network"].items() if not name.startswith(sum(AIDS[groups:], ()))}
    torch.save(saved | {"network": network, "optimisers": saved["optimisers"][: 2 + 2 * groups]}, checkpoint)
    assert run("2") == 0
    resumed = torch.load(checkpoint)
    assert (resumed["step"], resumed["network"].keys()) == (2, saved["network"].keys())
