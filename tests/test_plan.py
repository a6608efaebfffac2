import json
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Event, Scene
from engine.cli import main
from engine.planning.captions import caption_of
from engine.planning.planner import make_plan


def plan_of(*events, **fields):
    return make_plan(Scene(events=[Event(text=text, start=start, end=end) for text, start, end in events], **fields))


def captions(plan):
    return [window.caption for window in plan.windows]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(["dog", "cat", "rain"]), st.integers(0, 20), st.integers(1, 20)), min_size=1),
    st.sampled_from(["", "a forest, a twig snaps and a bell"]),
)
def test_windows_tile_the_scene_and_hold_exactly_the_events_that_cover_them(drawn, caption):
    plan = plan_of(*((text, start / 3, (start + length) / 3) for text, start, length in drawn), duration=14, caption=caption)
    edges = sorted({0, 14, *(time for event in plan.events for time in (event.start, event.end))})
    assert [(window.start, window.end) for window in plan.windows] == list(pairwise(edges))
    for window in plan.windows:
        covering = [event for event in plan.events if event.start <= window.start and window.end <= event.end]
        own, extras = window.sounds[: len(covering)], window.sounds[len(covering) :]
        assert sorted(map(id, own)) == sorted(map(id, covering))
        assert all(extra.text in caption and extra.start <= window.start and window.end <= extra.end for extra in extras)
        for text in ("dog", "cat", "rain"):
            assert window.caption.count(text) == any(event.text == text for event in covering)


def test_a_window_with_nothing_in_it_is_quiet():
    assert captions(plan_of(("an owl", 2, 3), duration=5)) == ["", "an owl", ""]


def test_a_scene_with_no_events_is_its_caption_throughout():
    assert captions(plan_of(caption="rain and a dog")) == ["rain and a dog"]
    assert captions(plan_of(caption="rain, no voices")) == ["rain"]


def test_a_setting_runs_under_the_whole_scene_as_one_event():
    plan = plan_of(("an owl hooting", 2, 3), duration=5, caption="An owl hoots in a forest at night.")
    assert captions(plan) == ["a forest at night", "an owl hooting in a forest at night", "a forest at night"]
    assert len({id(window.sounds[-1]) for window in plan.windows}) == 1


def test_a_discrete_sound_takes_an_empty_window_first():
    plan = plan_of(("a man speaks", 0, 6), duration=8, caption="a door slams and a dog barks")
    assert captions(plan) == ["a man speaks and a dog barks", "a door slams"]


def test_words_that_restate_an_event_add_nothing():
    assert captions(plan_of(("Dog barking", 1, 2), duration=3, caption="a dog barks loudly")) == ["", "dog barking", ""]


def test_captions_read_naturally():
    plan = plan_of(("Rain falls.", 0, 3), ("A dog barks", 1, 3), ("[ Car_horn ]", 2, 3))
    assert captions(plan) == ["rain falls", "a dog barks while rain falls", "a dog barks, car horn and rain falls"]


def test_a_crowded_window_keeps_its_events_and_says_that_its_caption_is_short():
    plan = plan_of(*((f"bird {number}", 0, 1) for number in range(30)))
    assert (len(plan.windows[0].sounds), plan.windows[0].caption.count("bird")) == (30, 8)
    assert "More than 8" in plan.notes[0]


def test_the_caption_of_a_run_comes_from_its_windows_alone():
    events = ("crickets chirping", 0, 9), ("an owl hooting", 1, 2), ("a dog barking", 3, 4), ("an owl hooting", 5, 6)
    windows = plan_of(*events, duration=10).windows
    assert caption_of(windows) == "an owl hooting, then a dog barking while crickets chirping"
    assert caption_of(windows[2:4]) == "a dog barking while crickets chirping"
    assert caption_of(windows[-1:]) == ""


def test_the_command_prints_json_without_importing_torch_or_openai(tmp_path):
    (labels := tmp_path / "labels.txt").write_text("1\t2\towl\n")
    program = "import sys; from engine.cli import main; main(); sys.exit(bool({'torch', 'openai'} & set(sys.modules)))"
    arguments = ["plan", "rain throughout", "--timeline", labels, "--json"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, check=True)
    assert json.loads(done.stdout) == {
        "duration": 2,
        "events": [{"text": "owl", "start": 1, "end": 2}, {"text": "rain", "start": 0, "end": 2}],
        "windows": [{"start": 0, "end": 1, "caption": "rain"}, {"start": 1, "end": 2, "caption": "owl and rain"}],
    }


def test_the_command_reports_unnamed_labels_shifts_and_exports(tmp_path, capsys):
    (labels := tmp_path / "labels.txt").write_text("3600\t3602\towl\n3603\t3604\n")
    assert main(["plan", "--timeline", str(labels), "--shift", "-o", str(tmp_path / "out.vtt")]) == 0
    assert "1 label has no name and is left out: at 3 s" in capsys.readouterr().err
    assert Scene.load(tmp_path / "out.vtt").events == (Event(text="owl", start=0, end=2),)


@pytest.mark.parametrize(
    "arguments",
    [[], ["dog from 5 to 2 s"], ["rain", "--duration", "nan"], ["--timeline", "missing.csv"], ["rain", "--clip", "a"]],
)
def test_a_mistake_is_one_line(arguments, capsys):
    assert main(["plan", *arguments]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
