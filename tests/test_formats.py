import csv
import json
import shutil
import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import CuelineError, Event, Reference, Scene
from engine.formats import FORMATS, Cue, read_timeline

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


def spans(items):
    return [(item.text, item.start, item.end) for item in items]


@pytest.fixture
def written(tmp_path):
    def write(content, name="timeline.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "clip", "count", "first", "last"),
    [
        ("audacity_spectral.txt", None, 18, ("SP", 0.101385, 0.36752), ("SP", 19.073023, 19.465889)),
        ("audacity_decimal_comma.txt", None, 2, ("music", 0, 173.013615), ("speech_male", 159.622923, 178.519437)),
        ("audacity_missing_text.txt", None, 3, ("music", 1, 4), ("speech_male", 7, 9)),
        ("audacity_points.txt", None, 3, ("Label 1", 0, 1), ("Label 3", 543.909673, 544.909673)),
        ("reaper_regions_markers.csv", None, 663, ("Introduction", 0, 86), ("HIT END", 794.013, 795.013)),
        ("desed_public_eval.tsv", "1Ro0FgMWTUE_120_130.wav", 7, ("Speech", 0, 2.081), ("Speech", 9.33, 10)),
        ("sed_five_columns.txt", "b099", 27, ("car", 0.186989, 2.558792), ("car", 232.623708, 240.60517)),
        ("scaper_soundscape.jams", None, 4, ("park", 0, 10), ("human_voice", 7, 7.967483)),
        ("subtitles.srt", None, 5, ("Caption text #1", 0.5, 7), ("Caption text #5", 21.58, 23.88)),
        ("captions.vtt", None, 15, ("Wanna finish me?", 14.14, 16.18), ("[ Mellow acoustic music ]", 53.613, 54.803)),
        ("cue_regions.wav", None, 3, ("Marker 1", 0.020833, 1.020833), ("Marker 3", 0.208333, 0.416667)),
    ],
)
def test_real_files(shared, name, clip, count, first, last):
    timeline = read_timeline(shared / "timelines" / name)
    cues = spans(timeline.cues(clip))
    assert (len(cues), cues[0], cues[-1]) == (count, first, last)
    assert spans(timeline.scene(clip).events) == [cue for cue in cues if cue[0]]


def test_ontology_ids_are_named_as_the_cause(shared):
    with pytest.raises(CuelineError, match="ontology ids"):
        Scene.load(shared / "timelines" / "audioset_strong.tsv", "0pHPUaSSEWc_20000")


PLAIN = "text,start,end\ncafé door,0.5,2.25\nrain,3,65\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace("\n", "\r").encode("cp1252"),
        "sep=;\nNight scene, take 2;;\n;;\nEND;Start;TEXT;\n2,25;0,5;café door;\n\n65;3;rain;\n;;\n",
        'Start (s),Label,End (s)\n"0,5",café door,"2,25"\n3, "rain",1:05\n',
        "sound\tstart_ms\tduration_ms\ncafé door\t500\t1750\nrain\t3000\t62000\n",
        "#,Name,Start,End,Length\nR1,café door,0:00.500,0:02.250,0:01.750\nR2,rain,0:03.000,1:05.000,1:02.000\n",
        "segment_id\tstart_time_seconds\tend_time_seconds\tlabel\nx_0\t0.5\t2.25\tcafé door\nx_0\t3\t65\train\n",
        "| text | start | end |\n|---|---|---|\n| café door | 500 ms | 2.25s |\n| rain | 3 | 1m5s |\n",
        "My labels\n0,5\t2,25\tcafé door\n\\\t100,0\t200,0\n3\t65\train\n",
        "café door,0.5,2.25\nrain,3,65",
        PLAIN + "Total,3.5,67.25",
        "1\r00:00:00,500 --> 00:00:02,250\rcafé door\r\r2\r00:00:03,000 --> 00:01:05,000\rrain",
        "1,café door,0.5,2.25\n2,rain,3,65",
        "a.wav\t0.5\t2.25\tcafé door\na.wav\t3\t65\train",
        "0.5 2.25 café door\n3 65 rain",
        "1\n00:00:00,500 --> 00:00:02,250\n{\\an8}<i>café</i>\n\ndoor\n2\n00:00:03,000 --> 00:01:05,000\nrain",
        "WEBVTT\n\nNOTE hi\n\nfirst\n00:00.500 --> 00:02.250 line:0\ncaf&eacute; door\n\nsecond\n00:03.000 --> 01:05.000\nrain",
        '{"annotations": [{"data": {"time": [0.5, 3], "duration": [1.75, 62], "value": ["café door", "rain"]}}]}',
    ],
)
def test_files_as_people_save_them(written, content):
    assert spans(Scene.load(written(content)).events) == [("café door", 0.5, 2.25), ("rain", 3, 65)]


