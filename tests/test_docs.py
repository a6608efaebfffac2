"""Runs the examples of each page of the manual in order, in a folder that holds the files which they name.

The tiny model stands in for every model, and servers of the test's own for every address.
"""

import argparse
import copy
import importlib.util
import json
import os
import re
import runpy
import shlex
import subprocess
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path

import pytest

import engine
from bench.browser import serving
from engine.cli import main
from engine.models.loading import load_model
from tests.mock_hub import mock_hub
from tests.page.media import recording, video
from tests.test_llm import server as llm_server  # noqa: F401 - a fixture
from webui.limits import read_limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGE_ADDRESS, LLM_ADDRESS = "http://127.0.0.1:7860", "http://127.0.0.1:8080/v1"
NOT_OURS = {"hf", "llama-server", "micromamba", "pip", "source"}  # scripts/check_install.py tries the ways to install
SHORT_TRAINING = {"train": ["--steps", "1", "--batch", "60"], "train-adapter": ["--steps", "1", "--batch", "2"]}
TEXT_FILES = {
    "labels.txt": "0\t2\train\n0.5\t1\ta dog barking\n",
    "public.tsv": "filename\tonset\toffset\tevent_label\n1Ro0FgMWTUE_120_130\t0\t1\tDishes\nother\t0\t1\tCat\n",
    "my_corpus/manifest.csv": "path,label,licence\nrain.wav,rain,CC0\nwind.wav,wind,CC BY\n",
}
RECORDINGS = ["my_corpus/rain.wav", "my_corpus/wind.wav", "my_recordings/dog.wav", "my_dog.m4a"]
VIDEOS = ["cut.mp4", "walk.mp4"]


class ArgumentsAccepted(Exception):
    pass


class Reader:
    """Someone who types in a page's examples, one after another."""

    def __init__(self, monkeypatch, capsys, llm_address, cleanup):
        self.monkeypatch, self.capsys, self.llm_address, self.cleanup = monkeypatch, capsys, llm_address, cleanup
        self.names = {name: getattr(engine, name) for name in engine.__all__}

    @cached_property
    def page_address(self):
        return self.cleanup.enter_context(serving(engine.Engine("starter"), others={}))

    def follow(self, language, text):
        match language:
            case "python":
                exec(self.redirected(text), self.names)
            case "sh":
                for line in text.replace("\\\n", "").splitlines():
                    self.type(line)
            case "console":
                for line, *shown in (part.splitlines() for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]):
                    self.capsys.readouterr()
                    self.type(line)
                    assert self.capsys.readouterr().out.splitlines()[: len(shown)] == shown
            case "json":
                json.loads(text)
            case _:
                assert language == "", f"Nothing runs examples in {language}."

    def redirected(self, text):
        assert set(re.findall(r"https?://[^\s\"']+", text)) <= {PAGE_ADDRESS, LLM_ADDRESS}, "No server here has that address."
        text = text.replace(LLM_ADDRESS, self.llm_address)
        return text.replace(PAGE_ADDRESS, self.page_address) if PAGE_ADDRESS in text else text

    def type(self, line):
        words = shlex.split(line, comments=True)
        with self.monkeypatch.context() as patch:
            while words and re.match(r"[A-Z_]+=", words[0]):
                patch.setenv(*self.redirected(words.pop(0)).split("=", 1))
            if words and Path(words[0]).name not in NOT_OURS:
                self.run([self.redirected(word) for word in words], patch)

    def run(self, words, patch):
        match words:
            case ["cueline" | "scripts/start", *arguments]:
                assert main([*arguments, *SHORT_TRAINING.get(arguments[0] if arguments else "", [])]) == 0
            case ["scripts/deploy", *arguments]:
                with mock_hub() as hub:
                    subprocess.run([ROOT / words[0], *arguments], env=hub.environment, check=True)
                assert "app.py" in hub.files
            case ["scripts/test" | "pytest", *arguments]:  # not from within the tests
                assert all((ROOT / word).exists() for word in (*arguments, "scripts/test") if not word.startswith("-"))
            case ["python", "-m", module, *arguments]:
                dry_run(module, arguments, patch)
            case _:
                pytest.fail(f"Nothing runs {shlex.join(words)}.")


def dry_run(module, arguments, patch):
    """A benchmark or a check takes minutes, so it is stopped once it has accepted its arguments."""
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser):
        parse(parser, arguments)
        raise ArgumentsAccepted

    spec = importlib.util.find_spec(module)
    source = Path(spec.origin).with_name("__main__.py") if spec.submodule_search_locations else Path(spec.origin)
    if "parse_args()" not in source.read_text("utf-8"):
        assert arguments == []
        return
    patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(ArgumentsAccepted):
        runpy.run_path(str(source), run_name="__main__")


@cache
def given_files():
    return {name: text.encode() for name, text in TEXT_FILES.items()} | {
        **dict.fromkeys(RECORDINGS, recording(2)),
        **dict.fromkeys(VIDEOS, video("mp4", "libx264", frames=48, sound="aac")),
    }


@pytest.fixture
def reader(tiny, tmp_path, monkeypatch, capsys, llm_server):  # noqa: F811
    def load(name, device, exact=False):
        """A model that an example has trained is its own."""
        if name and Path(name).is_dir():
            return load_model(name, device, exact)
        model = copy.copy(tiny.model)
        model.name, model.steps, model.layers, model.adapter = "starter", 1, 1, copy.deepcopy(model.adapter)
        return model

    for name, content in given_files().items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("engine.render.load_model", load)
    monkeypatch.setattr("engine.training.starter.CODEC_FRAMES", 2000)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("webui.launch", lambda *_: read_limits(os.environ))  # it would serve for ever
    with ExitStack() as cleanup:
        yield Reader(monkeypatch, capsys, llm_server.url, cleanup)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name)
def test_the_examples_run(page, reader):
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        try:
            reader.follow(language, text)
        except BaseException as error:
            error.add_note(f"In this example of {page.name}:\n{text}")
            raise
