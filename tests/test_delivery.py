"""Files are read back with libsndfile, wavinfo and pyloudnorm, none of which had a part in writing them."""

import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace

import av
import numpy as np
import pyloudnorm
import pytest
import soundfile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter, resample
from wavinfo import WavInfoReader

from engine import CuelineError, Delivery, Event, Scene, Take
from engine.delivery import save_one_shots
from engine.mixing import Mixer
from engine.planning.planner import make_plan
from engine.source import Source

RATE = 32_000
TERMS = "For non-commercial use only."


def take_of(audio, rate=RATE, events=(), **fields):
    scene = Scene(caption="rain", events=events, duration=audio.shape[1] / rate)
    return Take(audio.astype(np.float32), rate, 7, make_plan(scene), "toy", terms=TERMS, **fields)


def bursts(seed, seconds=2.0, channels=2, rate=RATE, colour=0.5):
    """A bed of noise with strikes over it, clipped so that there are peaks between its samples."""
    generator, times = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    noise = lfilter([1 - colour], [1, -colour], generator.standard_normal((channels, len(times))))
    return (noise * (0.05 + 0.8 * np.exp(-(times % 0.7) * 30))).clip(-0.84, 0.84)


def stems_take(texts=("rain", "a dog", "A  dog"), clips=None):
    events = [Event(text=text, start=0.25 * number, end=0.25 * number + 0.5) for number, text in enumerate(texts)]
    plan = make_plan(Scene(events=events))
    clips = clips or [bursts(number, 0.6) for number in range(len(texts))]
    sources = tuple(Source((), 100 + number, clip.astype(np.float32)) for number, clip in enumerate(clips))
    return Take(Mixer(plan, sources, RATE, False).mix(), RATE, 7, plan, "toy", terms=TERMS, mix="stems", sources=sources)


def read(path):
    audio, rate = soundfile.read(path, always_2d=True)
    return audio.T, rate


def true_peak(audio):
    padded = np.pad(audio, ((0, 0), (0, 2 ** audio.shape[1].bit_length() - audio.shape[1])))
    return 20 * np.log10(np.abs(resample(padded, 8 * padded.shape[1], axis=1)).max())


def loudness(audio, rate):
    return pyloudnorm.Meter(rate, "DeMan").integrated_loudness(audio.T)


@pytest.mark.parametrize(
    ("name", "depth", "subtype", "error"),
    [
        ("a.wav", 24, "PCM_24", 2**-24),
        ("a.wav", 16, "PCM_16", 1.51 * 2**-15),
        ("a.wav", "float", "FLOAT", 0),
        ("a.flac", 24, "PCM_24", 2**-24),
        ("a.flac", 16, "PCM_16", 1.51 * 2**-15),
    ],
)
def test_a_plain_save_keeps_every_sample(tmp_path, name, depth, subtype, error):
    take = take_of(bursts(0))
    assert take.save(tmp_path / name, depth=depth) == []
    audio, rate = read(tmp_path / name)
    assert (rate, soundfile.info(tmp_path / name).subtype) == (RATE, subtype)
    assert np.abs(audio - take.audio).max() <= error


def test_dither_carries_a_tone_below_the_last_bit_and_leaves_silence_alone(tmp_path):
    tone = np.sin(np.arange(RATE) * 0.2)
    take_of(np.r_[tone * 0.3 / 2**15, np.zeros(RATE)][None]).save(tmp_path / "a.wav", depth=16)
    heard, silent = np.split(read(tmp_path / "a.wav")[0][0], 2)
    assert 2 * np.mean(heard * tone) * 2**15 == pytest.approx(0.3, abs=0.02)
    assert not silent.any()


@example(seed=0, ending="wav", rate=None, target=-13, channels=1, colour=0)
@given(
    seed=st.integers(0, 99),
    ending=st.sampled_from(["wav", "flac", "mp3", "opus"]),
    rate=st.sampled_from([None, 44100, 48000]),
    target=st.floats(-32, -13),
    channels=st.integers(1, 2),
    colour=st.sampled_from([0, 0.5, 0.95]),
)
@settings(max_examples=16, derandomize=True, deadline=None)
def test_any_delivery_meets_its_loudness_peak_and_length(tmp_path_factory, seed, ending, rate, target, channels, colour):
    path = tmp_path_factory.mktemp("out") / f"a.{ending}"
    notes = take_of(bursts(seed, channels=channels, colour=colour)).save(path, rate=rate, loudness=target)
    audio, found = read(path)
    assert found == (48_000 if ending == "opus" else rate or RATE)
    assert audio.shape == (channels, 2 * found)
    assert notes == [] and loudness(audio, found) == pytest.approx(target, abs=0.4)
    assert true_peak(audio) < -1


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 48000), ("a.mp3", None), ("a.opus", None)])
def test_resampling_and_encoding_raise_no_peak_past_the_limit(tmp_path, name, rate):
    take = take_of((bursts(1, 1, colour=0) * 6).clip(-0.84, 0.84))
    assert true_peak(take.audio) > 1
    take.save(tmp_path / name, rate=rate)
    assert -4 < true_peak(read(tmp_path / name)[0]) < -1


