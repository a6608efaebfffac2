from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import CuelineError, Scene
from engine.planning.planner import make_plan

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def events(text, duration=None):
    return [(event.text, event.start, event.end) for event in Scene.parse(text, duration).events]


SPANS = {
    "2.4s-5.2s": (2.4, 5.2),
    "<0.0,8.0>": (0, 8),
    "<0,8>": (0, 8),
    "(2 - 4 s)": (2, 4),
    "From 8 to 10": (8, 10),
    "8~10 sec": (8, 10),
    "0:05–0:12": (5, 12),
    "00:00:01,500 --> 00:00:03,000": (1.5, 3),
    "from 1m30s to 1m45": (90, 105),
    "from 1 to 1.5 minutes": (60, 90),
    "at 1 minute and 30 seconds for half a second": (90, 90.5),
    "from 500 ms to 2,5 s": (0.5, 2.5),
    "from 1,500 ms to 3 s": (1.5, 3),
    "at 3 s for 2 s": (3, 5),
    "between 4 and 6 seconds": (4, 6),
    "from two to twenty-five seconds": (2, 25),
    "for the first three seconds": (0, 3),
    "in the last 5 s": (115, 120),
    "in the second half": (60, 120),
    "from 4 s until the end": (4, 120),
    "throughout": (0, 120),
    "at 3 s": (3, 5),
    "at about 3 seconds": (3, 5),
    "at the end": (118, 120),
    "5 s before the end": (115, 117),
    "after 3 s": (3, 5),
    "until 7 s": (0, 7),
}


@pytest.mark.parametrize("layout", ["a dog barks {}", "{} a dog barks", "{}: a dog barks.", "a dog barks, {}", "{}, a dog barks"])
def test_each_spelling_reads_the_same_first_or_last(layout):
    assert {time: events(layout.format(time), 120) for time in SPANS} == {
        time: [("a dog barks", *span)] for time, span in SPANS.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "rain at 0s-8s and dog at 2s-4s",
        "- rain: 0-8 s\r\n\r\n- dog: 2-4 s",
        "1. 0-8 rain\n2. 2-4 dog",
        "0.0\t8.0\train\n2.0\t4.0\tdog",
        "rain, 0, 8\ndog, 2, 4",
        "rain\n0-8s\ndog\n2-4s",
        "0-8s\nrain\n2-4s\ndog",
        "rain 0-8s dog 2-4s",
        "0-8s rain 2-4s dog",
        "rain FOR 8 SECONDS; At 2 s, dog for 2 s.",
        "rain. dog from 2 to 4 s. The rain stops at 8 s.",
    ],
)
def test_layouts_agree(text):
    assert events(text) == [("rain", 0, 8), ("dog", 2, 4)]


def test_the_first_example():
    scene = Scene.parse("owl hooted at 2.4s-5.2s and crickets chirping at 0s-24s")
    assert [(e.text, e.start, e.end) for e in scene.events] == [("owl hooted", 2.4, 5.2), ("crickets chirping", 0, 24)]
    assert (scene.duration, scene.caption) == (24, "")


def test_untidy_input_gives_three_windows():
    text = (
        "Frying. <0.0,8.0>, Dog bakring. 0s-4s., Running water. <4.0,8.0>, "
        "Alarm ringing. From 8 to 10., Woman speaking. 8~10 sec."
    )
    assert [(w.start, w.end, {sound.text for sound in w.sounds}) for w in make_plan(Scene.parse(text)).windows] == [
        (0, 4, {"Frying", "Dog bakring"}),
        (4, 8, {"Frying", "Running water"}),
        (8, 10, {"Alarm ringing", "Woman speaking"}),
    ]


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("a knock at 1, 3 and 5 s", [1, 3, 5]),
        ("a knock at 1,3,5 s", [1, 3, 5]),
        ("a knock at 1s and again at 5s", [1, 5]),
        ("a knock at 1-2s and 5-6s. A forest", [1, 5]),
        ("a knock every 2 seconds", [0, 2, 4, 6, 8]),
        ("a knock every 2 s from 4 to 10 s", [4, 6, 8]),
        ("a knock every second for 3 seconds", [0, 1, 2]),
    ],
)
def test_repeats(text, starts):
    found = events(text)
    assert [(name, start) for name, start, _ in found] == [("a knock", start) for start in starts]
    assert all(end < start for (_, _, end), (_, start, _) in pairwise(found))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a dog barks, then a cat meows", [("a dog barks", 0, 5), ("a cat meows", 5, 10)]),
        ("a dog barks after a door slams", [("a dog barks", 5, 10), ("a door slams", 0, 5)]),
        ("After a door slams at 2s, a dog barks for 3 s", [("a door slams", 2, 4), ("a dog barks", 4, 7)]),
        ("A door slams at 4 s. A dog barks before the door slams.", [("A door slams", 4, 6), ("A dog barks", 2, 4)]),
        ("a slam at 3 s. Four seconds later a bark", [("a slam", 3, 5), ("a bark", 7, 9)]),
        ("a bark 3 s after a slam at 1 s", [("a bark", 4, 6), ("a slam", 1, 3)]),
        ("a bark 1 s after a slam at 3 s", [("a bark", 4, 6), ("a slam", 3, 5)]),
        ("a howl from 2 to 5 s. An owl answers later.", [("a howl", 2, 5), ("An owl answers", 6, 8)]),
        ("a man speaks from 2 to 6 s while a dog barks", [("a man speaks", 2, 6), ("a dog barks", 2, 6)]),
        ("While rain falls, a dog barks at 3 s", [("rain falls", 0, 5), ("a dog barks", 3, 5)]),
        ("30 seconds of rain, then 2 s of silence, then a bell", [("rain", 0, 30), ("a bell", 32, 34)]),
        ("rain for 5 s and then wind for 4 s", [("rain", 0, 5), ("wind", 5, 9)]),
        ("A forest at night. Later, an owl hoots.", [("an owl hoots", 5, 7)]),
        ("birds for the first 3 s, thunder in the last 2 s", [("birds", 0, 3), ("thunder", 8, 10)]),
        ("Duration: 30 s. A gull cries at the end", [("A gull cries", 28, 30)]),
        ("a dog barks at 3 seconds in", [("a dog barks", 3, 5)]),
        ("a big, angry dog barks at 3s", [("a big, angry dog barks", 3, 5)]),
        ("rain, wind and thunder from 0 to 5 s", [("rain, wind and thunder", 0, 5)]),
        ("a dog at 1 s, 3 cats at 5 s", [("a dog", 1, 3), ("3 cats", 5, 7)]),
        ("a 747 takes off from 2 to 9 s", [("a 747 takes off", 2, 9)]),
    ],
)
def test_prose(text, expected):
    assert events(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a forest at night",
        "3 dogs bark while a 747 takes off",
        "80s music and 2-3 dogs barking 10 m away at 5 pm",
        "a second dog barks at the end of the street",
        "a table for 2, 24/7 traffic, a hum at 50 Hz",
        "an alarm at 6:30 am",
        "a forest after rain",
    ],
)
def test_text_with_no_times_is_a_caption(text):
    assert Scene.parse(text) == Scene(caption=text, duration=10)


