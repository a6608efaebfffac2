from fractions import Fraction

import av
import numpy as np
import pytest

from engine import CuelineError, Scene, Take
from engine.audio.write import write_audio
from engine.delivery import read_video
from engine.planning.planner import make_plan

NTSC = Fraction(30_000, 1001)
FRAMES, FLASH = 30, 12


def make_video(path, codec="libx264", rate=NTSC, first=0, timecode=None, rotation=0, sound=False, tag=None):
    """Black, but for one white frame. `first` is the number of its first frame on the file's clock."""
    with av.open(path, "w") as file:
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        picture = file.add_stream(codec, rate, width=64, height=48, options=options)
        picture.cctx.pix_fmt = "yuv422p10le" if codec == "prores_ks" else "yuv420p"
        if tag:
            picture.cctx.codec_tag = tag
        if rotation:
            picture.set_display_rotation(rotation)
        if timecode:
            file.metadata["timecode"] = timecode
        if sound:
            track, frame = file.add_stream("aac", 48_000), av.AudioFrame.from_ndarray(np.zeros((2, 96_000), "f"), "fltp")
            frame.rate, frame.pts = 48_000, 0
            file.mux(track.encode(frame) + track.encode(None))
        for number in range(FRAMES):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 255 * (number == FLASH), np.uint8))
            frame.pts = first + number
            file.mux(picture.encode(frame))
        file.mux(picture.encode(None))
    return path


def pop_at_the_flash(rate=NTSC, seconds=None):
    seconds = seconds or float(FRAMES / rate)
    times = np.arange(round(seconds * 32_000)) / 32_000 - float(FLASH / rate)
    audio = 0.7 * np.cos(2 * np.pi * 1000 * times) * np.exp(-((times / 0.001) ** 2))
    return Take(
        audio.astype(np.float32)[None], 32_000, 7, make_plan(Scene(caption="a pop", duration=seconds)), "toy", terms="Free."
    )


def packets(path):
    with av.open(path) as file:
        return [bytes(packet) for packet in file.demux(video=0) if packet.size]


def frames(path):
    with av.open(path) as file:
        return [(frame.time, frame.to_ndarray(format="gray").mean(), frame.rotation) for frame in file.decode(video=0)]


def time_of_pop(path):
    with av.open(path) as file:
        assert len(file.streams.audio) == 1
        floats = av.AudioResampler("fltp")
        parts = [part for frame in file.decode(audio=0) for part in floats.resample(frame)]
        return parts[0].time + np.concatenate([part.to_ndarray()[0] for part in parts]).argmax() / parts[0].rate


@pytest.mark.parametrize(
    ("source", "out", "how"),
    [
        ("a.mp4", "b.mp4", {"sound": True}),
        ("a.mp4", "b.mov", {"first": 45}),
        ("a.mp4", "b.mp4", {"first": -5}),
        ("a.mp4", "b.mkv", {}),
        ("a.mkv", "b.mp4", {"first": 9, "sound": True}),
        ("a.mov", "b.mov", {"codec": "prores_ks", "rate": 25}),
        ("a.webm", "b.webm", {"codec": "libvpx-vp9", "rate": 24}),
        ("a.ts", "b.mp4", {"first": 300}),
        ("a.avi", "b.mp4", {"codec": "mpeg4", "rate": 25}),
        ("a.mxf", "b.mov", {"codec": "mpeg2video", "rate": 25}),
    ],
)
def test_the_picture_is_copied_and_the_sound_is_in_sync(tmp_path, source, out, how):
    source, out, rate = make_video(tmp_path / source, **how), tmp_path / out, how.get("rate", NTSC)
    hidden = -min(how.get("first", 0), 0)  # by an edit list, as when a phone trims a clip
    video = read_video(source)
    assert (video.duration, video.frame_rate) == (pytest.approx(float((FRAMES - hidden) / rate)), rate)
    assert video.has_sound == how.get("sound", False)
    take = pop_at_the_flash(rate, video.duration)
    assert take.save_video(source, out) == []
    assert source.suffix == ".ts" or packets(out) == packets(source)  # a transport stream's packets are framed differently
    assert [frame[1] for frame in frames(out)] == [frame[1] for frame in frames(source)]
    flash = max(frames(out), key=lambda frame: frame[1])[0]
    assert time_of_pop(out) == pytest.approx(flash + float(hidden / rate), abs=0.0015)
    assert read_video(out).duration == pytest.approx(video.duration, abs=0.002)


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
@pytest.mark.parametrize("out", ["b.mp4", "b.mov", "b.mkv"])
def test_rotation_and_timecode_are_kept_and_the_model_is_named(tmp_path, name, out):
    source = make_video(tmp_path / name, timecode="01:00:00;02", rotation=90)
    pop_at_the_flash().save_video(source, out := tmp_path / out)
    assert read_video(source).start == read_video(out).start == "01:00:00;02"
    assert frames(out)[0][2] == 90
    with av.open(out) as file:
        assert "model toy, seed 7. Free." in (file.metadata.get("comment") or file.metadata["COMMENT"])


