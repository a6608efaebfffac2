"""A sound's beat and traits: measuring them, and the shipped starter keeping to them."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Event, Reference, Scene
from engine.audio.write import write_audio
from engine.models import mel
from engine.models.hints import FIRST_BEAT, Hints
from engine.models.rhythm import cycles_of, rate_of
from engine.models.traits import DEVIATIONS, Traits, traits_of

TIME = np.arange(4 * mel.RATE) / mel.RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIME))


def power_of(wave):
    return mel.band_power(torch.from_numpy(wave).float())


def ticks(rate, first=0.0):
    return NOISE * (0.05 + np.exp(-((TIME - first) * rate % 1) * max(8, 60 / rate)))


@given(st.floats(1.4, 30), st.floats(0, 1))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_a_beat_is_found_at_any_rate_and_phase(rate, first):
    power = power_of(ticks(rate, first))
    found = rate_of(power)
    assert found == pytest.approx(rate, rel=0.04)
    strikes = (first + np.arange(-40, 140) / rate) * 100
    strikes = strikes[(strikes > 100) & (strikes < 300)]
    cycles = cycles_of(power, found).numpy()[strikes.round().astype(int)] + (strikes - strikes.round()) * rate / 100
    assert np.abs((cycles + 0.5) % 1 - 0.5).max() < 0.1 + 0.015 * rate  # a tenth of a beat, and a frame or two


@pytest.mark.parametrize("rate", [1.5, 2.2, 3.0])
def test_a_stride_is_found_in_uneven_steps_with_no_sharp_attack(rate):
    steps = (np.arange(14) + np.random.default_rng(0).uniform(-0.08, 0.08, 14)) / rate
    wave = NOISE * (0.2 + np.exp(-(((TIME - steps[:, None]) * rate / 0.2) ** 2)).sum(0))
    assert rate_of(power_of(wave)) == pytest.approx(rate, rel=0.06)


@pytest.mark.parametrize("samples", [mel.HOP, 3000, 30_000, None])
def test_noise_and_silence_have_no_beat_and_finite_traits(samples):
    for power in (power_of(NOISE[:samples]), power_of(0 * NOISE[:samples])):
        assert rate_of(power) == 0
        assert traits_of(power).isfinite().all()


def test_each_trait_is_highest_for_its_own_kind_of_sound():
    dull = np.convolve(NOISE, np.hanning(9) / 4, "same")
    bright, crackly = np.diff(NOISE), dull * (1 + 10 * (TIME % 0.3 < 0.005))
    tonal, swelling = 0.1 * dull + 0.1 * np.sign(np.sin(TIME * 3000)), dull * np.exp(2 * np.sin(TIME * 3))
    traits = torch.stack([traits_of(power_of(wave)) for wave in (bright, crackly, tonal, swelling)])
    assert traits.argmax(0).tolist() == [0, 1, 2, 3]


def test_a_beat_keeps_its_place_for_two_hours():
    start, frames = 4 - FIRST_BEAT - 0.25 / 12.7, range(100, 180_101, 90_000)  # each a whole number of beats after the last
    cycles = Hints(12.7, torch.zeros(4), None, None, None).at(frames, start, 7300, None)[:, 1]
    assert cycles.tolist() == pytest.approx([0.25] * 3, abs=1e-4)


def rate_in(take, start, end):
    return rate_of(power_of(take.audio[0, round(start * take.rate) : round(end * take.rate)]))


def scene_of(text, end, **more):
    return Scene(duration=20, events=[Event(text=text, start=0, end=end, **more)])


@pytest.mark.parametrize("seed", range(2))
def test_a_beat_keeps_time_across_joins(starter, seed):
    take = starter.render(scene_of("a helicopter flying", 20), seed)
    first = rate_in(take, 0, 7)
    assert first
    assert [rate_in(take, 6, 13), rate_in(take, 13, 20)] == pytest.approx([first] * 2, rel=0.03)


def test_a_sound_that_is_made_longer_keeps_its_pace(starter):
    short = starter.render(scene_of("a helicopter flying", 6), 0)
    longer = starter.render(scene_of("a helicopter flying", 12), 1, previous=short)
    assert rate_in(short, 0, 6)
    assert rate_in(longer, 6, 12) == pytest.approx(rate_in(short, 0, 6), rel=0.04)


@pytest.mark.parametrize("rate", [3.5, 5.5])
def test_a_reference_sets_the_pace(starter, tmp_path, rate):
    write_audio(tmp_path / "ticks.wav", ticks(rate).astype(np.float32)[None], mel.RATE)
    take = starter.render(scene_of("knocking on a door", 6, reference=Reference(file=tmp_path / "ticks.wav")), 0)
    assert rate_in(take, 0, 6) == pytest.approx(rate, rel=0.04)


@pytest.mark.parametrize("brightness", [-1.0, 1.0])
def test_a_take_is_as_bright_as_was_drawn(starter, monkeypatch, brightness):
    draw_for = Traits.draw_for
    monkeypatch.setattr(Traits, "draw_for", lambda *given: draw_for(*given).index_fill(0, torch.tensor(0), brightness))
    made = traits_of(power_of(starter.render(Scene(caption="a woman speaking", duration=3), 0).audio[0]))[0]
    assert abs(made - brightness) * DEVIATIONS[0] < np.log(2)