@pytest.mark.parametrize("text", ["rain from 0 to 5 s. No voices.", "no voices, rain 0-5s", "rain with no voices from 0 to 5 s"])
def test_no_voices_is_not_an_event_and_is_reported(text):
    plan = make_plan(Scene.parse(text))
    assert [window.caption for window in plan.windows] == ["rain"]
    assert [event.text for event in plan.events] == ["rain"]
    assert "no voices" in plan.notes[0].lower()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dog 3s, cat 5s", '"dog 3s"'),
        ("dog at -2 s", "at -2 s"),
        ("dog at 2s-", "2s-"),
        ("dog at 1:75", "1:75"),
        ("dog at 1.2.3 s", "1.2.3 s"),
        ("dog at nan s", "nan"),
        ("dog at frame 24", "frame 24"),
        ("dog at 1,3 and 5 s", "1,3 and 5 s"),
        ("dog at 1,500 s", "1,500 s"),
        ("dog for 2-3 s", "for 2-3 s"),
        ("dog from 5 to 2 s", '"dog" ends at 2 s'),
        ("dog from 0 to 9 s for 2 s", "not 2 s"),
        ("at 3 s", '"at 3 s"'),
        ("drip every 0 s", "every 0 s"),
        ("drip every 1 ms", "5,000 events"),
        ("rain for 99 hours", "2 hours"),
        ("", "empty"),
        pytest.param("rain " * 70_000, "limit", id="too long"),
    ],
)
def test_what_cannot_be_read_is_quoted(text, words):
    with pytest.raises(CuelineError) as caught:
        Scene.parse(text)
    assert words in str(caught.value)


def test_a_given_duration_bounds_default_lengths_but_not_stated_ones():
    assert events("a dog at 9 s", 10) == [("a dog", 9, 10)]
    with pytest.raises(CuelineError, match="past the scene's end"):
        Scene.parse("a dog at 9 s for 2 s", 10)


PARTS = (
    "at|from|to|until|the end|the start|for|every|then|after|before|while|later|meanwhile|and|between|throughout|the last|"
    "the first|stops|no|rain|a forest|0|3|2,5|4 s|1m30s|0:05|half a second|-|,|.|\n|<|>|(|)|:|again|halfway|İ|ſ"
)


@seeded
@given(st.text() | st.lists(st.sampled_from([*PARTS.split("|"), "dog", "cat"])).map(" ".join), st.none() | st.floats(0.01, 100))
def test_any_string_gives_a_scene_or_one_line(text, duration):
    try:
        plan = make_plan(Scene.parse(text, duration))
    except CuelineError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert plan.windows[-1].end == plan.duration == (duration or plan.duration)


@seeded
@given(st.lists(st.sampled_from([*PARTS.split("|"), *["*"] * 12]), max_size=14))
def test_no_sound_is_dropped_silently(parts):
    words = [f"zq{chr(97 + number)}" if part == "*" else part for number, part in enumerate(parts)]
    try:
        scene = Scene.parse(" ".join(words))
    except CuelineError:
        return
    kept = " ".join([scene.caption, *(event.text for event in scene.events)])
    assert [word for word in words if word.startswith("zq") and word not in kept] == []


@seeded
@given(
    st.lists(st.tuples(st.sampled_from(["3 dogs", "rain", "a 747"]), st.integers(0, 900), st.integers(1, 900)), min_size=1),
    st.sampled_from(["{0} at {1}s-{2}s", "{0} <{1},{2}>", "from {1} to {2} seconds {0}", "{0}. {1}~{2} sec"]),
    st.sampled_from([", ", ". ", "\n", "; ", " and "]),
)
def test_written_events_read_back(drawn, form, separator):
    expected = [(text, start / 10, (start + length) / 10) for text, start, length in drawn]
    assert events(separator.join(form.format(*event) for event in expected)) == expected