def test_a_loudness_out_of_reach_and_silence_get_a_note(tmp_path):
    click = np.zeros((1, RATE))
    click[0, 500:520] = 0.5
    (note,) = take_of(click).save(tmp_path / "a.wav", loudness=-10)
    audio, rate = read(tmp_path / "a.wav")
    assert float(note.split()[3]) == pytest.approx(loudness(audio, rate), abs=0.3) and true_peak(audio) < -1
    assert "too quiet" in take_of(click * 0).save(tmp_path / "a.mp3", loudness=-10)[0]


@pytest.mark.parametrize("length", [320, 16_001, 70_007])
@pytest.mark.parametrize("rate", [44100, 48000])
def test_a_loop_is_resampled_as_one_period(tmp_path, length, rate):
    def tone(samples):
        return 0.5 * np.cos(2 * np.pi * (length // 4) * np.arange(samples) / samples)[None]

    take_of(tone(length), loop=True).save(tmp_path / "a.wav", rate=rate)
    np.testing.assert_allclose(read(tmp_path / "a.wav")[0], tone(round(length * rate / RATE)), atol=1e-3)


def test_limiting_runs_through_a_loops_seam(tmp_path):
    audio = 0.1 * np.cos(2 * np.pi * 1000 * np.arange(RATE + 32) / RATE)[None]
    audio[0, 40] = 0.8
    take_of(audio, loop=True).save(tmp_path / "a.wav", loudness=-12)
    saved = read(tmp_path / "a.wav")[0][0]
    gains = saved[[RATE // 2, -1, 0]] / audio[0, [RATE // 2, -1, 0]]
    assert gains[2] < gains[0] / 2 and gains[1] == pytest.approx(gains[2], rel=0.02)
    (loop,) = WavInfoReader(tmp_path / "a.wav").smpl.sample_loops
    assert (loop.start, loop.end) == (0, RATE + 31)


def test_a_wav_carries_its_events_and_its_start(tmp_path):
    events = [Event(text="chouette hulotte, 梟", start=0.25, end=0.5), Event(text="=rain", start=0, end=1)]
    take_of(bursts(0, 1.0001, 1), events=events).save(path := tmp_path / "a.wav", rate=48000, start="01:00:00:12", fps=23.976)
    assert list(Scene.load(path).events) == events
    info = WavInfoReader(path, info_encoding="utf-8")
    assert info.bext.time_reference == (86_400 + 12) * 2002
    assert [position for _, position in info.cues.each_cue()] == [12_000, 0]
    assert info.cues.range(1) == 12_000 and info.cues.label_and_note(1)[0] == events[0].text
    assert info.data.frame_count == 48_004 and int.from_bytes(path.read_bytes()[4:8], "little") + 8 == path.stat().st_size


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "opus"])
def test_every_format_names_the_model_its_terms_and_the_seed(tmp_path, ending):
    take_of(bursts(0, 0.01)).save(tmp_path / f"a.{ending}", loudness=-20)
    with av.open(tmp_path / f"a.{ending}") as file:
        tags = file.metadata | file.streams[0].metadata
    assert f"model toy, seed 7. {TERMS}" in tags["comment"]


@pytest.mark.parametrize("delivery", [{}, {"loudness": -12, "rate": 44100}, {"loudness": -23, "depth": 16, "format": "flac"}])
def test_stems_sum_to_the_mix_that_save_gives(tmp_path, delivery):
    take, ending = stems_take(), delivery.get("format", "wav")
    take.save_stems(tmp_path / "stems.zip", start=10, **delivery)
    with zipfile.ZipFile(tmp_path / "stems.zip") as archive:
        assert archive.namelist() == [f"mix.{ending}", f"rain.{ending}", f"a dog.{ending}", "labels.txt", "regions.csv"]
        archive.extractall(tmp_path)
    take.save(tmp_path / "alone.wav", **{name: value for name, value in delivery.items() if name != "format"})
    mix, rain, dog = (read(tmp_path / f"{name}.{ending}")[0] for name in ("mix", "rain", "a dog"))
    assert np.abs(rain + dog - mix).max() < (1.5e-4 if delivery.get("depth") == 16 else 2e-6)
    np.testing.assert_allclose(mix, read(tmp_path / "alone.wav")[0], atol=2e-6)
    assert Scene.load(tmp_path / "labels.txt").events[1] == take.plan.events[1]
    assert Scene.load(tmp_path / "regions.csv").events[1].start == 10.25


@pytest.mark.parametrize("delivery", [{}, {"loudness": -14}])
def test_stems_that_cancel_in_the_mix_do_not_clip(tmp_path, delivery):
    loud = bursts(0, 0.75) * 3
    stems_take(["one", "other"], [loud, -0.9 * loud[:, RATE // 4 :]]).save_stems(tmp_path, **delivery)
    mix, one, other = (read(tmp_path / f"{name}.wav")[0] for name in ("mix", "one", "other"))
    assert np.abs(one + other - mix).max() < 2e-6


def test_any_text_gives_a_safe_name_of_its_own(tmp_path):
    texts = ["../up", "..\\up", "CON", "Mix", "...", "é" * 300, "é" * 301, "a\nb\0", "-rf", "/", "café", "cafe\u0301"]
    stems_take(texts, [bursts(0, 0.01)] * len(texts)).save_stems(tmp_path / "out")
    names = [file.name for file in tmp_path.rglob("*.wav")]
    assert len(names) == len(texts) + 1 == len(list((tmp_path / "out").glob("*.wav")))
    assert len({name.casefold() for name in names}) == len(names) and "CON.wav" not in names
    assert all(name.isprintable() and name[0] not in ".-" and "\\" not in name and len(name.encode()) < 100 for name in names)


def test_one_shots_are_trimmed_numbered_and_credited(tmp_path):
    clip = np.pad(bursts(0, 0.2) * 2, ((0, 0), (3000, 5000)))
    takes = [replace(stems_take(["a knock"], [values]), seed=seed) for seed, values in enumerate([clip, clip * 0, clip / 4])]
    (note,) = save_one_shots(((take, 0) for take in takes), tmp_path)
    assert "silent with seed 1" in note
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a knock 01.wav", "a knock 02.wav"]
    audio, _ = read(tmp_path / "a knock 01.wav")
    assert audio.shape == (2, 6400) and not audio[:, [0, -1]].any() and 0.8 < np.abs(audio).max() < 0.85
    assert "seed 2, event seed 100" in WavInfoReader(tmp_path / "a knock 02.wav").info.comment


def test_a_long_take_is_never_copied(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.files.MOST_IN_MEMORY", 1000)
    take = take_of(np.tile(bursts(0).astype(np.float32) / 8, 45))
    tracemalloc.start()
    take.save(tmp_path / "a.wav", rate=48000, loudness=-35, depth=16)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < take.audio.nbytes / 3


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda take, old: take.save(old, depth=20), "depth"),
        (lambda take, old: take.save(old, rate=22050), "44100 or 48000"),
        (lambda take, old: take.save(old, loudness=16), "loudness"),
        (lambda take, old: take.save(old, start=-1), "24 hours"),
        (lambda take, old: take.save(old, start="nan"), "24 hours"),
        (lambda take, old: take.save(old, start="noon"), "not a timecode"),
        (lambda take, old: take.save(old, depth="float"), "FLAC cannot"),
        (lambda take, old: take.save(old / "a.wav"), "not a folder"),
        (lambda take, old: take.save_stems(old), "not a folder"),
        (lambda take, old: take.save_stems(old.parent, format="mp3"), "sum to the mix"),
        (lambda take, old: replace(take, mix="blend").save_stems(old.parent), "no stems"),
        (lambda take, old: save_one_shots([(take, 0), (take, 9)], old.parent), "no event"),
    ],
)
def test_a_mistake_leaves_everything_as_it_was(tmp_path, save, message):
    (old := tmp_path / "a.flac").write_bytes(b"old")
    with pytest.raises(CuelineError, match=message):
        save(stems_take(), old)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_start_may_be_seconds_or_a_timecode():
    assert Delivery(start="90.5").start_seconds == Delivery(start="00:01:30:12", fps=24).start_seconds == 90.5


def test_delivery_and_projects_need_no_torch():
    subprocess.run(
        [sys.executable, "-c", "import sys; from engine import Delivery, Project; assert 'torch' not in sys.modules"], check=True
    )
