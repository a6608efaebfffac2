"""The LLM planner against a small local server that can be made to fail."""

import json
import logging
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from engine import CuelineError, Event, Plan, Scene
from engine.cli import main
from engine.planning.llm import LlmPlanner
from engine.planning.planner import make_plan

KEY = "sk-not-for-anyone-else"
TEXT = "Frying 0-8s, Dog bakring 0-4s"


def good_answer(instructions, question):
    if "spelling" in instructions:
        return question.replace("bakring", "barking")
    if "caption" in instructions:
        return " amid ".join(question).lower()
    if "story" in instructions:
        return [{"sound": "a wolf howling", "start": 1, "end": 4}]
    return [{"sound": "a tap dripping", "continuous": True}]


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    return 200, json.dumps({"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "authorization": self.headers["Authorization"]})
        if self.server.fault == "silence":
            self.server.finished.wait()
            return
        instructions, questions = request["messages"][0]["content"], json.loads(request["messages"][-1]["content"])
        answers = {name: self.server.answer(instructions, question) for name, question in questions.items()}
        status, body = self.server.fault or completion(json.dumps(answers))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.fault, server.answer, server.finished = [], None, good_answer, threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    for name in [name for name in os.environ if name.startswith(("CUELINE_LLM", "OPENAI_"))]:
        monkeypatch.delenv(name)
    for name, value in {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY, "XDG_CACHE_HOME": tmp_path / "cache"}.items():
        monkeypatch.setenv(name, str(value))
    yield server
    server.finished.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def llm(server):
    return LlmPlanner.from_environment("small")


def spans(plan):
    return [(event.text, event.start, event.end) for event in plan.events]


def test_it_mends_typos_fills_gaps_and_writes_captions(llm, server):
    plan = llm.plan_text(f"Somewhere the tap drips. {TEXT}")
    assert spans(plan) == [("Frying", 0, 8), ("Dog barking", 0, 4)]
    assert [w.caption for w in plan.windows] == ["dog barking amid frying amid a tap dripping", "frying amid a tap dripping"]
    assert plan.notes == ('The LLM read "Dog bakring" as "Dog barking".',)
    assert plan.windows[0].sounds[1] is plan.events[1]
    assert all(request["response_format"]["json_schema"]["strict"] for request in server.requests)


def test_a_story_becomes_events_but_given_times_never_reach_the_model(llm, server):
    assert spans(llm.plan_text("Far off a wolf began to howl. No voices.")) == [("a wolf howling", 1, 4)]
    server.requests.clear()
    assert spans(llm.plan_text("a wolf howls from 2.75 to 6 s")) == [("a wolf howls", 2.75, 6)]
    assert server.requests and "2.75" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("silence", "did not answer within 0.2 s"),
        ((401, json.dumps({"error": {"message": f"Incorrect key {KEY}"}})), "status 401"),
        ((500, "oops"), "status 500"),
        ((200, "<html>"), "could not be read"),
        ((200, "{}"), "could not be read"),
        ((200, '{"choices": []}'), "could not be read"),
        (completion(None, refusal="No."), "refused"),
        (completion("", "content_filter"), "refused"),
        (completion('{"item1', "length"), "cut off"),
        (completion("Sure! Here you are."), "could not be read"),
        (completion('{"item1": 7}'), "could not be read"),
        (completion(None), "empty"),
    ],
)
def test_on_a_fault_it_plans_by_rule_and_says_so(server, monkeypatch, fault, said):
    server.fault = fault
    if fault == "silence":
        monkeypatch.setenv("CUELINE_LLM_TIMEOUT", "0.2")
    for text in (TEXT, "a wolf howls, then a door slams"):
        plan = LlmPlanner.from_environment("small").plan_text(text)
        assert plan.windows == make_plan(Scene.parse(text)).windows
        assert said in plan.notes[0] and "rule" in plan.notes[0]
        assert KEY not in repr(plan)


def test_a_server_that_is_down_is_reported(llm, server):
    server.shutdown()
    server.server_close()
    assert llm.plan_text(TEXT).notes == ("The LLM could not be reached, so the scene was planned by rule.",)


