"""The methods themselves, on a tiny model with random weights."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Engine, Event, Plan, Scene, Settings, Window
from engine.models import mel
from engine.models.attention import Packing, Route, Router
from engine.noise import noise_at
from engine.planning.planner import make_plan
from engine.sampling import timing
from engine.sampling.composition import compose
from engine.sampling.job import Job
from engine.sampling.layers import share_out, windows_of
from engine.sampling.leveller import Leveller
from engine.sampling.passes import Clip, Part, Pass
from engine.sampling.sampler import sample
from engine.sampling.second_order import SecondOrder
from engine.sampling.segments import cut, spans_of
from engine.sampling.track import Track
from engine.style.matching import Matching
from engine.style.voices import Voices

CPU = torch.device("cpu")
FORMS = ["in-place", "sub-latents"]


@pytest.fixture(scope="module")
def model(tiny_model):
    """In float32, so that results can be compared closely."""
    return Engine(tiny_model, "cpu", exact=True).model


@pytest.fixture
def no_memory_tokens(model, monkeypatch):
    """They hear the whole segment, so a little of everything passes through them."""
    monkeypatch.setattr(model.dit, "config", replace(model.dit.config, memory_tokens=0))
    monkeypatch.setitem(model.dit._parameters, "memory", model.dit.memory[:0])


def randn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def attention(q, k, v):
    return F.scaled_dot_product_attention(*(x.transpose(0, 1) for x in (q, k, v))).transpose(0, 1).flatten(1)


def velocity(model, captions, whole="a scene", x=None, **options):
    """One pass over windows of ten frames."""
    parts = [Part(range(10 * i, 10 * i + 10), words) for i, words in enumerate(model.encode_text(captions))]
    x = randn(10 * len(parts), 128) if x is None else x
    copies = 2 if options.get("timing") == "sub-latents" else 1
    return Pass(model, Settings(**options), Clip(model.encode_text([whole])[0], parts, len(x) / 25)).velocity(
        x.repeat(copies, 1), 0.7
    )[: len(x)]


def test_packed_sequences_do_not_hear_each_other():
    q, k, v = randn(3, 12, 2, 8)
    packed = Router([Route(range(5), range(5)), Route(range(5, 12), range(5, 12))], CPU)(q, k, v)
    torch.testing.assert_close(packed, torch.cat([attention(q[:5], k[:5], v[:5]), attention(q[5:], k[5:], v[5:])]))


def test_in_place_routes_are_the_published_mixtures():
    packing, texts = Packing([range(10)]), Packing([range(4), range(3), range(5)])
    hearing, reading = timing.routes(packing, texts, [range(4), range(4, 10)], alpha=0.2, beta=0.8)
    q, k, v = randn(3, 10, 2, 8)
    own = torch.cat([attention(q[:4], k[:4], v[:4]), attention(q[4:], k[4:], v[4:])])
    torch.testing.assert_close(Router(hearing, CPU)(q, k, v), 0.2 * attention(q, k, v) + 0.8 * own)
    k, v = randn(2, 12, 2, 8, seed=1)
    own = torch.cat([attention(q[:4], k[4:7], v[4:7]), attention(q[4:], k[7:], v[7:])])
    torch.testing.assert_close(Router(reading, CPU)(q, k, v), 0.2 * attention(q, k[:4], v[:4]) + 0.8 * own)


def test_sub_latents_read_with_the_queries_of_the_base_and_hear_with_their_own():
    packing, texts = Packing([range(10), range(4), range(6)]), Packing([range(4), range(3), range(5)])
    hearing, reading = timing.routes(packing, texts, [range(4), range(4, 10)], alpha=0.2, beta=0.8)
    q, k, v = randn(3, 20, 2, 8)
    subs = torch.cat([attention(q[10:14], k[10:14], v[10:14]), attention(q[14:], k[14:], v[14:])])
    base = 0.2 * attention(q[:10], k[:10], v[:10]) + 0.8 * subs
    torch.testing.assert_close(Router(hearing, CPU)(q, k, v), torch.cat([base, subs]))
    k, v = randn(2, 12, 2, 8, seed=1)
    subs = torch.cat([attention(q[:4], k[4:7], v[4:7]), attention(q[4:10], k[7:], v[7:])])
    base = 0.2 * attention(q[:10], k[:4], v[:4]) + 0.8 * subs
    torch.testing.assert_close(Router(reading, CPU)(q, k, v), torch.cat([base, subs]))


@pytest.mark.parametrize("form", FORMS)
def test_alpha_one_and_beta_zero_is_no_control(model, form):
    whole = "a dog barking, then rain"
    (words,) = model.encode_text([whole])
    uncontrolled = Pass(model, Settings(), Clip(words, [Part(range(20), words)], 0.8))
    expected = uncontrolled.velocity(randn(20, 128), 0.7)
    torch.testing.assert_close(
        velocity(model, ["a dog", "rain"], whole, timing=form, alpha=1, beta=0), expected, atol=1e-4, rtol=0
    )
    assert (velocity(model, ["a dog", "rain"], whole, timing=form) - expected).abs().max() > 1e-2


@pytest.mark.parametrize("form", FORMS)
def test_a_caption_reaches_only_its_own_window(model, no_memory_tokens, form):
    # With β = 1 self-attention carries nothing across, so any change elsewhere would have come through cross-attention.
    before = velocity(model, ["a dog", "rain", "a bell"], timing=form, beta=1, alpha=0.2)
    after = velocity(model, ["a dog", "a siren", "a bell"], timing=form, beta=1, alpha=0.2)
    changed = (before - after).abs().amax(1) > 0
    assert changed.tolist() == [False] * 10 + [True] * 10 + [False] * 10


def test_text_keys_are_computed_once_however_many_steps(tiny):
    calls = []
    hook = tiny.model.dit.layers[0].cross_kv.register_forward_hook(lambda *_: calls.append(1))
    tiny.render(Scene(caption="rain", duration=2), 0, settings=Settings(steps=6))
    hook.remove()
    assert len(calls) == 2  # with the caption and without


def test_noise_belongs_to_a_place():
    assert torch.equal(noise_at([1], range(200), 4)[70:130], noise_at([1], range(70, 130), 4))
    assert not torch.equal(noise_at([1], range(64), 4), noise_at([1], range(64, 128), 4))
    assert not torch.equal(noise_at([1], range(64), 4), noise_at([2], range(64), 4))


@pytest.mark.parametrize(
    ("method", "expected"), [("cross-fade", [0.125, 0.375, 0.625, 0.875]), ("centre", [0, 0, 1, 1]), ("edge", [1, 1, 0, 0])]
)
def test_composition_shares(method, expected):
    earlier, later = torch.zeros(4, 1), torch.ones(4, 1)
    compose(earlier, later, method)
    assert earlier.flatten().tolist() == later.flatten().tolist() == expected


class Blurring:
    """A stand-in denoiser in which every frame depends on its whole segment."""

    def __init__(self, segment, seen):
        self.noise = lambda step: noise_at([step], segment.frames, 2)
        self.seen = seen.setdefault(segment.frames, [])

    def __call__(self, x, sigma):
        self.seen.append(x)
        return x.flip(0) * sigma / 2 + x.mean()


@pytest.mark.parametrize("frames", [7, 10, 11, 26, 95])
def test_the_rolling_wave_equals_stepping_every_segment_together(frames):
    segments, sigmas, seen = cut([], range(frames), 10), [1, 0.8, 0.5, 0.2, 0], {}
    rolled = torch.cat([x for x in sample(segments, lambda s: Blurring(s, seen), sigmas, "centre") if x is not None])

    x = noise_at([0], range(frames), 2)
    for sigma, following in pairwise(sigmas):
        clean = torch.zeros_like(x)
        for segment in segments:
            start, stop = segment.frames.start, segment.frames.stop
            skipped = 1 if start else 0  # the earlier segment keeps the first half of the two-frame overlap
            clean[start + skipped : stop] = Blurring(segment, {})(x[start:stop], sigma)[skipped:]
        x = clean.lerp(x, following / sigma)
    torch.testing.assert_close(rolled, x)
    for earlier, later in pairwise(seen.values()):
        assert all(torch.equal(a[-2:], b[:2]) for a, b in zip(earlier, later, strict=True)), "overlaps agree at every step"


def test_the_first_segment_is_finished_before_late_ones_begin():
    seen = {}
    next(x for x in sample(cut([], range(800), 10), lambda s: Blurring(s, seen), [1, 0.5, 0], "cross-fade") if x is not None)
    assert len(seen) == 3


def test_second_order_steps_keep_more_of_the_variance_than_plain_ones():
    class Gaussian:
        """The exact denoiser for data of deviation one half, which a perfect sampler would scale its noise to."""

        def noise(self, step):
            return torch.ones(1, 1)

        def guides_at(self, sigma):
            return False

        def __call__(self, x, sigma):
            return x * (1 - sigma) / 4 / ((1 - sigma) ** 2 / 4 + sigma**2)

    sigmas = [1 - step / 12 for step in range(13)]
    plain, better = (
        float(list(sample(cut([], range(1), 10), lambda _, denoiser=denoiser: denoiser, sigmas, "centre"))[-1])
        for denoiser in (Gaussian(), SecondOrder(Gaussian(), sigmas))
    )
    assert abs(better - 0.5) < abs(plain - 0.5) / 3


def test_matching_passes_on_what_a_sound_is_like_but_not_when_it_happens():
    def bursts(loud, colour, seed):
        return torch.tensor(loud).repeat_interleave(10)[:, None] * colour + 0.1 * randn(10 * len(loud), 8, seed=seed)

    theirs, ours = torch.tensor([4.0, 2, 0, 0, 0, 0, 0, 0]), torch.tensor([4.0, 0, 2, 0, 0, 0, 0, 0])
    recording, clean = bursts([1, 0, 1, 0], theirs, 0), bursts([0, 0, 1, 1, 0, 1], ours, 1)
    matched = Matching(recording, 1).impose(clean, 0 * clean, 0.5)
    torch.testing.assert_close(matched[5::10], bursts([0, 0, 1, 1, 0, 1], theirs, 2)[5::10], atol=0.8, rtol=0)
    assert torch.equal(Matching(recording, 0).impose(clean, 0 * clean, 0.5), clean)


def latents(model, windows, **options):
    track = Track(Job(model, Settings(steps=2, **options), Voices(model)), [], windows, (0,))
    list(track.fill(track.frames))
    return torch.from_numpy(track.latents)


@pytest.mark.parametrize("form", FORMS)
def test_both_passes_of_guidance_give_together_what_they_would_apart(model, form):
    kept = (torch.arange(8) < 3, randn(3, 128))
    x, style = randn(40 if form == "sub-latents" else 20, 128), randn(model.dit.config.width)
    first, second = (
        Pass(
            model, Settings(timing=form), Clip(words, [Part(range(8), words, known=kept), Part(range(10, 22), words, style)], 0.8)
        )
        for words in model.encode_text(["a dog barking", ""])
    )
    apart = first.velocity(x, 0.7), second.velocity(x, 0.7)
    assert not torch.allclose(*apart, atol=1e-3)
    torch.testing.assert_close(first.velocity_beside(second, x, 0.7), apart, atol=1e-4, rtol=0)


def test_reference_guidance_reaches_a_continuing_sound_and_no_other(model, no_memory_tokens):
    events = [Event(text="rain", start=0, end=15), Event(text="a dog", start=15, end=17.5)]
    windows = make_plan(Scene(events=events)).windows
    changed = (latents(model, windows, beta=1, consistency=0.3) - latents(model, windows, beta=1, consistency=0)).abs().amax(1)
    assert changed[250:375].min() > 1e-4
    assert changed[375:].max() == 0


def test_a_segment_is_captioned_from_its_own_windows(model):
    def scene(last):
        return make_plan(Scene(events=[Event(text="rain", start=0, end=5), Event(text=last, start=25, end=26)])).windows

    assert torch.equal(latents(model, scene("a dog"), alpha=0.5)[:200], latents(model, scene("a bell"), alpha=0.5)[:200])


@st.composite
def scenes(draw):
    times = st.tuples(st.integers(0, 30_000), st.integers(1, 3000) | st.integers(1, 40))
    spans = draw(st.lists(times, min_size=1, max_size=8))
    return Scene(events=[Event(text=f"s{i}", start=a / 1000, end=(a + n + 10) / 1000) for i, (a, n) in enumerate(spans)])


@given(scenes(), st.integers(1, 3), st.sampled_from([25, 44_100 / 4096]))
@settings(max_examples=150, derandomize=True, deadline=None)
def test_every_sound_is_in_one_layer_at_its_own_frames(scene, count, frame_rate):
    frames = int(np.ceil(scene.duration * frame_rate - 1e-9))
    heard = []
    plan, layers = make_plan(scene), share_out(scene.events, count, {})
    for layer in set(layers):
        sounds = [event for event, own in zip(scene.events, layers, strict=True) if own == layer]
        windows = windows_of(sounds, scene.duration, plan, Settings())
        spans = spans_of(windows, frame_rate, frames)
        assert all(a.frames.stop <= b.frames.start for a, b in pairwise(spans))
        assert all(abs(span.frames.start - span.window.start * frame_rate) < 2.01 for span in spans)
        segments = cut(spans, range(frames), 50)
        assert (segments[0].frames.start, segments[-1].frames.stop) == (0, frames)
        assert {f for s in segments for span in s.spans for f in span.frames} == {f for span in spans for f in span.frames}
        heard += {sound.text for span in spans for sound in span.window.sounds}
    assert sorted(heard) == sorted(event.text for event in scene.events)


def test_a_window_that_one_layer_holds_whole_keeps_the_plans_caption():
    event = Event(text="dog", start=0, end=2)
    plan = Plan(Scene(events=[event]), (Window(0, 2, (event,), "a small dog barks twice"),))
    assert [window.caption for window in windows_of([event], 2, plan, Settings())] == ["a small dog barks twice"]


def test_the_leveller_meets_its_level_at_once_and_follows_drift_slowly():
    def levelled(amplitudes):
        level, tone = Leveller([Event(text="a dog", start=0, end=30)]), torch.sin(torch.arange(64_000) / 5)
        return [20 * np.log10(a * tone.std().item() * level(mel.band_power(a * tone), 50)[-1]) for a in amplitudes]

    assert levelled([0.05]) == pytest.approx([-26], abs=0.1)
    assert levelled([1, 1.05, 0.105]) == pytest.approx([-26, -26, -45.4], abs=0.1)
