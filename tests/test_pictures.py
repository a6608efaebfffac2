"""Spectrograms, and the pictures made of them."""

import json

import numpy as np
import pytest

from engine import CuelineError, Event, Scene
from engine.audio.picture import draw_picture, save_picture
from engine.audio.spectrogram import QUIETEST, band_centres, peaks, spectrogram
from engine.planning.planner import make_plan
from engine.take import Take
from webui.plot import spectrogram_plot

RATE = 32_000


def take_of(texts, seconds=2.0):
    plan = make_plan(Scene(duration=seconds, events=[Event(text=text, start=seconds / 4, end=seconds / 2) for text in texts]))
    return Take(np.zeros((2, round(seconds * RATE)), np.float32), RATE, 7, plan, "starter")


@pytest.mark.parametrize(("rate", "channels"), [(32_000, 1), (44_100, 2)])
def test_a_tone_shows_at_its_time_pitch_and_level(rate, channels):
    time = np.arange(4 * rate) / rate
    tone = 0.1 * np.sin(2 * np.pi * 3000 * time) * ((time >= 1) & (time < 2))
    levels = spectrogram(np.tile(tone.astype(np.float32), (channels, 1)), rate, 40)
    assert np.flatnonzero(levels.max(axis=0) > -25).tolist() == list(range(10, 20))
    assert band_centres(rate)[levels[:, 15].argmax()] == pytest.approx(3000, rel=0.02)
    assert levels[:, 15].max() == pytest.approx(-20, abs=2)
    assert levels[:, 30].max() == pytest.approx(QUIETEST, abs=0.01)


def test_one_click_in_a_long_take_is_not_missed():
    audio = np.zeros((1, 120 * RATE), np.float32)
    audio[0, 77 * RATE + 12_345] = -1
    assert np.flatnonzero(spectrogram(audio, RATE, 120).max(axis=0) > QUIETEST + 1).tolist() == [77]
    assert np.flatnonzero(peaks(audio, 20, 70 * RATE, 90 * RATE)).tolist() == [7]


def test_the_picture_marks_boundaries_and_leaves_text_alone(tmp_path):
    texts = ["$\\frac$ and $x^2$", "<b>{{x}}</b>"]
    above, below, _ = draw_picture(take_of(texts)).axes
    assert [label.get_text() for label in above.get_yticklabels()] == texts
    assert [line[0][0] for line in below.collections[0].get_segments()] == [0.5, 1]
    save_picture(take_of(texts), tmp_path / "take.png")  # "\frac" alone would not parse as mathematics
    assert (tmp_path / "take.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("count", "seconds"), [(0, 0.01), (60, 2)])
def test_pictures_of_the_least_and_of_many_sounds(tmp_path, count, seconds):
    events = [Event(text=f"sound {number}", start=0, end=1) for number in range(count)]
    plan = make_plan(Scene(caption="rain", duration=seconds, events=events))
    take = Take(np.ones((1, round(seconds * RATE)), np.float32), RATE, 0, plan, "starter")
    save_picture(take, tmp_path / "take.svg")
    assert "<svg" in (tmp_path / "take.svg").read_text()
    frames = spectrogram_plot(take, 0, take.audio.shape[1])["data"][1:]
    assert sum(trace["x"].count(None) for trace in frames) == count


def test_an_unknown_picture_format_is_refused(tmp_path):
    with pytest.raises(CuelineError, match=r"\.png"):
        save_picture(take_of(["dog"]), tmp_path / "take.wav")


def test_the_plot_of_ten_minutes_is_light():
    take = take_of(["dog"], seconds=600)
    assert len(json.dumps(spectrogram_plot(take, 0, take.audio.shape[1]))) < 400_000
