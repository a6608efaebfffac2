"""Stems, local changes, variations and loops, on a tiny model with random weights."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import CuelineError, Engine, Event, Scene, Settings
from engine.audio.trimming import trimmed
from engine.models.starter import SHIPPED

RATE = 32_000
QUICK = Settings(steps=1, guidance=1)
RAIN, DOG, BELL = (Event(text=t, start=a, end=b) for t, a, b in [("rain", 0, 14), ("a dog", 3, 4.5), ("a bell", 9, 10)])
SCENE = Scene(events=[RAIN, DOG, BELL])
SLACK = 0.3  # seconds: a release, a frame and a cross-fade


@pytest.fixture
def passes(tiny, monkeypatch):
    """The number of frames in each pass of the DiT."""
    counts, velocity = [], tiny.model.velocity
    monkeypatch.setattr(tiny.model, "velocity", lambda x, *rest: counts.append(len(x)) or velocity(x, *rest))
    return counts


@pytest.fixture(scope="module")
def stems(tiny):
    return tiny.render(SCENE, 1, mix="stems", settings=QUICK)


@pytest.fixture(scope="module")
def blend(tiny):
    return tiny.render(SCENE, 1, settings=QUICK)


def differing(a, b):
    """The stretches, in seconds, in which two takes differ."""
    length = min(a.audio.shape[1], b.audio.shape[1])
    times = np.flatnonzero((a.audio[:, :length] != b.audio[:, :length]).any(0)) / a.rate
    return [(run[0], run[-1]) for run in np.split(times, np.flatnonzero(np.diff(times) > 0.2) + 1) if len(run)]


def near(*stretches):
    return [pytest.approx(stretch, abs=SLACK) for stretch in stretches]


def level(audio, start, end):
    return 20 * np.log10(audio[..., round(start * RATE) : round(end * RATE)].std() + 1e-12)


def test_stems_are_shaped_like_the_mix_and_sum_to_it_even_when_limited(tiny, stems, blend):
    loud = tiny.render(SCENE.with_event(1, gain=24), previous=stems)
    for take in (stems, loud):
        assert list(take.stems) == ["rain", "a dog", "a bell"]
        assert take.audio.shape == (2, 14 * RATE) and take.audio.dtype == np.float32
        np.testing.assert_allclose(sum(take.stems.values()), take.audio, atol=1e-6)
    assert np.abs(loud.audio).max() == pytest.approx(10 ** (-1.5 / 20), abs=0.01)
    assert not blend.stems


def test_a_move_only_remixes(tiny, stems, passes):
    scene = SCENE.with_event(1, start=6.1, end=7.6)
    moved = tiny.render(scene, previous=stems)
    assert not passes and not tiny.needs_sampling(scene, stems)
    assert np.array_equal(moved.clip(1), stems.clip(1))
    assert np.flatnonzero(moved.stems["a dog"][0])[0] == round(6.1 * RATE) + 1
    assert np.array_equal(moved.audio, tiny.render(scene, 1, mix="stems", settings=QUICK).audio)


def test_gain_pan_fades_mute_and_solo_only_remix(tiny, stems, passes):
    def dog(**changes):
        return tiny.render(SCENE.with_event(1, **{"gain": -20} | changes), previous=stems).stems["a dog"]

    def heard(**lanes):
        take = tiny.render(Scene(events=SCENE.events, **lanes), previous=stems)
        return [name for name, stem in take.stems.items() if stem.any()]

    plain = dog()
    assert level(dog(gain=-26), 3, 4.5) == pytest.approx(level(plain, 3, 4.5) - 6, abs=0.1)
    assert level(dog(pan=-1)[0], 3, 4.5) == pytest.approx(level(plain, 3, 4.5) + 3, abs=0.1)
    assert level(dog(pan=-1)[1], 3, 4.5) < -120
    assert level(dog(fade_in=1), 3, 3.1) < level(plain, 3, 3.1) - 30
    assert level(dog(fade_out=1), 4.4, 4.5) < level(plain, 4.4, 4.5) - 30
    assert heard(mute=["Rain"]) == ["a dog", "a bell"]
    assert heard(solo=["a dog"]) == ["a dog"]
    assert not passes


@pytest.mark.parametrize("change", [{"text": "a cat"}, {"end": 5}, {"reference": SHIPPED.parent / "references" / "dog.flac"}])
def test_changing_an_event_renders_it_alone(tiny, stems, passes, change):
    take = tiny.render(SCENE.with_event(1, **change), previous=stems)
    assert sum(passes) < 4 * 25
    assert [np.array_equal(take.clip(i), stems.clip(i)) for i in range(3)] == [True, False, True]


def test_a_reference_is_known_by_its_content(tiny, tmp_path):
    original, copy = SHIPPED.parent / "references" / "dog.flac", tmp_path / "copy.flac"
    shutil.copyfile(original, copy)
    take = tiny.render(Scene(events=[DOG], reference=original), 1, mix="stems", settings=QUICK)
    assert not tiny.needs_sampling(Scene(events=[DOG], reference=copy), take)
    shutil.copyfile(original.with_stem("rain"), copy)
    assert tiny.needs_sampling(Scene(events=[DOG], reference=copy), take)


@pytest.mark.parametrize("named", [False, True])
def test_footsteps_differ_and_keep_their_sound_when_others_come_and_go(tiny, named):
    steps = [Event(text="a step", start=i, end=i + 0.25, id=f"s{i}" if named else None) for i in range(5)]
    take = tiny.render(Scene(events=steps[:4], duration=5), 1, mix="stems", settings=QUICK)
    later = tiny.render(Scene(events=steps[1:], duration=5), previous=take)
    assert len({take.clip(i).tobytes() for i in range(4)}) == 4 == len({later.clip(i).tobytes() for i in range(4)})
    assert all(np.array_equal(later.clip(i), take.clip(i + 1)) for i in range(3))


def test_an_ambience_has_width_and_an_event_has_none(stems):
    assert abs(np.corrcoef(stems.stems["rain"])[0, 1]) < 0.7
    assert np.array_equal(*stems.stems["a dog"])


def test_a_clip_starts_on_its_strike_and_rings_out_with_no_new_one():
    times = np.arange(2 * RATE) / RATE
    strikes = sum((times >= at) * np.exp(-(times - at).clip(0) * 8) for at in (0.2, 0.9))
    noise = np.random.default_rng(0).standard_normal((1, len(times))).astype(np.float32)
    clip = trimmed(noise * (strikes + 1e-3).astype(np.float32), 0.4, RATE, struck=True)
    assert np.flatnonzero(np.abs(clip[0]) > 0.3)[0] / RATE < 0.012
    assert level(clip, 0.55, 0.6) == pytest.approx(level(clip, 0, 0.05) - 41, abs=5)
    assert np.abs(clip[0, round(0.6 * RATE) :]).max() < 0.03
    assert trimmed(noise, 0.4, RATE, struck=False).shape[1] / RATE == pytest.approx(0.48, abs=0.01)


@pytest.mark.parametrize(
    ("scene", "stretches"),
    [
        (SCENE, []),
        (SCENE.with_event(1, text="a cat"), [(3, 4.5)]),
        (SCENE.with_event(1, start=6, end=7), [(3, 4.5), (6, 7)]),
        (SCENE.with_event(1, end=4), [(4, 4.5)]),
        (SCENE.with_event(0, start=1), [(0, 1)]),
        (Scene(events=[RAIN, BELL]), [(3, 4.5)]),
        (Scene(events=[RAIN, DOG, BELL, Event(text="a cat", start=4, end=6)]), [(4, 6)]),
    ],
)
@pytest.mark.parametrize("layers", [1, 3])
def test_an_edit_to_a_blend_changes_its_own_stretches_alone(tiny, scene, stretches, layers):
    before = tiny.render(SCENE, 1, settings=QUICK.model_copy(update={"layers": layers}))
    assert differing(tiny.render(scene, previous=before), before) == near(*stretches)


def test_an_edit_costs_the_same_however_long_the_scene(tiny, passes):
    def cost(seconds):
        scene = Scene(events=[Event(text="rain", start=0, end=seconds), DOG])
        take = tiny.render(scene, 1, settings=QUICK)
        passes.clear()
        tiny.render(scene.with_event(1, text="a cat"), previous=take)
        return sum(passes)

    assert cost(6) == cost(30) < 2 * 25


def test_extending_a_scene_keeps_what_was_there_and_goes_on_at_its_level(tiny, blend):
    longer = tiny.render(Scene(events=[RAIN.model_copy(update={"end": 30}), DOG, BELL]), previous=blend)
    assert differing(longer, blend) == near((14, 14))
    assert all(level(longer.audio, t, t + 0.1) > level(blend.audio, 11, 13) - 10 for t in np.arange(13.5, 29.8, 0.1))


def test_new_frames_are_made_in_the_context_of_those_that_stay(tiny):
    rain = Scene(events=[RAIN])
    first, second = (tiny.render(rain, seed, settings=QUICK) for seed in (1, 2))
    redone = [tiny.render(rain, 3, previous=take, redo=(6, 7)) for take in (first, second)]
    assert differing(redone[0], first) == near((6, 7))
    assert np.array_equal(redone[0].sources[0].values[:150], first.sources[0].values[:150])
    assert not np.array_equal(*(take.sources[0].values[150:175, :-1] for take in redone))


@pytest.mark.parametrize("mix", ["blend", "stems"])
def test_variations_of_an_event_differ_there_alone(tiny, mix):
    takes = list(tiny.variations(SCENE, 3, 5, event=1, mix=mix, settings=QUICK))
    assert len({take.clip(1).tobytes() for take in takes}) == 3
    assert all(2.9 < start < end < 5.2 for take in takes[1:] for start, end in differing(take, takes[0]))


@pytest.mark.parametrize("mix", ["blend", "stems"])
def test_a_locked_event_outlives_a_new_take(tiny, mix):
    scene = Scene(events=[DOG.model_copy(update={"locked": True}), BELL])
    first, second = tiny.variations(scene, 2, 5, mix=mix, settings=QUICK)
    assert all(start > 8.8 for start, _ in differing(first, second)) and differing(first, second)
    with pytest.raises(CuelineError, match="is locked"):
        tiny.render(scene, previous=first, redo=0)


def test_a_take_that_cannot_be_built_on_is_made_anew(tiny, blend):
    assert np.array_equal(
        tiny.render(SCENE, previous=blend, mix="stems").audio, tiny.render(SCENE, 1, mix="stems", settings=QUICK).audio
    )
    for foreign in (replace(blend, model="another"), replace(blend, audio=blend.audio.repeat(2, 0))):
        take = tiny.render(SCENE, previous=foreign)
        assert "another model" in take.notes[-1] and np.array_equal(take.audio, blend.audio)


@pytest.mark.parametrize(
    ("options", "message"), [({"mix": "both"}, "blend"), ({"redo": 3}, "no event 3"), ({"redo": (20, 21)}, "Cannot redo")]
)
def test_bad_options_are_refused(tiny, options, message):
    with pytest.raises(CuelineError, match=message):
        tiny.render(SCENE, **options)


def test_a_blend_says_that_it_cannot_mix(tiny, blend):
    assert "need stems" in tiny.render(SCENE.with_event(1, pan=1), previous=blend).notes[-1]


def assert_seamless(take):
    turned = np.roll(take.audio, RATE, 1)
    assert np.abs(turned[:, RATE] - turned[:, RATE - 1]).max() < np.abs(np.diff(turned[:, RATE + 1 : 2 * RATE])).max()
    hiss = np.diff(turned)  # rumble swings too much to show a dip
    levels = [level(hiss, t, t + 0.05) for t in np.arange(0, 2.5, 0.05)]
    assert min(levels[17:33]) > min(levels[:17] + levels[33:]) - 3


@pytest.mark.parametrize("mix", ["blend", "stems"])
def test_a_loop_has_no_click_and_no_dip_and_stays_so_when_edited(starter, mix):
    def rain(seconds):
        return Scene(events=[Event(text="rain falling", start=0, end=seconds)])

    take = starter.render(rain(3), 1, mix=mix, loop=True, settings=Settings(steps=5))
    assert take.audio.shape[1] == 3 * RATE
    assert_seamless(take)
    assert_seamless(starter.render(rain(3), 2, previous=take, redo=(2.5, 3)))
    assert_seamless(starter.render(rain(4), previous=take))
    unlooped = starter.render(rain(3), previous=take, loop=False)
    assert unlooped.audio[0, -1] == 0
    assert_seamless(starter.render(rain(3), previous=unlooped, loop=True))


@pytest.mark.parametrize("mix", ["blend", "stems"])
def test_a_tail_rings_into_the_start_of_a_loop(tiny, mix):
    take = tiny.render(Scene(events=[Event(text="a bell", start=1, end=2)]), 1, mix=mix, loop=True, settings=QUICK)
    assert level(take.audio, 0, 0.05) > -50
    assert not take.audio[:, round(0.7 * RATE) : RATE].any()


@st.composite
def scenes(draw):
    spans = draw(
        st.lists(st.tuples(st.sampled_from(["rain", "a dog"]), st.integers(0, 8), st.integers(1, 8)), min_size=1, max_size=3)
    )
    return Scene(events=[Event(text=text, start=start * 0.31, end=(start + length) * 0.31) for text, start, length in spans])


@given(scenes(), scenes(), st.sampled_from([1, 3]), st.booleans(), st.booleans())
@settings(max_examples=25, derandomize=True, deadline=None)
def test_an_edited_blend_sounds_just_where_a_new_one_would(tiny, before, after, layers, looped, loop):
    quick = QUICK.model_copy(update={"layers": layers})
    edited = tiny.render(after, 2, previous=tiny.render(before, 1, loop=looped, settings=quick), loop=loop)
    new = tiny.render(after, 2, loop=loop, settings=quick)
    assert edited.audio.shape == new.audio.shape and np.abs(edited.audio).max() < 10 ** (-1 / 20)
    assert ((edited.audio == 0) != (new.audio == 0)).sum() < 10


def test_stable_audio_is_edited_in_the_same_way(shared):
    engine, scene = Engine(shared / "stable-audio-3" / "tiny", "cpu"), Scene(events=[RAIN, DOG])
    take = engine.render(scene, 1, settings=QUICK)
    assert differing(engine.render(scene.with_event(1, text="a cat"), previous=take), take) == near((3, 4.5))
    looped = engine.render(scene, 1, mix="stems", loop=True, settings=QUICK)
    np.testing.assert_allclose(sum(looped.stems.values()), looped.audio, atol=1e-6)