@pytest.mark.parametrize(
    ("task", "text", "answer"),
    [
        ("spelling", "dog barking 0-4s", "cat barking"),
        ("spelling", "3 dogs 0-4s", "4 dogs"),
        ("caption", "frying 0-4s, dog 0-4s", "food is frying"),
        ("caption", "frying 0-4s, dog 0-4s", "frying, dog, loud sirens, violins, cows, trucks"),
        ("caption", "rain falls 0-4s, dog barks 0-4s", "a dog barks while rain falls and a woman speaks"),
        ("description", "a forest. owl 1-4s", [{"sound": "a jet engine", "continuous": True}]),
        ("story", "a wolf howls", [{"sound": "a wolf", "start": 4, "end": 2}]),
        ("story", "a wolf howls", [{"sound": "a wolf", "start": 4, "end": 99}]),
        ("story", "a wolf howls", [{"sound": "a piano", "start": 0, "end": 2}]),
        ("story", "a wolf howls", []),
    ],
)
def test_a_well_formed_but_wrong_reply_is_not_used(llm, server, task, text, answer):
    server.answer = lambda instructions, question: answer if task in instructions else good_answer(instructions, question)
    plan = llm.plan_text(text)
    ruled = make_plan(Scene.parse(text))
    assert [window.sounds for window in plan.windows] == [window.sounds for window in ruled.windows]
    assert plan.windows[0].caption == ruled.windows[0].caption
    assert "failed its checks" in plan.notes[0]


def test_neither_a_repeat_nor_a_drag_asks_again(llm, server):
    first = llm.plan_text(TEXT)
    server.requests.clear()
    assert LlmPlanner.from_environment("small").plan_text(TEXT) == first
    dragged = Scene(events=[first.events[0], Event(text="Dog barking", start=3, end=6)])
    assert llm.plan(dragged).windows[1].caption == "dog barking amid frying"
    new = Scene(events=[*dragged.events, Event(text="a bell", start=0, end=1)])
    assert [window.caption for window in llm.plan(new, ask=False).windows[:3:2]] == [
        "a bell and frying",
        "dog barking amid frying",
    ]
    assert server.requests == []


def test_a_saved_plan_comes_back_with_no_server(llm, server, tmp_path, capsys):
    plan = llm.plan_text(f"Somewhere the tap drips. {TEXT}")
    plan.save(file := tmp_path / "take.json")
    server.requests.clear()
    assert Plan.load(file).windows == plan.windows
    assert main(["plan", "--timeline", str(file), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == plan.to_dict()
    assert server.requests == []


def test_long_scenes_go_in_small_pieces(llm, server):
    story = llm.plan_text(" ".join(f"The wolf howled at the {'very ' * 40}old tree called x{n}." for n in range(20)), 100)
    assert [event.start for event in story.events] == list(range(1, 100, 10))
    busy = llm.plan(Scene(events=[Event(text=f"bird {number}", start=number, end=number + 2) for number in range(30)]))
    assert all("amid" in window.caption for window in busy.windows[1:-1])
    assert max(len(json.dumps(request["messages"])) for request in server.requests) < 2500


def test_a_key_and_an_address_are_not_consent(server):
    assert LlmPlanner.from_environment() is None
    assert main(["plan", TEXT]) == 0
    assert server.requests == []


def test_the_key_goes_to_its_own_server_and_nowhere_else(server, tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    assert main(["plan", TEXT, "--llm", "small", "-o", str(tmp_path / "plan.json")]) == 0
    assert {request["authorization"] for request in server.requests} == {f"Bearer {KEY}"}
    kept = [file.read_text() for file in tmp_path.rglob("*.json")]
    assert len(kept) > 1 and caplog.text
    assert KEY not in "".join([*kept, caplog.text, *capsys.readouterr()])
    server.requests.clear()
    assert main(["plan", TEXT, "--llm", "other", "--llm-url", server.url]) == 0
    assert {request["authorization"] for request in server.requests} == {"Bearer none"}


def test_a_bad_setting_is_refused_at_once(server, monkeypatch):
    with pytest.raises(CuelineError, match="address"):
        LlmPlanner.from_environment("small", "localhost:8080")
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(CuelineError, match="CUELINE_LLM_KEY"):
        LlmPlanner.from_environment("small")
