"""From words and events to audio in the page."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from engine import Scene

from .checks import RATE, downloaded, expect_events, listen, press, problem, share_of_energy

HOSTILE = ["<img src=x onerror=alert(1)>", "${1+1}", "{{x}}", "<b>$\\frac$</b> &amp; co"]


def start_held_render(editor, engine):
    engine.free.clear()
    editor.button("Generate").click()
    expect(editor.button("Pause")).to_be_visible()


def test_one_sentence_and_one_button_give_the_take_that_python_gives(editor, engine, tiny):
    text = "owl hooted at 2.4s-5.2s and crickets chirping at 0s-6s"
    editor["#prompt"].fill(text)
    editor.generate()
    expect_events(editor, ("owl hooted", 2.4, 5.2), ("crickets chirping", 0, 6))
    expect(editor["#windows li"]).to_have_text([window.caption for window in engine.last.take.plan.windows])
    expect(editor[".model"]).to_contain_text(engine.name)
    expect(editor[".model"]).to_contain_text(engine.terms)
    seed = int(re.search(r"seed (\d+)", editor["#status"].inner_text())[1])
    np.testing.assert_allclose(downloaded(editor), tiny.render(Scene.parse(text), seed).audio, atol=1e-6)
    assert editor.deliver("spectrogram").read_bytes().startswith(b"\x89PNG")


def test_dragging_an_event_from_2_s_to_6_s_moves_its_sound(editor, engine, starter):
    engine.renderer = starter
    editor.load([("a dog barking", 2, 4)])
    editor.type_in("#seed", 1)
    editor.generate()
    assert share_of_energy(downloaded(editor), 2, 4) > 0.9
    editor.drag(editor.event(), 4)
    expect(editor["#stale"]).to_be_visible()
    editor.generate()
    expect(editor["#stale"]).to_be_hidden()
    assert share_of_energy(downloaded(editor), 6, 8) > 0.9

    # The picture is lit under the event, and dark where it was.
    brightness = """(canvas, x) => canvas.getContext("2d")
        .getImageData(x - canvas.getBoundingClientRect().left, canvas.height / 2, 100, 80).data
        .reduce((sum, value, index) => sum + (index % 4 ? 0 : value), 0)"""
    assert editor["#take"].evaluate(brightness, editor.x_of(6.5)) > 5 * editor["#take"].evaluate(brightness, editor.x_of(2.5))


def test_a_long_scene_plays_early_and_an_edit_made_meanwhile_is_kept(editor, engine):
    editor.load([("rain", 0, 40), ("dog", 4, 8)], duration=40)
    start_held_render(editor, engine)
    expect(editor["#clock"]).not_to_have_text("0:00.00")
    expect(editor["#status"]).to_contain_text("Generating")
    assert engine.last.fraction < 1
    editor.drag(editor.event(1), 10)
    engine.free.set()
    editor.wait_for_take()
    expect_events(editor, ("rain", 0, 40), ("dog", 14, 18))
    expect(editor["#stale"]).to_be_visible()
    press(editor, "Control+z")
    expect(editor["#stale"]).to_be_hidden()


@pytest.mark.parametrize("how", ["cancel", "leave"])
def test_the_work_stops_and_the_last_take_stays(editor, engine, how):
    editor.load([("rain", 0, 1)], duration=1)
    editor.generate()
    expect(editor.button("Play")).to_be_visible()
    editor.load([("wind", 0, 600), ("dog", 1, 2)], duration=600)
    engine.ended.clear()
    start_held_render(editor, engine)
    expect(editor["#status"]).to_have_text(re.compile(r"Generating: \d+%, about .* left"))
    if how == "cancel":
        editor.button("Cancel").click()
    else:
        editor.reload()
    assert engine.ended.wait(60)
    assert engine.last.fraction < 1
    editor.wait_for_take()
    assert downloaded(editor).shape == (1, RATE)


def test_seeking_playing_and_looping(editor, engine):
    editor.load([("rain", 0, 10), ("dog", 3, 3.5)])
    editor.generate()
    press(editor, "Space")
    expect(editor.button("Play")).to_be_visible()
    editor.page.mouse.click(editor.x_of(7), editor.centre(editor["#take"])[1])
    expect(editor["#clock"]).to_have_text(re.compile(r"0:0(6\.99|7\.0[01])"))
    assert editor.box(editor["#playhead"])["x"] == pytest.approx(editor.x_of(7), abs=2)
    listen(editor)
    editor.event(1).click()
    press(editor, "l", "Space")
    editor.page.wait_for_function("() => heard.length >= 4")
    whens, lengths, firsts = np.array([(p["when"], p["duration"], p["samples"][0]) for p in editor.page.evaluate("heard")]).T
    np.testing.assert_allclose(lengths, 0.5)
    np.testing.assert_allclose(np.diff(whens), 0.5, atol=0.1 / RATE)
    np.testing.assert_array_equal(firsts, engine.last.take.audio[0, 3 * RATE])


def test_errors_appear_beside_their_cause_and_change_nothing(editor):
    editor.load([("dog", 2, 4)])
    editor["#prompt"].fill("a cat from 5 s to 2 s")
    editor.button("Generate").click()
    expect(problem(editor, "prompt")).to_contain_text("5")
    expect_events(editor, ("dog", 2, 4))
    editor.button("Add an event").click()
    press(editor, "Escape")
    editor.button("Generate").click()
    expect(problem(editor, "event")).to_contain_text("has no text")
    expect(editor[".event.wrong"]).to_have_accessible_name("Unnamed, 0 s to 2 s")


def test_an_edit_made_while_a_description_is_read_is_not_overwritten(editor):
    editor.load([("dog", 2, 4)])
    held = []
    editor.page.route("**/api/describe", lambda route: held.append(route))
    editor["#prompt"].fill("rain at 0s-5s")
    editor.button("To timeline").click()
    editor.drag(editor.event(), 1)
    held[0].continue_()
    expect(problem(editor, "prompt")).to_contain_text("it was kept")
    expect_events(editor, ("dog", 3, 5))


def test_words_with_no_times_take_the_duration_and_unknown_sounds_are_named(editor):
    editor["#prompt"].fill("a laser blast")
    editor.type_in("#duration", 3)
    editor.button("To timeline").click()
    expect_events(editor, ("a laser blast", 0, 3))
    expect(editor["#notes"]).to_contain_text('does not know "a laser blast"')


def test_an_example_is_one_click_and_advanced_settings_reach_the_sampler(editor, engine):
    editor["#advanced summary"].click()
    editor.page.get_by_label("Steps").fill("2")
    editor.button("Storm").click()
    editor.wait_for_take()
    expect(editor.event()).to_contain_text("rain")
    assert engine.settings.steps == 2


def test_text_stays_text_everywhere(editor):
    editor.load([(text, index, index + 1) for index, text in enumerate(HOSTILE)], duration=4)
    editor.generate()
    expect(editor[".event"]).to_have_text(HOSTILE)
    expect(editor[".lane-name"]).to_have_text([*HOSTILE, "New sound"])
    expect(editor["#windows li"]).to_have_text(HOSTILE)
    editor.button("Spectrogram").click()
    expect(editor["#plot .legendtext"]).to_have_text(HOSTILE)
    expect(editor["img[src=x]"]).to_have_count(0)

    x, y = editor.centre(editor["#plot"])
    editor.sweep((x, y), (x + 200, y))
    editor.page.wait_for_function("() => document.getElementById('plot').data[0].dx < 1 / 1200")  # zooming adds detail


def test_the_language_model_is_asked_only_when_turned_on_and_never_by_a_drag(editor, llm):
    editor["#prompt"].fill("rain at 0s-1s")
    editor.generate()
    assert llm.asked == []
    editor["#llm"].check()
    editor["#prompt"].fill("a dark story")
    editor.button("To timeline").click()
    expect_events(editor, ("a wolf howling", 1, 2))
    editor.drag(editor.event(), -0.5)
    editor.wait_for_plan()
    assert llm.asked == ["a dark story"]
    editor.generate()
    assert llm.asked[1].events[0].start == 0.5
