from playwright.sync_api import expect


def expect_events(editor, *cues):
    """Reads each event as a screen reader would."""
    expect(editor[".event"]).to_have_count(len(cues))
    for index, (text, start, end) in enumerate(cues):
        expect(editor.event(index)).to_have_accessible_name(f"{text}, {start:g} s to {end:g} s")


def problem(editor, place):
    return editor[f".problem[data-place={place}]"]


def press(editor, *keys):
    for key in keys:
        editor.page.keyboard.press(key)
