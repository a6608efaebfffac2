"""The repository as a Space, and the command that sends it."""

import subprocess
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from tests.mock_hub import mock_hub

ROOT = Path(__file__).parents[2]


def test_the_front_matter_agrees_with_the_requirements():
    card = yaml.safe_load((ROOT / "README.md").read_text("utf-8").split("---")[1])
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    needs = {need.name: need.specifier for need in map(Requirement, lines)}
    assert card["sdk_version"] in needs["gradio"]
    assert "2.11.0" in needs["torch"]  # one that ZeroGPU lists
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert card["python_version"] in SpecifierSet(project["requires-python"])
    assert (ROOT / card["app_file"]).is_file()


def test_deploying_sends_the_commit_and_nothing_else():
    with mock_hub() as hub:
        subprocess.run([ROOT / "scripts" / "deploy", "someone/cueline", "--private"], env=hub.environment, check=True)
    committed = subprocess.check_output(["git", "ls-tree", "-r", "--name-only", "HEAD"], cwd=ROOT, text=True).splitlines()
    assert sorted(hub.files) == sorted(committed)
    weights = subprocess.check_output(["git", "show", "HEAD:assets/starter/model.safetensors"], cwd=ROOT)
    assert hub.files["assets/starter/model.safetensors"] == weights
    assert hub.deleted == ["engine/gone.py"]
    assert (hub.created["type"], hub.created["sdk"], hub.created["visibility"]) == ("space", "gradio", "private")
