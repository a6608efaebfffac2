"""Where the limits come from."""

import pytest

from engine import CuelineError
from webui.limits import HIGHEST, MB, read_limits


def test_the_defaults_are_above_real_use_and_lower_on_a_space():
    local, space = read_limits({}), read_limits({"SPACE_ID": "someone/cueline"})
    assert (local.duration >= 3600, local.events >= 2000, local.upload >= 200 * MB) == (True, True, True)
    assert all(vars(space)[name] < value for name, value in vars(local).items())


def test_a_variable_sets_its_own_limit():
    limits = read_limits({"CUELINE_MAX_DURATION": "30", "CUELINE_MAX_UPLOAD_MB": "5"})
    assert (limits.duration, limits.upload, limits.events) == (30, 5 * MB, HIGHEST.events)


@pytest.mark.parametrize("text", ["", "0", "-1", "1.5", "many", "5001"])
def test_a_bad_value_is_named(text):
    with pytest.raises(CuelineError, match="CUELINE_MAX_EVENTS must be a whole number from 1 to 5000"):
        read_limits({"CUELINE_MAX_EVENTS": text})
