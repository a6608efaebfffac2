"""The timeline under a mouse, a finger and a keyboard."""

import pytest
from playwright.sync_api import expect

from .checks import expect_events, press, problem

DOG, RAIN = ("dog", 2, 4), ("rain", 5.03, 8)
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def test_moving_trimming_undo_and_redo(editor):
    editor.load([DOG])
    editor.drag(editor.event(), 1)
    expect_events(editor, ("dog", 3, 5))
    editor.drag(editor["[data-edge=start]"], -2)
    expect_events(editor, ("dog", 1, 5))
    editor.drag(editor["[data-edge=end]"], 1.5)
    expect_events(editor, ("dog", 1, 6.5))
    press(editor, "Control+z")
    editor.button("Undo").click()
    expect_events(editor, ("dog", 3, 5))
    press(editor, "Control+Shift+z")
    expect_events(editor, ("dog", 1, 5))
    expect(editor["#windows li"]).to_have_text(["quiet", "dog", "quiet"])
    editor.drag(editor.event(), -2)
    expect_events(editor, ("dog", 0, 4))


def test_a_drag_calls_nothing_until_release_and_escape_abandons_it(editor):
    editor.load([DOG])
    before, left = len(editor.requests), editor.box(editor.event())["x"]
    editor.drag(editor.event(), 3, release=False)
    assert editor.box(editor["#carried .event"])["x"] == pytest.approx(editor.x_of(5), abs=1)
    assert len(editor.requests) == before
    press(editor, "Escape")
    editor.page.mouse.up()
    expect_events(editor, DOG)
    assert editor.box(editor.event())["x"] == left


def test_snapping_to_the_grid_and_to_edges_unless_alt_is_held(editor):
    editor.load([DOG, RAIN])
    editor.drag(editor.event(), 0.53)
    expect_events(editor, ("dog", 2.5, 4.5), RAIN)
    editor.drag(editor.event(), 0.5)
    expect_events(editor, ("dog", 3.03, 5.03), RAIN)
    editor.page.keyboard.down("Alt")
    editor.drag(editor.event(), -0.58)
    assert float(editor["#event-start"].input_value()) == pytest.approx(2.45, abs=0.015)


def test_creating_and_renaming(editor):
    editor.load([DOG])
    _, y = editor.centre(editor.event())
    editor.sweep((editor.x_of(6), y), (editor.x_of(7), y))
    editor.sweep((editor.x_of(3), y + 120), (editor.x_of(1), y + 120))
    editor.page.keyboard.type("no sound")  # its letters are shortcuts anywhere else
    press(editor, "Enter")
    expect_events(editor, DOG, ("dog", 6, 7), ("no sound", 1, 3))
    editor.event(1).dblclick()
    editor.page.keyboard.type("cat")
    press(editor, "Enter")
    expect(editor[".lane-name"]).to_have_text(["dog", "cat", "no sound", "New sound"])
    colours = editor[".event"].evaluate_all("nodes => nodes.map(node => getComputedStyle(node).backgroundColor)")
    assert len(set(colours)) == 3


def test_several_events_move_duplicate_and_go_together(editor):
    editor.load([("dog", 1, 2), ("cat", 2, 3), ("rain", 8, 9)])
    editor.event(0).click()
    editor.event(1).click(modifiers=["Shift"])
    editor.drag(editor.event(1), 1)
    editor.button("Duplicate").click()
    expect_events(editor, ("dog", 2, 3), ("cat", 3, 4), ("rain", 8, 9), ("dog", 4, 5), ("cat", 5, 6))
    press(editor, "Escape")
    _, y = editor.centre(editor.event())
    editor.page.keyboard.down("Shift")
    editor.sweep((editor.x_of(0.5), y), (editor.x_of(4.5), y + 150))
    editor.page.keyboard.up("Shift")
    press(editor, "Delete")
    expect_events(editor, ("rain", 8, 9), ("cat", 5, 6))


