"""A sound's contour of loudness: measuring it, drawing it, and the shipped starter keeping to it."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Scene
from engine.models import mel
from engine.models.dynamics import LOUDEST, QUIETEST, contour_of
from engine.models.hint_rows import CONTOUR, PITCH, rows_of
from engine.models.phrasing import Phrase, Phrasing

WORDS = torch.randn(3, 16, generator=torch.Generator().manual_seed(0))


def measured(wave):
    return contour_of(mel.band_power(torch.as_tensor(wave).float())[:-1])


def rows_for(frames):
    return rows_of(0, torch.zeros(frames), torch.zeros(4))


def seeded_phrasing():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return Phrasing(16, 64)


@given(st.floats(0.03, 1), st.floats(0.5, 2.5))
@settings(max_examples=15, derandomize=True, deadline=None)
def test_a_decay_is_measured_the_same_at_any_level(level, fall):
    wave = level * np.random.default_rng(0).normal(size=mel.RATE) * np.exp(-fall * np.arange(mel.RATE) / mel.RATE)
    assert measured(wave)[[12, 52, 92]].tolist() == pytest.approx([0, -0.4 * fall, -0.8 * fall], abs=0.15)


def test_silence_is_level_and_a_lone_click_stays_in_range():
    assert measured(np.zeros(3200)).abs().max() < 1e-5
    click = measured(100 * np.eye(1, mel.RATE, 16_000)[0])
    assert click[50] == click.max() == LOUDEST


def test_a_contour_that_was_taught_is_drawn_again():
    phrasing, rising, falling = seeded_phrasing(), rows_for(4), rows_for(6)
    rising[:, CONTOUR] = torch.linspace(-1.5, 0, 16).view(4, 4)
    falling[:, CONTOUR] = 0.5 - 0.2 * (torch.arange(24) % 12).view(6, 4)
    rising[:, PITCH] = falling[:, PITCH] = 0
    optimiser = torch.optim.Adam(phrasing.parameters(), 0.01)
    for _ in range(200):
        optimiser.zero_grad()
        phrasing.loss([-WORDS, WORDS], [rising, falling]).backward()
        optimiser.step()
    with torch.no_grad():
        drawn = Phrase(phrasing, WORDS, 6 / mel.FRAME_RATE, [0]).at(range(40, 46), range(40, 46), rows_for(6))
    torch.testing.assert_close(drawn, falling[:, CONTOUR], atol=0.35, rtol=0)


@torch.no_grad()
def test_overlapping_stretches_of_a_phrase_agree_and_stay_in_range():
    phrase = Phrase(seeded_phrasing(), WORDS, 2, [0])
    first, second = phrase.at(range(30), range(50), rows_for(30)), phrase.at(range(20, 55), range(50), rows_for(35))
    assert torch.equal(first[20:], second[:10])
    assert (first.min(), first.max()) == (QUIETEST, LOUDEST)


@pytest.mark.parametrize(("text", "seconds"), [("church bells ringing", 4), ("typing on a keyboard", 24)])
def test_the_starter_makes_the_contour_that_it_drew(starter, monkeypatch, text, seconds):
    drawn, at = {}, Phrase.at

    def noting(phrase, frames, *others):
        drawn.update(zip(frames, contours := at(phrase, frames, *others), strict=True))
        return contours

    monkeypatch.setattr(Phrase, "at", noting)
    made = measured(starter.render(Scene(caption=text, duration=seconds), 3).audio[0])
    asked = torch.cat([drawn[frame] for frame in range(len(made) // mel.STACK)])
    assert np.corrcoef(made[5:-10], asked[5:-10])[0, 1] > 0.85
