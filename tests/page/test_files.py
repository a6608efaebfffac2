"""Timeline files in and out of the page."""

import json

from playwright.sync_api import expect

from engine.formats import FORMATS, read_timeline
from webui.timelines import TITLES

from .checks import expect_events, press, problem


def test_an_unnamed_label_is_kept_for_naming(editor):
    editor.choose("Open", "labels.txt", b"1.0\t2.0\tdog\n3.0\t5.0\t\n")
    expect_events(editor, ("dog", 1, 2), ("Unnamed", 3, 5))
    expect(editor["#notes"]).to_contain_text("1 label had no name")
    editor.event(1).dblclick()
    press(editor, *"cat", "Enter")
    expect_events(editor, ("dog", 1, 2), ("cat", 3, 5))


def test_a_file_of_many_clips_asks_which(editor):
    editor.choose("Open", "set.tsv", b"filename\tonset\toffset\tevent_label\na.wav\t0\t1\tDog\nb.wav\t2\t3\tCat\n")
    editor["#clip"].select_option("b.wav")
    editor["#import-dialog"].get_by_role("button", name="Import").click()
    expect_events(editor, ("Cat", 2, 3))


def test_a_late_timeline_can_be_shifted_to_zero(editor):
    editor.choose("Open", "reel.txt", b"3600\t3602\tdoor\n3605\t3606\tdog\n")
    expect(editor["#shift"]).to_be_checked()
    editor["#import-dialog"].get_by_role("button", name="Import").click()
    expect_events(editor, ("door", 0, 2), ("dog", 5, 6))


def test_a_bad_file_leaves_the_timeline_and_an_import_can_be_undone(editor):
    editor.load([("dog", 2, 4)])
    editor.choose("Open", "cues.txt", b"5\t1\tbackwards\n")
    expect(problem(editor, "file")).to_contain_text("cues.txt")
    expect_events(editor, ("dog", 2, 4))
    scene = {"events": [{"text": "cat", "start": 0, "end": 1, "reference": "cat.wav"}]}
    editor.choose("Open", "scene.json", json.dumps(scene).encode())
    expect_events(editor, ("cat", 0, 1))  # with no reference: a file may not point into the server's disk
    expect(editor["#notes"]).to_contain_text("Attach them again")
    editor.button("Undo").click()
    expect_events(editor, ("dog", 2, 4))


def test_every_export_reads_back(editor):
    cues = [("a dog, barking", 1.25, 2), ("rain", 3, 8)]
    editor.load(cues)
    for name in FORMATS:
        events = read_timeline(editor.export(TITLES[name])).scene().events
        assert [(event.text, event.start, event.end) for event in events] == cues