def test_audacity_text_is_taken_as_it_stands(written):
    labels = '1\t2\t"Hey" he said\n3\t4\t"open\n5\t6\t12" vinyl, 3; 4\n7\t8\t42\n'
    assert [cue.text for cue in read_timeline(written(labels)).cues()] == ['"Hey" he said', '"open', '12" vinyl, 3; 4', "42"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("#,Name,Start,End\nR1,verse,5.1.00,9.1.00", "line 2.*bars and beats"),
        ("#,Name,Start,End\nR1,verse,00:00:05:12,00:00:06:00", "frame rate"),
        ("text,start,end\nrain,0,5,2,5", "line 2.*5 cells"),
        ("text;start;end\nrain;0.5;1,200", "decimals or thousands"),
        ("text,start,end\nrain,soon,5", 'line 2: "soon" is not a time'),
        ("text,start,end\nrain,nan,5", "not a time"),
        ("text,start,end\nrain,1e999,5", "not a number"),
        ("text,start,end\nrain,,5", "no start"),
        ('text,start,end\n"rain,1,5\ndog,2,3', "never closed"),
        ("one\ttwo\tdog\n1\t2\tcat\n5\t2\train", "line 3.*before its start"),
        ("1\t2\n", "has a name"),
        ("text,start,end\n", "no events"),
        ("1\n00:00:01,000 --> 00:00:xx\nrain", "line 2: Cannot read the times"),
        ("it rains all day", "not a timeline"),
        ("", "empty"),
        (b"PK\3\4\0\0", "neither text nor"),
        (b"RIFF\xff\0\0\0WAVEfmt ", "damaged"),
        ('{"cueline": 2, "events": []}', "version 2"),
        ('{"annotations": [{"data": [{"time": "x"}]}]}', "not valid JAMS"),
        pytest.param('{"events":' + "[" * 100_000, "not valid JSON", id="deep"),
        pytest.param("1\t2\tx\n" * 5001, "at most 5,000", id="many"),
        pytest.param(b" " * 16_000_001, "16 MB", id="large"),
    ],
)
def test_a_bad_file_names_the_cause(written, content, cause):
    with pytest.raises(CuelineError, match=cause):
        Scene.load(written(content))


def test_a_file_of_many_clips_asks_which(written):
    file = written("filename\tonset\toffset\tevent_label\na.wav\t0\t1\tDog\nb.wav\t\t\t\nc.wav\t2\t3\tCat\n")
    assert read_timeline(file).clips == ["a.wav", "b.wav", "c.wav"]
    assert spans(Scene.load(file, "C").events) == [("Cat", 2, 3)]
    for clip, cause in [(None, 'Choose one.*"a.wav"'), ("b.wav", "no events"), ("d", "No single clip")]:
        with pytest.raises(CuelineError, match=cause):
            Scene.load(file, clip)


def test_a_label_with_no_name_is_kept_for_the_editor_and_otherwise_reported(written):
    file = written("1\t2\towl\n3\t3\n")
    assert read_timeline(file).cues()[1] == Cue("", 3, 4, is_marker=True)
    with pytest.warns(UserWarning, match="no name"):
        assert spans(Scene.load(file).events) == [("owl", 1, 2)]


