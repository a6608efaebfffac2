from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import CuelineError
from engine.timecode import FRAME_RATES, FrameRate, format_timecode, parse_timecode


@pytest.mark.parametrize(
    ("text", "fps", "frames", "rate"),
    [
        ("01:00:00:00", 25, 90_000, 25),
        ("01:00:00:00", 23.976, 86_400, Fraction(24_000, 1001)),
        ("01:00:00:00", "29.97", 108_000, Fraction(30_000, 1001)),
        ("01:00:00;00", "29.97df", 107_892, Fraction(30_000, 1001)),
        ("00:01:00;02", "29.97 DF", 1800, Fraction(30_000, 1001)),
        ("00:10:00;00", "30000/1001df", 17_982, Fraction(30_000, 1001)),
        ("00:01:00;04", "59.94df", 3600, Fraction(60_000, 1001)),
        ("00:00:01:49", Fraction(50), 99, 50),
    ],
)
def test_timecodes_with_known_frame_counts(text, fps, frames, rate):
    assert parse_timecode(text, fps) == pytest.approx(float(frames / rate), abs=1e-9)
    assert format_timecode(float(frames / rate), fps) == text


def test_a_semicolon_or_the_rate_can_say_drop_frame():
    assert parse_timecode("01:00:00;00", 29.97) == parse_timecode("01:00:00:00", "29.97df") == pytest.approx(3599.9964)
    assert parse_timecode("01:00:00:00") == 3600


@given(st.sampled_from(FRAME_RATES), st.floats(0, 86_000), st.sampled_from([0, 0.5, 0.99]))
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_moment_of_a_frame_reads_back_as_its_start(fps, seconds, part):
    rate = FrameRate.of(fps)
    frame = int(seconds * rate.exact)
    assert str(rate) == fps
    assert parse_timecode(format_timecode((frame + part) / rate.exact, fps), fps) == float(frame / rate.exact)


@pytest.mark.parametrize(
    ("text", "fps", "message"),
    [
        ("00:01:00;00", 29.97, "no frame"),
        ("00:00:00:25", 25, "no frame"),
        ("00:61:00:00", 24, "no frame"),
        ("24:00:00:00", 24, "no frame"),
        ("01:00:00:12", None, "needs a frame rate"),
        ("01:00:00;00", 25, "drop-frame"),
        ("1 hour", 25, "not a timecode"),
        *(("01:00:00:00", fps, "not a frame rate") for fps in (0, -24, "25df", "30df", "23.976df", 27.3, "fast", "1/0", 1e9)),
    ],
)
def test_what_is_not_a_timecode_is_refused(text, fps, message):
    with pytest.raises(CuelineError, match=message):
        parse_timecode(text, fps)