def test_the_keyboard_alone_edits_and_no_quick_press_is_lost(editor):
    editor.load([DOG, ("rain", 5, 8)])
    editor.button("Fit the scene").focus()
    press(editor, "Tab", "Tab", *["ArrowRight"] * 20, "Alt+ArrowLeft")
    expect_events(editor, ("dog", 3.99, 5.99), ("rain", 5, 8))
    press(editor, "ArrowDown", "Shift+ArrowRight", "Control+ArrowLeft", "Enter", "x", "Enter", "Control+d")
    expect_events(editor, ("dog", 3.99, 5.99), ("x", 4.9, 8.1), ("x", 8.1, 11.3))
    expect(editor["#duration"]).to_have_value("11.3")
    press(editor, "Delete", "n", "y", "Enter")
    expect_events(editor, ("dog", 3.99, 5.99), ("x", 4.9, 8.1), ("y", 0, 2))


def test_the_inspector_sets_exact_times_and_refuses_impossible_ones(editor):
    editor.load([DOG, RAIN])
    editor.event().click()
    editor.type_in("#event-start", 2.345)
    editor.type_in("#event-end", 1)
    expect(problem(editor, "times")).to_contain_text("must come after the start")
    expect(editor["#event-end"]).to_have_value("4")
    editor["#event-text"].fill("wolf")
    editor.event(1).click()  # with the name still being typed
    expect_events(editor, ("wolf", 2.345, 4), RAIN)
    editor.button("Back to scene").click()
    editor.type_in("#duration", 6)
    expect(problem(editor, "scene")).to_contain_text("ends at 8 s")


def test_dragging_when_zoomed_and_scrolled(editor):
    editor.load([("dog", 50, 51)], duration=60)
    fitted = editor.scale
    editor.event().click()
    press(editor, *"+++")
    assert editor.scale > 4 * fitted
    assert editor["#scroller"].evaluate("node => node.scrollLeft") > 0
    editor.drag(editor.event(), -3)
    expect_events(editor, ("dog", 47, 48))
    press(editor, "0")
    assert editor.scale == fitted


def test_a_reload_brings_everything_back(editor):
    editor.load([DOG])
    editor.generate()
    editor.drag(editor.event(), 4)
    editor["#event-text"].fill("half typed")
    editor.reload()
    expect_events(editor, ("half typed", 6, 8))
    editor.wait_for_take()
    expect(editor["#stale"]).to_be_visible()


@pytest.mark.parametrize("editor", [PHONE], indirect=True)
def test_a_finger_on_a_phone(editor):
    session = editor.page.context.new_cdp_session(editor.page)

    def swipe(x, y, seconds):
        session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        for part in (0.5, 1):
            point = {"x": x + part * seconds * editor.scale, "y": y}
            session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    editor.load([DOG])
    x, y = editor.centre(editor.event())
    swipe(x, y, 3)
    expect_events(editor, ("dog", 5, 7))
    swipe(*editor.centre(editor["[data-edge=end]"]), 2)
    expect_events(editor, ("dog", 5, 9))
    swipe(editor.x_of(1), y, 2)
    expect_events(editor, ("dog", 5, 9), ("dog", 1, 3))
    assert editor.page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_wheel_zooms_about_the_pointer_and_a_drag_past_the_edge_scrolls(editor):
    editor.load([("dog", 10, 12)], duration=60)
    fitted, (x, y) = editor.scale, editor.centre(editor.event())
    editor.page.mouse.move(x, y)
    editor.page.keyboard.down("Control")
    editor.page.mouse.wheel(0, -100)
    editor.page.keyboard.up("Control")
    editor.page.wait_for_function("() => document.getElementById('scroller').scrollLeft > 0")
    assert editor.scale > fitted
    assert editor.centre(editor.event())[0] == pytest.approx(x, abs=2)
    edge = editor.box(editor["#overlay"])
    editor.sweep((x, y), (edge["x"] + edge["width"] + 60, y), release=False)
    editor.page.wait_for_function("() => document.getElementById('scroller').scrollLeft > 400")
    editor.page.mouse.up()
    assert float(editor["#event-start"].input_value()) > 55


def test_dragging_the_ruler_sets_a_loop(editor):
    _, y = editor.centre(editor["#ruler"])
    editor.sweep((editor.x_of(6), y), (editor.x_of(2), y))
    loop = editor.box(editor["#loop-range"])
    assert [loop["x"], loop["x"] + loop["width"]] == pytest.approx([editor.x_of(2), editor.x_of(6)], abs=2)
    expect(editor.button("Loop the selection")).to_have_attribute("aria-pressed", "true")
