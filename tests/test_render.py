"""What every take promises, on a tiny model with random weights."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine import CuelineError, Engine, Event, Scene, Settings

QUICK = Settings(steps=2)
SCENE = Scene(duration=4, events=[Event(text="rain", start=0.5, end=3), Event(text="a dog", start=1.013, end=2)])


def test_public_names():
    assert set(engine.__all__) >= {"Engine", "Event", "Scene", "Settings", "Reference", "CuelineError"}
    assert all(hasattr(engine, name) for name in engine.__all__)


def test_plain_data_imports_without_torch():
    code = "import sys; from engine import Scene, Plan; import engine.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@given(st.sampled_from([0.01, 0.039, 0.04, 0.33, 8.0, 9.999, 10.0, 10.02, 18.01]) | st.floats(0.01, 12), st.floats(0, 0.99))
@settings(max_examples=20, derandomize=True, deadline=None)
def test_a_take_is_exact_in_length_finite_and_unclipped(tiny, duration, start_share):
    events = [Event(text=text, start=duration * start_share, end=duration) for text in ("rain", "a dog")]
    take = tiny.render(Scene(events=events), 1, settings=QUICK)
    assert take.audio.shape == (1, round(duration * take.rate))
    assert take.audio.dtype == np.float32
    assert np.abs(take.audio).max() < 10 ** (-1 / 20)
    assert take.audio[0, 0] == take.audio[0, -1] == 0


@pytest.mark.parametrize("options", [{}, {"timing": "sub-latents"}, {"layers": 1}])
def test_sound_starts_on_its_sample_and_quiet_is_silent(tiny, options):
    times = [(1.013, 2), (7.9, 11.5), (19.5, 19.51)]
    scene = Scene(duration=30, events=[Event(text="a dog", start=start, end=end) for start, end in times])
    take = tiny.render(scene, 1, settings=Settings(steps=2, **options))
    sounding = np.flatnonzero(take.audio[0]) / take.rate
    runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > 0.5) + 1)
    assert [run[0] for run in runs] == pytest.approx([start for start, _ in times], abs=1e-4)
    assert all(end + 0.05 < run[-1] < end + 0.3 for run, (_, end) in zip(runs, times, strict=True))


@pytest.mark.parametrize("gap", [0.15, 0.17, 0.21, 0.3])
def test_a_sound_close_behind_another_still_starts_on_its_sample(tiny, gap):
    events = [Event(text="rain", start=0, end=1.02), Event(text="a dog", start=1.02 + gap, end=2)]
    take = tiny.render(Scene(events=events), 1, settings=QUICK)
    assert 1.145 + np.flatnonzero(take.audio[0, round(1.145 * take.rate) :])[0] / take.rate == pytest.approx(1.02 + gap, abs=1e-4)


def test_a_first_run_with_no_network_says_what_it_needs(tiny_model, monkeypatch):
    monkeypatch.setattr("engine.models.minilm.NAME", "nobody/not-cached")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(CuelineError, match="Go online once"):
        Engine(tiny_model)


def test_a_background_is_the_same_with_or_without_an_event_over_it(tiny):
    alone = tiny.render(Scene(duration=4, events=SCENE.events[:1]), 3, settings=QUICK).audio
    under = tiny.render(SCENE, 3, settings=QUICK).audio
    assert np.array_equal(alone[:, 80_000:], under[:, 80_000:])
    assert not np.array_equal(alone[:, 40_000:60_000], under[:, 40_000:60_000])


def test_one_seed_gives_one_result_and_touches_no_global_generator(tiny):
    states = torch.get_rng_state(), np.random.get_state()[1].copy()
    first = tiny.render(SCENE, settings=QUICK)
    assert torch.equal(states[0], torch.get_rng_state())
    assert np.array_equal(states[1], np.random.get_state()[1])
    assert np.array_equal(tiny.render(SCENE, first.seed, settings=QUICK).audio, first.audio)
    assert not np.array_equal(tiny.render(SCENE, first.seed + 1, settings=QUICK).audio, first.audio)


def test_renders_at_the_same_time_do_not_disturb_each_other(tiny):
    def render(seed):
        return tiny.render(SCENE, seed, settings=QUICK).audio

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(render, range(3)))
    assert all(np.array_equal(audio, render(seed)) for seed, audio in enumerate(together))


def test_early_audio_is_final_while_later_audio_is_made(tiny):
    scene = Scene(events=[Event(text="rain", start=0, end=50), Event(text="a dog", start=7, end=9)])
    reports = [(p.fraction, p.take.audio[:, : p.ready].copy()) for p in tiny.stream(scene, 1, settings=QUICK)]
    (last, whole), fractions = reports[-1], [fraction for fraction, _ in reports]
    assert last == 1 and fractions == sorted(set(fractions))
    assert all(np.array_equal(part, whole[:, : part.shape[1]]) for _, part in reports)
    assert any(part.size for fraction, part in reports if fraction < 0.5)


def test_a_scene_that_asks_for_no_sound_is_silent(tiny):
    assert not tiny.render(Scene(caption="no voices", duration=1)).audio.any()


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "7"])
def test_a_bad_seed_is_refused(tiny, seed):
    with pytest.raises(CuelineError, match="A seed is a whole number"):
        tiny.render(SCENE, seed)


def test_a_missing_or_broken_model_is_named(tmp_path):
    with pytest.raises(CuelineError, match='no model called "nowhere"'):
        Engine("nowhere")
    with pytest.raises(CuelineError, match="does not hold a whole starter"):
        Engine(tmp_path)
