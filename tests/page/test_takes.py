"""Changing part of a take, variations, and the history."""

from zipfile import ZipFile

import numpy as np
from playwright.sync_api import expect

from .checks import RATE, downloaded, expect_events, listen, press, problem, stems_of, take_number

DOG, CAT = ("dog", 1, 2), ("cat", 5, 6)


def same(one, other, start, end):
    return np.array_equal(one[:, start * RATE : end * RATE], other[:, start * RATE : end * RATE])


def next_take(editor, engine, button, number):
    editor.button(button).click()
    take_number(editor, number)
    return engine.last.take.audio


def test_a_blend_changes_only_where_it_was_edited_redone_or_extended(editor, engine):
    editor.load([DOG, CAT, ("rain", 5, 10), ("owl", 9, 10)])
    first = next_take(editor, engine, "Generate", 1)
    editor.drag(editor.event(1), 0.5)
    moved = next_take(editor, engine, "Generate", 2)
    assert same(first, moved, 0, 4) and not same(first, moved, 5, 7)

    _, y = editor.centre(editor["#ruler"])
    editor.sweep((editor.x_of(0.5), y), (editor.x_of(3), y))
    redone = next_take(editor, engine, "Redo selection", 3)
    assert same(moved, redone, 4, 10) and not same(moved, redone, 1, 2)

    editor.button("Extend 10 s").click()
    expect_events(editor, DOG, ("cat", 5.5, 6.5), ("rain", 5, 20), ("owl", 9, 10))
    longer = next_take(editor, engine, "Generate", 4)
    assert same(redone, longer, 0, 9) and longer[:, 15 * RATE :].any()

    editor.event(0).click()
    press(editor, "k", "r")
    expect(problem(editor, "render")).to_contain_text("locked")
    new = next_take(editor, engine, "New take", 5)
    assert same(longer, new, 1, 2) and not same(longer, new, 5, 7)


def test_the_history_restores_audio_and_timeline_undoably_and_outlives_a_reload(editor, engine):
    editor.load([DOG], 4)
    first = next_take(editor, engine, "Generate", 1)
    editor.drag(editor.event(), 1)
    second = next_take(editor, engine, "Generate", 2)
    editor.drag(editor.event(), 1)
    editor.reload()
    editor.tab("Takes")
    editor.button("Take 1: New blend").click()
    expect_events(editor, DOG)
    expect(editor["#stale"]).to_be_hidden()
    np.testing.assert_array_equal(downloaded(editor), first)
    press(editor, "Control+z")
    expect_events(editor, ("dog", 3, 4))
    expect(editor.button("Take 2: Changed dog")).to_have_attribute("aria-pressed", "true")
    np.testing.assert_array_equal(downloaded(editor), second)
    next_take(editor, engine, "New take", 3)
    press(editor, "Control+z")
    take_number(editor, 2)


def test_a_take_that_the_server_dropped_still_restores_its_timeline(editor, engine, shelf, monkeypatch):
    editor.load([DOG], 4)
    editor.generate()
    editor.drag(editor.event(), 1)
    with monkeypatch.context() as patch:
        patch.setattr(shelf, "kept_for", 0)
        with shelf.adding(8000, 1):
            pass
    editor.tab("Takes")
    editor.button("Take 1: New blend").click()
    expect(problem(editor, "takes")).to_contain_text("no longer has the audio of take 1")
    expect_events(editor, DOG)
    next_take(editor, engine, "Generate", 2)


def test_variations_of_an_event_are_auditioned_kept_locked_and_exported(editor, engine):
    name = "<b>dog</b>"
    stems_of(editor, [(name, 1, 2), CAT], 7)
    first = engine.last.take.audio
    editor.event().click()
    editor.tab("Takes")
    editor["#variation-count"].select_option("3")
    editor.button(f"Vary {name}").click()
    expect(editor["#variation-list .thumbnail path[d]"]).to_have_count(3)
    editor.wait_for_take()
    expect(editor["#variations-title"]).to_have_text(f"Variations of {name}")
    last = engine.last.take

    listen(editor)
    editor.button("Play variation C alone").click()
    editor.page.wait_for_function("(first) => heard.some((piece) => piece.samples[19] === first)", arg=float(last.clip(0)[0, 19]))
    editor.button("Hear variation A").click()
    take_number(editor, 2)
    other = downloaded(editor)
    assert same(first, other, 4, 7) and not same(first, other, 1, 2) and not same(last.audio, other, 1, 2)

    editor.button("Keep variation C").click()
    expect(editor.event()).to_have_accessible_name(f"{name}, 1 s to 2 s, locked")
    editor.button("Export all as one-shots").click()
    with ZipFile(editor.deliver("one-shots")) as shots:
        assert len({shots.read(file) for file in shots.namelist()}) == 3
    editor.button("Done").click()
    expect(editor["#history li"]).to_have_count(2)
    new = next_take(editor, engine, "New take", 5)
    assert same(last.audio, new, 0, 4) and not same(last.audio, new, 5, 6)


def test_variations_of_a_scene_with_no_take_yet(editor, engine):
    editor.load([DOG], 3)
    press(editor, "v")
    expect(editor["#variation-list li"]).to_have_count(4)
    editor.wait_for_take()
    editor.reload()
    editor.tab("Takes")
    editor.button("Keep variation D").click()
    expect(editor.button("Keep take 4")).to_have_attribute("aria-pressed", "true")
    np.testing.assert_array_equal(downloaded(editor), engine.last.take.audio)