def test_a_late_timeline_is_shifted_on_request(written):
    file = written("3600.5\t3602\towl\n")
    with pytest.warns(UserWarning, match="60 minutes in"):
        assert Scene.load(file).duration == 3602
    with pytest.warns(UserWarning, match="shifted"):
        assert spans(Scene.load(file, shift=True).events) == [("owl", 0, 1.5)]


def test_a_marker_is_cut_to_a_given_duration(written):
    assert spans(Scene.load(written("9.5\t9.5\tpop\n"), duration=10).events) == [("pop", 9.5, 10)]


def test_a_wav_region_may_be_long_and_have_an_accented_name(written):
    def chunk(kind, content):
        return kind + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)

    labels = chunk(b"labl", b"\7\0\0\0" + "cafés".encode() + b"\0") + chunk(b"ltxt", struct.pack("<II4s8x", 7, 96000, b"rgn "))
    parts = [
        chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16)),
        chunk(b"data", bytes(16)),
        chunk(b"cue ", struct.pack("<III4sIII", 1, 7, 4000, b"data", 0, 0, 4000)),
        chunk(b"LIST", b"adtl" + labels),
    ]
    assert spans(Scene.load(written(chunk(b"RIFF", b"WAVE" + b"".join(parts)))).events) == [("cafés", 0.5, 12.5)]


AWKWARD = st.lists(st.sampled_from([*"\"',;=+-@#<>&\\|{} 1é", "-->", "&amp;", "{\\an8}", "start", "NOTE", "0:05"]), max_size=6)
TEXTS = (st.text(st.characters(exclude_categories=["C"]), max_size=20) | AWKWARD.map("".join)).map(lambda t: " ".join(t.split()))
EVENTS = st.builds(
    lambda text, start, length: Event(text=text, start=start / 1000, end=(start + length) / 1000),
    TEXTS.filter(bool),
    st.integers(0, 500_000),
    st.integers(10, 4_000_000),
)


@pytest.mark.parametrize("ending", FORMATS.values())
@seeded
@given(events=st.lists(EVENTS, min_size=1, max_size=4))
def test_every_export_reads_back_unchanged(tmp_path, ending, events):
    scene = Scene(events=sorted(events, key=lambda event: event.start))
    scene.save(tmp_path / f"scene{ending}")
    assert Scene.load(tmp_path / f"scene{ending}") == scene


@seeded
@given(st.binary() | st.lists(st.sampled_from([*'\t,;"\n 1:.-{[', "start", "text", "x", "-->", "00:01.000"])).map("".join))
def test_any_file_gives_a_timeline_or_one_line(written, content):
    try:
        assert read_timeline(written(content)).clips
    except CuelineError as error:
        assert len(str(error).splitlines()) == 1


@pytest.mark.parametrize("ending", [".txt", ".csv", ".tsv"])
def test_exported_text_is_never_a_formula(tmp_path, ending):
    texts = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", '"=1+1"', "a;=1+1", "a,=1+1", "a\t=1+1", "a\n=1+1"]
    Scene(events=[Event(text=text, start=0, end=1) for text in texts]).save(file := tmp_path / f"=scene{ending}")
    for separator in "\t,;":
        cells = [cell for row in csv.reader(file.read_text().splitlines(), delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []


def test_a_saved_scene_keeps_every_field_and_moves_with_its_folder(tmp_path):
    def scene_in(folder):
        reference = Reference(file=folder / "sounds" / "owl.m4a", strength=0.5, start=1, end=2)
        owl = Event(text="an\nowl", start=1 / 3, end=2, reference=reference)
        return Scene(caption="night", duration=9, events=[owl], reference=folder / "room.wav")

    scene_in(tmp_path / "old").save(tmp_path / "old" / "night.json")
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert json.loads((tmp_path / "new" / "night.json").read_text())["reference"]["file"] == "room.wav"
    assert Scene.load(tmp_path / "new" / "night.json") == scene_in(tmp_path / "new")


def test_a_refused_save_leaves_the_file_as_it_was(written):
    file = written("kept", "scene.csv")
    for format, cause in [(None, "no events"), ("midi", "no timeline format")]:
        with pytest.raises(CuelineError, match=cause):
            Scene(caption="rain").save(file, format)
    assert file.read_text() == "kept"
