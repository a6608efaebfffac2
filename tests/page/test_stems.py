"""Stems: the mix follows edits with no sampling. And loops."""

import json
import re
from contextlib import ExitStack, closing

import numpy as np
import pytest
from playwright.sync_api import expect

from bench.browser import Editor, serving
from bench.process import plain_client
from webui import jobs
from webui.limits import LIMITS
from webui.shelf import REMIXES_KEPT

from .checks import RATE, downloaded, listen, press, problem, share_of_energy, stems_of

DOG, CAT = ("dog", 1, 2), ("cat", 4, 5)


def test_a_drag_moves_the_same_clip_and_playing_carries_on(editor, engine):
    editor.button("Loop the selection").click()  # so that it is still playing however slow the machine is
    stems_of(editor, [DOG], 8)
    before = engine.last.take.audio
    listen(editor)
    editor.page.wait_for_function("() => heard.length")
    editor.drag(editor.event(), 4)
    editor.wait_for_remix()
    editor.page.wait_for_function("() => heard.some((piece) => piece.offset > 0)")  # it joins in the middle of a piece
    expect(editor.button("Pause")).to_be_visible()
    expect(editor["#stale"]).to_be_hidden()
    np.testing.assert_allclose(downloaded(editor)[:, 4 * RATE : 7 * RATE], before[:, : 3 * RATE], atol=1e-6)
    editor.button("Generate").click()
    expect(editor["#status"]).to_contain_text("already up to date")
    assert len(engine.sampled) == 1


def test_a_blend_offers_stems_and_then_every_control_is_heard(editor, engine):
    editor.load([DOG, CAT], 7)
    editor.event().click()
    editor["#pan"].fill("-1")
    editor["#offer"].click()
    editor.wait_for_take()
    expect(editor.button("Stems")).to_have_attribute("aria-pressed", "true")
    expect(editor["#offer"]).to_be_hidden()
    before = engine.last.take.audio
    assert before[0, : 3 * RATE].any() and not before[1, : 3 * RATE].any()

    editor["#gain"].fill("-12")
    editor.type_in("#fade_out", 5)
    expect(problem(editor, "mix")).to_contain_text("1 s")
    editor.type_in("#fade_out", 0.25)
    editor.drag(editor.event().locator("[data-fade=fade_in]"), 0.5)
    expect(editor["#fade_in"]).to_have_value("0.5")
    expect(editor.event()).to_contain_class("faded")
    editor.button("Mute cat").click()
    expect(editor.event(1)).to_have_accessible_name("cat, 4 s to 5 s, silenced")
    editor.wait_for_remix()
    dog = engine.remixed.plan.events[0]
    assert (dog.gain, dog.pan, dog.fade_in, dog.fade_out) == (-12, -1, 0.5, 0.25)
    assert share_of_energy(downloaded(editor), 1, 2) == pytest.approx(1)

    editor.event(1).click()
    press(editor, "Shift+M")
    editor.wait_for_remix()
    np.testing.assert_array_equal(downloaded(editor)[:, 3 * RATE :], before[:, 3 * RATE :])
    assert not engine.remixed.audio[:, : 3 * RATE].any()
    assert len(engine.sampled) == 1


def test_a_trim_waits_for_generate_and_a_move_made_meanwhile_is_mixed_in(editor, engine):
    stems_of(editor, [DOG, CAT], 8)
    cat = engine.last.take.clip(1)
    editor.drag(editor.event().locator("[data-edge=end]"), 0.5)
    expect(editor["#stale"]).to_contain_text("Generate what changed")
    engine.free.clear()
    editor["#stale"].click()
    expect(editor["#status"]).to_contain_text("Generating")
    editor.drag(editor.event(1), 2)
    engine.free.set()
    editor.wait_for_take()
    editor.wait_for_remix()
    expect(editor["#stale"]).to_be_hidden()
    assert [(event.start, event.end) for event in engine.remixed.plan.events] == [(1, 2.5), (6, 7)]
    np.testing.assert_array_equal(engine.remixed.clip(1), cat)


def test_many_remixes_level_off_and_a_dropped_one_is_made_again(editor, engine, shelf, address):
    with editor.page.expect_request("**/api/remix") as asked:
        stems_of(editor, [DOG], 4)
        editor.drag(editor.event(), 1)
    editor.wait_for_remix()
    moved, request = engine.remixed.audio, asked.value.post_data_json
    base = shelf.get(request["previous"])
    mine, folders = shelf.get(base.remixes[0]), len(list(base.folder.parent.iterdir()))
    with plain_client(address) as other_tab:
        for _ in range(4 * REMIXES_KEPT):
            latest = shelf.get(other_tab.post("api/remix", json=request).json()["take"]["key"])
    assert len(list(base.folder.parent.iterdir())) == folders + REMIXES_KEPT - 1
    assert not mine.folder.exists()
    assert [file.name for file in latest.folder.iterdir()] == ["samples"]
    assert {source.file.parent for source in latest.sources} == {base.folder}
    assert base.facts.sources == () and not base.take.clip(0).flags.owndata
    editor.reload()
    np.testing.assert_array_equal(downloaded(editor), moved)


def test_a_remix_passes_a_full_queue_in_which_visitors_see_their_place(browser, engine, monkeypatch):
    monkeypatch.setattr(LIMITS, "queue", 1)
    scene = {"caption": "rain", "duration": 1, "events": []}
    with ExitStack() as stack:
        address = stack.enter_context(serving(engine, others={}))
        editor, waiting = Editor(browser, address), Editor(browser, address)
        client = stack.enter_context(plain_client(address, 60))
        for each in (editor, waiting):
            stack.enter_context(closing(each.page.context))
        stack.callback(engine.free.set)
        stems_of(editor, [DOG], 4)
        engine.free.clear()
        job = next(job["id"] for job in client.get("config").json()["dependencies"] if job["api_name"] == "page_render")
        held = []
        for name in map(str, range(jobs.AT_ONCE)):
            client.post(
                "gradio_api/queue/join", json={"fn_index": job, "session_hash": name, "data": [json.dumps({"scene": scene})]}
            )
            held.append(stack.enter_context(client.stream("GET", f"gradio_api/queue/data?session_hash={name}")).iter_lines())
            next(line for line in held[-1] if "process_generating" in line)
        waiting.button("Storm").click()
        expect(waiting["#status"]).to_have_text("Waiting: number 1 in the queue")
        editor.button("New take").click()
        expect(problem(editor, "render")).to_contain_text(re.compile("queue is full", re.IGNORECASE))
        editor.drag(editor.event(), 1)
        editor.wait_for_remix()
        assert share_of_energy(downloaded(editor), 2, 4) == pytest.approx(1)


def test_a_seamless_loop_plays_round_with_no_gap(editor, engine):
    editor.load([("rain", 0, 1.5)], 1.5)
    editor.page.get_by_role("switch", name="Seamless loop").check()
    editor.generate()
    assert engine.last.take.loop
    listen(editor)
    editor.page.wait_for_function("() => heard.length >= 3")
    pieces = editor.page.evaluate("heard")
    np.testing.assert_allclose(np.diff([piece["when"] for piece in pieces]), 1.5, atol=0.1 / RATE)
    np.testing.assert_array_equal(pieces[-1]["samples"], engine.last.take.audio[0, :20])
    editor["#seamless"].uncheck()
    press(editor, "Space")  # it pauses, and leaves the switch alone
    expect(editor.button("Play")).to_be_visible()
    expect(editor["#stale"]).to_be_visible()