@pytest.mark.parametrize(("codec", "tag"), [("libx265", "hvc1"), ("prores_ks", "apch")])
def test_the_tag_that_players_go_by_is_kept(tmp_path, codec, tag):
    pop_at_the_flash().save_video(make_video(tmp_path / "a.mov", codec, tag=tag), tmp_path / "b.mov")
    with av.open(tmp_path / "b.mov") as file:
        assert file.streams.video[0].cctx.codec_tag == tag


def test_a_tag_that_is_not_utf8_is_kept_and_is_no_timecode(tmp_path):
    source = make_video(tmp_path / "a.mkv", timecode="cafe noir")
    source.write_bytes(source.read_bytes().replace(b"cafe noir", b"caf\xe9 noir"))
    assert read_video(source).start is None
    pop_at_the_flash().save_video(source, tmp_path / "b.mkv")
    assert b"caf\xe9 noir" in (tmp_path / "b.mkv").read_bytes()


def test_sound_past_the_picture_is_kept_with_a_note(tmp_path):
    (note,) = pop_at_the_flash(25, 2).save_video(make_video(tmp_path / "a.mp4", rate=25), tmp_path / "b.mov")
    assert "0.80 s past" in note
    with av.open(tmp_path / "b.mov") as file:
        assert sum(frame.samples for frame in file.decode(audio=0)) == 96_000


@pytest.mark.parametrize(
    ("out", "message"), [("b.webm", "cannot hold the h264"), ("b.gif", "End it with"), ("a.mp4", "video itself")]
)
def test_an_output_that_cannot_be_is_refused(tmp_path, out, message):
    before = make_video(tmp_path / "a.mp4").read_bytes()
    with pytest.raises(CuelineError, match=message):
        pop_at_the_flash().save_video(tmp_path / "a.mp4", tmp_path / out)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_what_is_not_a_whole_video_is_refused(tmp_path):
    make_video(tmp_path / "real.ts")
    pop_at_the_flash().save_video(make_video(tmp_path / "a.mov", "prores_ks"), tmp_path / "whole.mov")
    write_audio(tmp_path / "sound.opus", np.zeros((1, 4800), np.float32), 48_000)
    whole = (tmp_path / "whole.mov").read_bytes()
    contents = {
        "empty.mp4": b"",
        "cut.mov": whole[: len(whole) // 2],
        "words.txt": b"a dog barks\n" * 500,
        "list.ffconcat": b"ffconcat version 1.0\nfile real.ts\n",
        "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{tmp_path}/real.ts\n#EXT-X-ENDLIST\n".encode(),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    for name in (*contents, "sound.opus", "gone.mp4"):
        with pytest.raises(CuelineError, match=name):
            read_video(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_damaged_video_is_copied_or_refused_in_one_line(tmp_path, name):
    whole, generator, refused = make_video(tmp_path / name, timecode="01:00:00:00").read_bytes(), np.random.default_rng(0), 0
    for _ in range(25):
        data = np.frombuffer(whole, np.uint8).copy()
        data[generator.integers(len(data), size=8)] = generator.integers(256, size=8)
        (tmp_path / name).write_bytes(data)
        try:
            pop_at_the_flash(seconds=0.05).save_video(tmp_path / name, tmp_path / "b.mov")
        except CuelineError as error:
            refused += name in str(error)
    assert refused
