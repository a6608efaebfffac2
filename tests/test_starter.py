"""How the shipped starter sounds. These are floors against breakage: `python -m bench` gives the real figures."""

import numpy as np
import pytest

from bench import listening, restyling, steadiness
from engine import Event, Reference, Scene, Settings
from engine.audio.read import read_mono
from engine.audio.write import write_audio
from engine.models import mel
from engine.models.starter import SHIPPED
from engine.planning.planner import make_plan
from engine.planning.words import is_one_blow


@pytest.fixture
def judge(shared):
    return listening.judge()


def decibels(take, start, end):
    return 20 * np.log10(take.audio[:, round(start * take.rate) : round(end * take.rate)].std() + 1e-9)


def test_the_weights_are_small_and_their_terms_are_stated(starter):
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 60e6
    assert len(starter.sounds) == 124
    assert "non-commercial" in starter.terms


@pytest.mark.parametrize("seed", range(3))
def test_the_owl_hoots_among_the_crickets_when_asked(starter, seed):
    take = starter.render(Scene.parse("owl hooted at 2.4s-5.2s and crickets chirping at 0s-24s"), seed)
    assert take.audio.shape == (1, 24 * mel.RATE)
    assert take.notes == ()
    hoots = steadiness.band_power(take.audio[0], take.rate)[:, 5:12].sum(1)  # about 300 Hz to 1.2 kHz
    assert hoots[48:104].mean() > 10 * hoots[120:].mean()
    assert all(-45 < decibels(take, start, start + 3) < -15 for start in range(6, 24, 3))


def test_sounds_are_recognised_at_a_useful_level(starter, judge):
    labels = list(judge.captions())[::3]
    takes = [starter.render(listening.alone(label), seed) for seed, label in enumerate(labels)]
    assert sum(judge.recognise(take.audio, take.rate) == label for take, label in zip(takes, labels, strict=True)) >= 10
    assert all(-42 < decibels(take, 0, 4) < -12 for take in takes)


def test_control_puts_events_on_time(starter, judge):
    controlled, uncontrolled = (listening.timing(starter, Settings(timing=form), 10, 10, 5) for form in ("in-place", "off"))
    assert controlled["event F1"] > max(35, uncontrolled["event F1"] + 25)


def test_edges_do_not_click_and_quiet_is_quiet(starter):
    take = starter.render(Scene(duration=5, events=[Event(text="an engine running", start=1.003, end=3)]), 0)
    wave = take.audio[0]
    steps, sounding = np.abs(np.diff(wave)), np.flatnonzero(wave)
    assert max(steps[sounding[0] - 1 :][:32].max(), steps[: sounding[-1] + 1][-320:].max()) < steps[40_000:90_000].max() / 4
    assert decibels(take, 4, 5) < decibels(take, 1, 3) - 30


def blows(take):
    """The first, and each time after 0.3 s that the level climbs back to near its height."""
    levels = take.audio[0].reshape(-1, 640).std(1)
    climbs = (levels[15:] > 4 * np.minimum.accumulate(levels[15:])) & (levels[15:] > levels.max() / 6)
    return 1 + np.count_nonzero(np.diff(climbs.astype(int)) > 0)


def test_a_shot_is_fired_once_unless_more_are_asked_for(starter):
    def counts(text):
        return [blows(starter.render(Scene(events=[Event(text=text, start=0, end=4)]), seed)) for seed in range(5)]

    assert counts("a gunshot") == [1] * 5
    assert np.median(counts("gunshots")) > 2


@pytest.mark.parametrize(
    ("text", "once"),
    [("Gun_shot", True), ("a distant explosion in the hills.", True), ("shot after shot", False), ("a bang and a thud", False)],
)
def test_one_blow_is_told_from_several(text, once):
    assert is_one_blow(text) == once


def test_a_steady_sound_stays_steady_across_joins_and_does_not_repeat(starter):
    figures = steadiness.steadiness(starter, Settings(), "rain falling", seconds=50)
    assert figures["range of 3 s levels, dB"] < 6
    assert figures["spectrum change at joins, dB"] < 1.3 * figures["spectrum change elsewhere, dB"]
    assert figures["likeness of the two most alike 4 s stretches (a repeat is 1)"] < 0.5


def test_the_measure_of_repeats_finds_one():
    looks = np.random.default_rng(0).normal(size=(600, 24))
    assert steadiness.most_alike(looks) < 0.2
    looks[407:527] = looks[100:220]
    assert steadiness.most_alike(looks) > 0.99


def test_a_reference_draws_a_sound_towards_itself(starter, judge):
    gains = []
    for label, (file, _) in list(restyling.held_out().items())[::5]:
        real = judge.embed(read_mono(file, starter.rate), starter.rate)
        scenes = [Scene(caption=judge.captions()[label], duration=3, reference=Reference(file=file, strength=s)) for s in (0, 1)]
        plain, styled = (judge.similarity(judge.embed(starter.render(scene, 0).audio, starter.rate), real) for scene in scenes)
        gains.append(styled - plain)
    assert np.mean(gains) > 0.03


def test_a_short_reference_does_not_stretch_a_shot_into_a_swell(starter, tmp_path):
    time = np.arange(starter.rate) / starter.rate
    shot = np.random.default_rng(0).normal(0, 0.2, len(time)) * np.exp(-6 * np.maximum(time - 0.25, 0))
    write_audio(tmp_path / "shot.wav", shot.astype(np.float32)[None], starter.rate)
    take = starter.render(Scene(events=[Event(text="a gunshot", start=0, end=6, reference=tmp_path / "shot.wav")]), 0)
    assert decibels(take, 1, 1.5) < decibels(take, 0, 0.25) - 15


@pytest.mark.parametrize("text", ["a laser blast", "a piano playing", "a heartbeat"])
def test_an_unknown_sound_is_named_with_the_nearest_known(starter, text):
    take = starter.render(Scene(events=[Event(text=text, start=0, end=0.3)]), 0)
    (note,) = take.notes
    assert f'"{text}"' in note
    assert any(f'"{label}"' in note for label in starter.sounds)
    assert take.plan.windows[0].caption == text


@pytest.mark.parametrize("text", ["a hound barks", "Dog_bark", "barking", "rain on a tin roof", "a forest at night", "Frying"])
def test_another_wording_of_a_known_sound_is_not_flagged(starter, text):
    assert starter.notes_on(make_plan(Scene(caption=text))) == []
