"""Getting the model, against a stand-in for the Hub on this machine."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from safetensors.torch import load_file, save_file

from engine import CuelineError, Engine
from engine.models import hub
from engine.models.hub import STABLE_AUDIO
from engine.models.loading import default_model

COMMIT = "c" * 40


@pytest.fixture
def copy(shared, tmp_path):
    folder = shutil.copytree(shared / "stable-audio-3" / "tiny", tmp_path / "copy", copy_function=shutil.copyfile)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    return folder


def edit_config(folder, edit):
    config = json.loads((folder / "model_config.json").read_text())
    edit(config["model"]["diffusion"])
    (folder / "model_config.json").write_text(json.dumps(config))


@pytest.fixture
def stand_in(copy, tmp_path, monkeypatch):
    state = SimpleNamespace(token=None, accepted=False, fetched=[], asked=0)
    files = {path.relative_to(copy).as_posix(): path for path in copy.rglob("*") if path.is_file()}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked += 1
            path = self.path.partition("?")[0]
            if STABLE_AUDIO not in path:
                return self.reply(404, b"", {"X-Error-Code": "RepoNotFound"})
            if "/tree/" in path:
                listing = [
                    {"type": "file", "path": name, "size": file.stat().st_size, "oid": "0"} for name, file in files.items()
                ]
                return self.reply(200, json.dumps(listing).encode())
            if path.startswith("/api/"):
                info = {"id": STABLE_AUDIO, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
                return self.reply(200, json.dumps(info).encode())
            if not state.accepted:
                return self.reply(403 if state.token else 401, b"", {"X-Error-Code": "GatedRepo"})
            name = path.split("/", 5)[5]
            state.fetched += [name] * (self.command == "GET")
            body = files[name].read_bytes()
            return self.reply(200, body, {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha1(body).hexdigest()}"'})

        do_HEAD = do_GET

        def reply(self, status, body, headers=None):
            self.send_response(status)
            for header in {"Content-Length": len(body), **(headers or {})}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in ("hf_hub_download", "snapshot_download"):
        here = partial(getattr(huggingface_hub, name), endpoint=f"http://127.0.0.1:{server.server_port}", token=False)
        monkeypatch.setattr(hub, name, here)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(hub, "get_token", lambda: state.token)
    yield state
    server.shutdown()
    server.server_close()


def test_only_the_needed_files_are_fetched_and_then_it_works_offline(stand_in, monkeypatch):
    stand_in.accepted = True
    assert Engine(STABLE_AUDIO).name == STABLE_AUDIO
    assert "model.safetensors" in stand_in.fetched and "vectors.safetensors" not in stand_in.fetched
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Engine().name == STABLE_AUDIO


def test_the_default_is_the_starter_until_a_token_opens_stable_audio(stand_in):
    assert (default_model(), stand_in.asked) == ("starter", 0)
    stand_in.token = "hf_secret"
    assert default_model() == "starter"
    stand_in.accepted = True
    assert default_model() == STABLE_AUDIO


@pytest.mark.parametrize(("token", "message"), [(None, "hf auth login"), ("hf_secret", "account that your token belongs to")])
def test_a_gated_model_says_what_to_do(stand_in, token, message):
    stand_in.token = token
    with pytest.raises(CuelineError, match=message):
        Engine(STABLE_AUDIO)


def test_offline_and_unknown_names_say_so(stand_in, monkeypatch):
    with pytest.raises(CuelineError, match='no model called "nobody/nothing"'):
        Engine("nobody/nothing")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(CuelineError, match="Go online"):
        Engine(STABLE_AUDIO)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda diffusion: diffusion.update(diffusion_objective="rectified_flow"), "-base model"),
        (lambda diffusion: diffusion["config"]["attn_kwargs"].update(differential=True), "medium"),
    ],
)
def test_an_unsupported_variant_is_refused_before_its_weights_are_fetched(stand_in, copy, edit, message):
    stand_in.accepted = True
    edit_config(copy, edit)
    with pytest.raises(CuelineError, match=message):
        Engine(STABLE_AUDIO)
    assert stand_in.fetched == ["model_config.json"]


def test_too_little_memory_is_found_before_loading(copy, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e8))
    with pytest.raises(CuelineError, match=r"needs about .* 0\.2 GB is free"):
        Engine(copy, "cpu")


@pytest.mark.parametrize("damage", ["missing", "extra", "other size", "cut"])
def test_loading_is_strict(copy, damage):
    path = copy / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    name = "model.model.transformer.layers.0.ff_norm.gamma"
    if damage == "missing":
        del weights[name]
    elif damage == "extra":
        weights[name + "2"] = weights[name].clone()
    elif damage == "other size":
        edit_config(copy, lambda diffusion: diffusion["config"].update(num_memory_tokens=1))
    save_file(weights, path)
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(CuelineError, match="damaged or does not fit"):
        Engine(copy)
