"""Takes the picture at the head of the README. Run from the repository's root as `python -m scripts.screenshot`."""

from __future__ import annotations

from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from bench.browser import Editor, chromium, serving
from engine.render import Engine

PICTURE = Path("assets/pictures/editor.png")


def main() -> None:
    PICTURE.parent.mkdir(exist_ok=True)
    with serving(Engine("starter")) as address, chromium() as browser:
        editor = Editor(browser, address, viewport={"width": 1360, "height": 862}, device_scale_factor=1.5, color_scheme="dark")
        editor.type_in("#seed", 7)
        editor.button("Stems").click()
        editor.button("Farm at dawn").click()
        editor.wait_for_take()
        editor.event(0).click()
        editor.type_in("#fade_in", 3)
        editor.type_in("#fade_out", 4)
        editor["#gain"].fill("-6")
        editor.event(3).click()
        editor.type_in("#fade_out", 2)
        editor.button("Lock").click()
        editor.event(1).click()
        editor["#pan"].fill("-0.4")
        editor["#reference-examples"].select_option(index=_nearest_example(editor, "rooster"))
        expect(editor["#reference"]).to_be_visible()
        editor.generate()
        editor.button("Pause").click()
        editor.page.mouse.click(editor.x_of(7.4), editor.centre(editor["#ruler"])[1])
        expect(editor["#reference img[src]"]).to_have_count(3)
        editor["#inspector"].evaluate("node => node.scrollTo(0, 0)")
        editor.page.screenshot(path=PICTURE)
    Image.open(PICTURE).convert("RGB").save(PICTURE, optimize=True)


def _nearest_example(editor: Editor, word: str) -> int:
    names = editor["#reference-examples option"].all_text_contents()
    return next((index for index, name in enumerate(names) if word in name), 1)


if __name__ == "__main__":
    main()
