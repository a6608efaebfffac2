import pytest

from engine import CuelineError, Event, Scene

OWL = Event(text="an owl", start=2.4, end=5.2)


def test_the_duration_defaults_to_the_last_end_or_ten_seconds():
    assert Scene(events=[OWL]).duration == 5.2
    assert Scene(caption="rain", duration=None).duration == 10


def test_a_reference_may_be_a_file_name():
    assert Event(text="an owl", start=0, end=1, reference="owl.m4a").reference.file.name == "owl.m4a"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Event(text="owl", start=5, end=2), "not after its start"),
        (lambda: Event(text="owl", start=-1, end=2), "before the scene"),
        (lambda: Event(text=" ", start=0, end=2), "no text"),
        (lambda: Event(text="owl", start=float("nan"), end=2), "finite"),
        (lambda: Event(text="a\nb" * 100, start=1, end=1), "not after its start"),
        (lambda: Scene(events=[OWL], duration=4), "past the scene's end"),
        (lambda: Scene(caption="rain", duration=1e9), "2 hours"),
        (lambda: Scene(caption="rain", duration=float("inf")), "finite"),
        (lambda: Scene(events=[OWL] * 5001), "5000"),
        (lambda: Scene(events=[{"text": "owl", "start": 3, "end": 1}]), "not after its start"),
        (lambda: Scene(), "empty"),
    ],
)
def test_a_bad_value_is_one_line_that_names_the_cause(make, cause):
    with pytest.raises(CuelineError, match=cause) as caught:
        make()
    assert "\n" not in str(caught.value)
