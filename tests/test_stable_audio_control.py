"""What each kind of control changes on Stable Audio 3, and what it leaves alone. The weights are random."""

import numpy as np
import pytest
import torch

from engine import Engine, Event, Reference, Scene, Settings
from engine.audio.write import write_audio
from engine.sampling.passes import Clip, Part, Pass


@pytest.fixture(scope="module")
def engine(shared):
    return Engine(shared / "stable-audio-3" / "tiny", "cpu", exact=True)


@pytest.fixture
def first_block_only(engine, monkeypatch):
    """From the second block on, the memory tokens and the headroom pass a little of everything along."""
    monkeypatch.setitem(engine.model.dit._modules, "blocks", engine.model.dit.blocks[:1])


def velocity(model, captions, steer=None, **options):
    """One pass over windows of eight frames, of which `steer` may alter the second."""
    whole, *words = model.encode_text(["a scene", *captions])
    parts = [Part(range(8 * i, 8 * i + 8), own, **(steer or {}) if i == 1 else {}) for i, own in enumerate(words)]
    frames = 8 * len(parts)
    one_pass = Pass(model, Settings(**options), Clip(whole, parts, frames * model.hop / model.rate))
    x = torch.randn(frames + one_pass.headroom, model.dit.config.channels, generator=torch.Generator().manual_seed(0))
    return one_pass.velocity(torch.cat([x, x[:frames]]) if options.get("timing") == "sub-latents" else x, 0.7)[: len(x)]


def changed_frames(a, b):
    return ((a - b).abs().amax(1) > 1e-5).nonzero().flatten().tolist()


@pytest.mark.parametrize("form", ["in-place", "sub-latents"])
def test_no_control_is_the_limit_of_control(engine, form):
    model, captions = engine.model, ["a dog", "rain", "a bell"]
    plain = velocity(model, ["a scene"] * 3, alpha=1, beta=0)
    assert len(plain) == model.clip_frames(24 * model.hop / model.rate)[0]
    torch.testing.assert_close(velocity(model, captions, timing=form, alpha=1, beta=0), plain, atol=1e-4, rtol=1e-4)
    assert changed_frames(velocity(model, captions, timing=form), plain)


@pytest.mark.parametrize("form", ["in-place", "sub-latents"])
def test_a_caption_reaches_its_window_and_not_the_others_or_the_headroom(engine, first_block_only, form):
    before, after = (velocity(engine.model, ["a dog", middle, "a bell"], timing=form) for middle in ("rain", "a siren wails"))
    assert changed_frames(before, after) == list(range(8, 16))


def test_kept_frames_enter_at_their_own_places(engine, first_block_only):
    model, captions = engine.model, ["a dog", "rain", "a bell"]
    known = torch.arange(8) < 3, torch.ones(3, model.dit.config.channels)
    assert changed_frames(velocity(model, captions, {"known": known}), velocity(model, captions)) == [8, 9, 10]


def test_times_between_frames_are_kept_to_the_sample(engine):
    events = [Event(text="a dog", start=0.51, end=0.55), Event(text="a bell", start=2.003, end=2.5)]
    take = engine.render(Scene(duration=3.21, events=events), 0, settings=Settings(steps=2))
    assert (take.rate, take.audio.shape) == (44_100, (2, round(3.21 * 44_100)))
    sounding = np.flatnonzero(take.audio[0]) / take.rate
    runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > 0.1) + 1)
    assert [run[0] for run in runs] == pytest.approx([0.51, 2.003], abs=1e-4)
    assert "Powered by Stability AI" in engine.terms


def test_long_form_joins_segments_and_a_late_change_leaves_the_start_alone(engine, monkeypatch):
    monkeypatch.setattr(engine.model, "longest_clip", 100)

    def render(last):
        events = [Event(text="rain", start=0, end=36), Event(text=last, start=34, end=35)]
        return engine.render(Scene(events=events), 0, settings=Settings(steps=2)).audio

    dog, bell = render("a dog"), render("a bell")
    assert np.isfinite(dog).all() and np.abs(dog[0, :-4410]).reshape(-1, 441).max(1).min() > 0
    assert np.array_equal(dog[:, : 10 * 44_100], bell[:, : 10 * 44_100])
    assert not np.array_equal(dog[:, 34 * 44_100 :], bell[:, 34 * 44_100 :])


def test_a_reference_guides_its_own_event(engine, first_block_only, tmp_path):
    write_audio(tmp_path / "voice.wav", np.sin(np.arange(32_000, dtype=np.float32) / 9)[None] / 4, 32_000)

    def render(strength):
        reference = None if strength is None else Reference(file=tmp_path / "voice.wav", strength=strength)
        events = [Event(text="rain", start=0, end=1), Event(text="a dog", start=2, end=3, reference=reference)]
        return engine.render(Scene(events=events), 0, settings=Settings(steps=1)).audio

    plain = render(None)
    assert np.flatnonzero(render(1)[0] != plain[0])[0] >= 2 * 44_100
    assert np.array_equal(render(0), plain)


def test_the_fast_format_stays_near_float32(engine, shared):
    fast = Engine(shared / "stable-audio-3" / "tiny", "cpu").model
    exact, quick = (velocity(model, ["a dog", "rain"]) for model in (engine.model, fast))
    assert (exact - quick).abs().max() / exact.abs().max() < 3e-2
