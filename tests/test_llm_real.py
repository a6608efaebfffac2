"""Against a real server, named in CUELINE_TEST_LLM_URL. docs/planning.md says how to start one."""

import os

import pytest

from engine import Plan, Scene
from engine.planning.llm import LlmPlanner

URL = os.environ.get("CUELINE_TEST_LLM_URL")
pytestmark = pytest.mark.skipif(not URL, reason="CUELINE_TEST_LLM_URL names no server")


@pytest.fixture
def llm(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CUELINE_LLM_TIMEOUT", "120")
    return LlmPlanner.from_environment("local", URL)


def show(plan):
    print(*(f"{w.start:g}-{w.end:g} {w.caption}" for w in plan.windows), *plan.notes, *plan.replies.values(), sep="\n")


def test_given_times_survive_and_the_plan_replays(llm, tmp_path):
    text = "A kitchen. Frying 0-8s, Dog bakring 0-4s, Running water 4-8s, Alarm ringing 8-10s, Woman speaking 8-10s"
    show(plan := llm.plan_text(text))
    assert [(e.start, e.end) for e in plan.events] == [(e.start, e.end) for e in Scene.parse(text).events]
    assert len(plan.replies) >= 8  # five spellings and three captions came back in the shape asked for
    plan.save(tmp_path / "plan.json")
    assert Plan.load(tmp_path / "plan.json").windows == plan.windows


def test_a_story_is_answered(llm):
    text = "Rain fell on the roof all night. A dog barked in the yard, and soon a door slammed."
    show(plan := llm.plan_text(text))
    assert plan.replies
    assert plan.scene != Scene.parse(text) or any("failed its checks" in note for note in plan.notes)
