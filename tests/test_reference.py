import av
import numpy as np
import pytest

from engine import CuelineError, Event, Reference, Scene, Settings
from engine.audio.write import write_audio
from engine.models import mel
from engine.style import reference as preparation
from engine.style.reference import check_reference, prepare

FORMATS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "ogg": "libopus",
    "opus": "libopus",
    "m4a": "aac",
    "webm": "libopus",
    "aiff": "pcm_s16be",
}
METHODS = ["adapter", "guidance", "both"]


def buzz(seconds, rate=48_000, pitch=440, level=0.3):
    return (level * np.sin(np.arange(round(seconds * rate)) * 2 * np.pi * pitch / rate)).astype(np.float32)


def record(path, wave, rate=48_000, layout="mono", picture=False):
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", 1, width=16, height=16) if picture else None
        stream = container.add_stream(FORMATS.get(path.suffix[1:], "aac"), rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.tile(wave, (stream.cctx.layout.nb_channels, 1)), "fltp", layout)
        frame.rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
        if video:
            frames = [av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8)) for _ in range(9)]
            container.mux([packet for frame in [*frames, None] for packet in video.encode(frame)])
    return path


def assert_is_the_buzz(path, **part):
    piece = prepare(Reference(file=path, **part))[0]
    assert mel.stft(piece).abs().mean(0).argmax() == round(440 / mel.RATE * mel.FFT)
    assert 0.06 < piece.std() < 0.12


@pytest.mark.parametrize("ending", FORMATS)
def test_every_ordinary_format_is_read_and_a_cut_copy_is_refused(tmp_path, ending):
    path = record(tmp_path / f"buzz.{ending}", buzz(6))
    assert_is_the_buzz(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(CuelineError, match="truncated"):
        check_reference(Reference(file=path))


@pytest.mark.parametrize(
    ("rate", "layout", "seconds", "level"), [(8000, "mono", 0.2, 0.002), (192_000, "stereo", 1, 0.99), (44_100, "5.1", 3, 0.1)]
)
def test_rate_channels_length_and_level_make_no_difference(tmp_path, rate, layout, seconds, level):
    assert_is_the_buzz(record(tmp_path / "buzz.wav", buzz(seconds, rate, level=level), rate, layout))


def test_a_videos_sound_is_used_even_if_the_picture_runs_on(tmp_path):
    assert_is_the_buzz(record(tmp_path / "clip.mp4", buzz(2), picture=True))


def test_the_event_is_found_in_a_long_noisy_silence(tmp_path):
    wave = np.random.default_rng(0).normal(0, 0.002, 60 * 16_000).astype(np.float32)
    wave[500_000:516_000] += buzz(1, 16_000)
    path = record(tmp_path / "long.wav", wave, 16_000)
    assert_is_the_buzz(path)
    assert sum(map(len, prepare(Reference(file=path)))) < 1.5 * mel.RATE


def test_only_the_chosen_part_is_used(tmp_path):
    assert_is_the_buzz(record(tmp_path / "two.wav", np.concatenate([buzz(3, pitch=2000), buzz(1, level=0.05)])), start=3.1, end=4)


def test_unusable_files_say_why(tmp_path, monkeypatch):
    (tmp_path / "notes.wav").write_text("a dog, Tuesday\n" * 50)
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{record(tmp_path / 'a.mp3', buzz(1))}\n")
    monkeypatch.setattr(preparation, "LONGEST", 3)
    cases = {
        record(tmp_path / "silent.wav", buzz(1, level=0)): "is silent",
        record(tmp_path / "blip.wav", buzz(0.02)): "needs 0.1 s",
        record(tmp_path / "long.wav", buzz(6)): "longer than",
        tmp_path / "notes.wav": "not audio",
        tmp_path / "empty.mp3": "not audio",
        tmp_path / "list.m3u8": "not audio",
        tmp_path / "gone.wav": "No such file",
    }
    for path, message in cases.items():
        with pytest.raises(CuelineError, match=message):
            check_reference(Reference(file=path))


@pytest.fixture
def voice(tmp_path):
    return record(tmp_path / "voice.wav", buzz(1))


def render(engine, dog_reference=None, method="adapter", **scene):
    events = [Event(text="rain", start=0, end=14), Event(text="a dog", start=11, end=12, reference=dog_reference)]
    return engine.render(Scene(events=events, **scene), 5, settings=Settings(steps=2, restyle=method)).audio[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_reference_changes_its_event_alone_and_strength_zero_is_none(tiny, voice, method):
    plain = render(tiny, None, method)
    changed = np.flatnonzero(render(tiny, voice, method) != plain) / tiny.rate
    assert 10.9 < changed[0] < changed[-1] < 12.3
    assert np.array_equal(render(tiny, Reference(file=voice, strength=0), method), plain)


def test_a_scenes_reference_holds_to_its_end_and_is_encoded_once(tiny, voice):
    calls = []
    hook = tiny.model.adapter.encoder.register_forward_hook(lambda *_: calls.append(1))
    styled = render(tiny, reference=voice)
    weaker = render(tiny, reference=Reference(file=voice, strength=0.5))
    hook.remove()
    assert len(calls) == 1
    assert not np.array_equal(styled, weaker)
    assert not np.array_equal(styled[-8000:], render(tiny)[-8000:])


def test_a_file_that_was_recorded_again_is_read_again(tiny, voice):
    first = render(tiny, voice)
    write_audio(voice, buzz(1, pitch=3000)[None], 48_000)
    assert not np.array_equal(render(tiny, voice), first)
