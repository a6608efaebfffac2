"""Proves what can be proved of the Space with no Space: `python -m scripts.check_space --python python3.12 --model FOLDER`.

The last commit is installed as a Space installs it, and is driven by a browser inside a frame, on CPU hardware and on ZeroGPU.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import av
from playwright.sync_api import expect, sync_playwright

from bench.browser import FLAGS, PATIENCE
from bench.process import Running
from scripts.space_stand_in import HOST, TOKEN, space, zerogpu_space

SCENE = "a dog barking at 1s-2s and rain at 0s-3s"
HUB_ADDRESS = "https://huggingface.co/spaces/someone/cueline"

# Stands in for the Hub's page: it frames the Space, and hands it the visitor's headers when asked.
HUB_PAGE = f"""
<iframe src="http://{HOST}/" width="1400" height="800"
  sandbox="allow-downloads allow-forms allow-modals allow-popups allow-same-origin allow-scripts"></iframe>
<script>
  addEventListener("message", (event) => {{
    if (event.data === "supports-zerogpu-headers") event.source.postMessage(event.data, event.origin);
    if (event.data === "zerogpu-headers") event.ports[0].postMessage({{ "X-IP-Token": "{TOKEN}" }});
  }});
</script>
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.check_space", description=__doc__)
    parser.add_argument("--python", required=True, help="an interpreter of the version that the README's front matter names")
    parser.add_argument("--model", type=Path, required=True, help="a Stable Audio 3 folder, which may be a tiny one")
    parser.add_argument("--venv", type=Path, help="where to keep the environment, of several GB, for another run")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        root = Path(folder, "space")
        subprocess.run(["git", "clone", "--quiet", ".", root], check=True)
        python = _install(args.python, (args.venv or Path(folder, "venv")).absolute(), root)
        with space(python, root) as running:
            _render_in_a_frame(running)
            print(f"CPU hardware: rendered in a frame. {running.greeting}")
        with zerogpu_space(python, root, str(args.model.resolve())) as (running, scheduler):
            _render_in_a_frame(running)
            [call], [worker] = scheduler.asked("/schedule"), scheduler.asked("/allow")
            assert scheduler.asked("/startup-report"), "ZeroGPU found no GPU function."
            assert call.get("token") == TOKEN, "The visitor's quota was not the one charged."
            assert int(worker["pid"]) != running.pid, "The render was not in a worker."
            print(f"ZeroGPU: rendered in a frame, in one forked call of {call['durationSeconds']} s on the visitor's quota.")


def _install(base: str, venv: Path, root: Path) -> Path:
    """A Space adds its own packages to the same command, and they hold some of ours back."""
    card = dict(re.findall(r"^(\w+): (.+)$", (root / "README.md").read_text("utf-8").split("---")[1], re.MULTILINE))
    python = venv / "bin" / "python"
    subprocess.run([base, "-m", "venv", venv], check=True)
    version = subprocess.check_output([python, "--version"], text=True).split()[1]
    assert version == card["python_version"], f"The Space has Python {card['python_version']}, not {version}."
    packages = ["-r", str(root / "requirements.txt"), f"gradio[oauth,mcp]=={card['sdk_version']}"]
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *packages], check=True)
    return python


def _render_in_a_frame(running: Running) -> None:
    """The browser can reach nothing but the server, which it knows by a Space's name."""
    flags = [
        f"--host-resolver-rules=MAP {HOST} {urlsplit(running.address).netloc}, MAP * ~NOTFOUND",
        f"--unsafely-treat-insecure-origin-as-secure=http://{HOST}",  # a Space has HTTPS
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*FLAGS, *flags]) as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 860}, permissions=["local-network-access"])
        page.set_default_timeout(PATIENCE)
        page.route(HUB_ADDRESS, lambda route: route.fulfill(content_type="text/html", body=HUB_PAGE))
        page.goto(HUB_ADDRESS)
        editor = page.frame_locator("iframe")
        editor.locator("body:not([inert]) #prompt").fill(SCENE)
        editor.locator("#generate").click()
        expect(editor.locator("#take-tools")).to_be_visible(timeout=PATIENCE)
        editor.get_by_role("button", name="Deliver", exact=True).click()
        with page.expect_download() as download:
            editor.get_by_role("button", name="Download", exact=True).click()
        with av.open(str(download.value.path())) as sound:
            assert sound.duration == 3 * av.time_base, "The download is not the whole take."


if __name__ == "__main__":
    main()
