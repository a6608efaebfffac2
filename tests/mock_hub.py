"""The part of the Hugging Face Hub that `hf upload` talks to."""

import base64
import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stale = [{"type": "file", "path": path, "size": 1, "oid": "0"} for path in ("engine/gone.py", "notes.txt")]
        self.reply(stale if "/tree/" in self.path else {"id": "a/b", "sha": "0" * 40})

    def do_PUT(self):
        self.server.large[self.path.rpartition("/")[2]] = self.body()
        self.reply({})

    def do_POST(self):
        hub, body = self.server, self.body()
        if "/commit/" in self.path:
            for line in map(json.loads, body.splitlines()):
                self.commit(line["key"], line["value"])
            return self.reply({"commitUrl": f"{hub.url}/spaces/{hub.name}/commit/{'1' * 40}", "commitOid": "1" * 40})
        asked = json.loads(body)
        if self.path.endswith("/repos/create"):
            hub.created, hub.name = asked, f"{asked['organization']}/{asked['name']}"
            return self.reply({"url": f"{hub.url}/spaces/{hub.name}"})
        if "/preupload/" in self.path:  # as on the Hub, a binary file may not be committed directly
            modes = {file["path"]: "lfs" if b"\0" in base64.b64decode(file["sample"]) else "regular" for file in asked["files"]}
            return self.reply({"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in modes]})
        if self.path.endswith("/objects/batch"):
            places = [item | {"actions": {"upload": {"href": f"{hub.url}/large/{item['oid']}"}}} for item in asked["objects"]]
            return self.reply({"transfer": "basic", "objects": places})
        return self.reply({})

    def commit(self, kind, change):
        if kind == "file":
            self.server.files[change["path"]] = base64.b64decode(change["content"])
        elif kind == "lfsFile":
            self.server.files[change["path"]] = self.server.large[change["oid"]]
        elif kind == "deletedFile":
            self.server.deleted.append(change["path"])

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_hub():
    """A command that runs with its `environment` reaches it instead of the Hub, and has none of the user's tokens."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub, TemporaryDirectory() as home:
        hub.url, hub.files, hub.large, hub.deleted = f"http://127.0.0.1:{hub.server_port}", {}, {}, []
        quiet = dict.fromkeys(["HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK"], "1")
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        hub.environment = others | quiet | {"HF_ENDPOINT": hub.url, "HF_HOME": home, "HF_TOKEN": "not-a-token"}
        threading.Thread(target=hub.serve_forever, args=[0.02]).start()
        try:
            yield hub
        finally:
            hub.shutdown()
