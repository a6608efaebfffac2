"""A sound's pitch: following it in a recording, drawing its course, and the shipped starter keeping to it."""

from itertools import groupby

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Reference, Scene
from engine.audio.write import write_audio
from engine.models import mel
from engine.models.melody import EDGE, LONGEST_REST, Melody, Tune
from engine.models.pitch import LOWEST, PER_OCTAVE, centre_of, pitches_of

TIME = np.arange(2 * mel.RATE) / mel.RATE
NOISE = np.random.default_rng(0).normal(0, 0.003, len(TIME))
WORDS = torch.randn(3, 16, generator=torch.Generator().manual_seed(0))


def voice(hertz):
    phase = 2 * np.pi * np.cumsum(hertz + 0 * TIME) / mel.RATE
    return NOISE + 0.1 * sum(np.sin(order * phase) / order * (order * hertz < 15_000) for order in range(1, 30))


def followed(wave):
    power = mel.band_power(torch.from_numpy(wave).float())
    return pitches_of(power[: len(power) // mel.STACK * mel.STACK])


def pitch_at(hertz):
    return 1 + PER_OCTAVE * np.log2(hertz / LOWEST)


@given(st.floats(140, 1500), st.floats(-0.4, 0.5))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_a_glide_is_followed_to_within_half_a_semitone(first, octaves_a_second):
    hertz = first * 2 ** (octaves_a_second * TIME)
    errors = followed(voice(hertz)).numpy() - pitch_at(hertz[480 :: mel.HOP * mel.STACK])
    assert np.abs(errors[2:-2]).max() <= PER_OCTAVE / 24


def test_a_pause_has_no_pitch_and_a_leap_is_taken_at_once():
    pitches = followed(np.where((TIME > 0.6) & (TIME < 1), NOISE, voice(np.where(TIME < 1.5, 300, 500))))
    assert not pitches[17:24].any()
    assert pitches[[5, 30, 35, 39]].tolist() == pytest.approx(pitch_at(np.array([300, 300, 300, 500])), abs=1.5)


@pytest.mark.parametrize("wave", [30 * NOISE, 0 * NOISE, NOISE[:1000]])
def test_noise_and_silence_have_no_pitch(wave):
    assert not followed(wave).any()
    assert centre_of(followed(wave)) == 0


def seeded_melody():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return Melody(16, 64)


def test_a_course_that_was_taught_is_drawn_again():
    melody, course = seeded_melody(), torch.tensor([140, 144, 148, 152, 0, 0, 150, 149, 148, 147, 146, 146])
    optimiser = torch.optim.Adam(melody.parameters(), 0.01)
    for _ in range(150):
        optimiser.zero_grad()
        melody.loss([-WORDS, WORDS, 2 - WORDS], [course[6:] + 90, course, 0 * course]).backward()
        optimiser.step()
    with torch.no_grad():
        assert Tune(melody, WORDS, centre_of(course), [0]).at(range(40, 52), 52, {}) == course.tolist()
        assert melody.centre_for(WORDS, np.random.default_rng(0)) == pytest.approx(centre_of(course), abs=15)
        assert melody.centre_for(2 - WORDS, np.random.default_rng(0)) == 0


@torch.no_grad()
def test_overlapping_stretches_of_a_tune_agree_and_kept_pitches_stay():
    tune = Tune(seeded_melody(), WORDS, 100, [0])
    first, second = tune.at(range(30), 50, {3: 0, 4: 77}), tune.at(range(20, 50), 50, {})
    assert first[20:] == second[:10]
    assert first[3:5] == [0, 77]
    assert len(set(first)) > 10


@torch.no_grad()
def test_a_tune_fills_its_time_however_much_it_would_rather_rest():
    melody = seeded_melody()
    melody.scores[-1].bias[0] = 100
    pitches = Tune(melody, WORDS, 100, [0]).at(range(60), 60, {})
    assert any(pitches[:2])
    assert all(pitches[-1 - EDGE : -1])
    assert max(len(list(run)) for pitch, run in groupby(pitches) if not pitch) == LONGEST_REST


@pytest.mark.parametrize(("text", "seconds"), [("a baby crying", 4), ("a siren wailing", 32)])
def test_the_starter_makes_the_pitches_that_it_drew(starter, monkeypatch, text, seconds):
    drawn, at = {}, Tune.at

    def noting(tune, frames, *others):
        drawn.update(zip(frames, pitches := at(tune, frames, *others), strict=True))
        return pitches

    monkeypatch.setattr(Tune, "at", noting)
    made = followed(starter.render(Scene(caption=text, duration=seconds), 3).audio[0])
    asked = torch.tensor([drawn[frame] for frame in range(len(made))])
    assert ((made - asked).abs() <= 3)[asked > 0].float().mean() > 0.9


@pytest.mark.parametrize("hertz", [400, 700])
def test_a_reference_sets_the_pitch(starter, tmp_path, hertz):
    write_audio(tmp_path / "voice.wav", voice(hertz * 2 ** (0.2 * np.sin(6 * TIME))).astype(np.float32)[None], mel.RATE)
    take = starter.render(Scene(caption="a cat meowing", duration=6, reference=Reference(file=tmp_path / "voice.wav")), 0)
    assert centre_of(followed(take.audio[0])) == pytest.approx(pitch_at(hertz), abs=PER_OCTAVE / 4)
