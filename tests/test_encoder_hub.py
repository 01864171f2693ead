"""Downloads from a mock of the hub on loopback, by the hub's real client in a process of its own."""

import hashlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import process

COMMIT = "a" * 40
PROGRAM = """
import sys
from svmsle.errors import InputError
from svmsle.features.encoders import open_encoder
try:
    print(open_encoder("lab/tiny", "en").describe()["revision"])
except InputError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files` as one model. A path that has `server.refused` in it gets `server.refusal`."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append((path, self.headers["User-Agent"]))
        files = self.server.files
        status, headers = 200, {"X-Request-Id": "Root=1-0123"}
        if self.server.refused and self.server.refused in path:
            status, added = self.server.refusal
            headers |= added
            body = b""
        elif "/resolve/" in path:
            body = files[path.partition(f"{COMMIT}/")[2]]
            headers |= {"ETag": hashlib.sha1(body).hexdigest(), "X-Repo-Commit": COMMIT}
        elif "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
                for name, content in files.items()
            ]
            body = json.dumps(listed).encode()
        else:
            body = json.dumps({"id": "lab/tiny", "sha": COMMIT}).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny, tmp_path, vector_cache):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {str(path.relative_to(tiny)): path.read_bytes() for path in tiny.rglob("*") if path.is_file()}
        server.requests = []
        server.refused = None
        variables = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().endswith(("PROXY", "TELEMETRY", "DO_NOT_TRACK")) and not name.startswith("HF_")
        }
        variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "home")}
        server.open_model = lambda **more: process(sys.executable, "-c", PROGRAM, env=variables | more).out
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_model_is_downloaded_once_and_without_telemetry(hub):
    assert hub.open_model() == f"{COMMIT}\n"
    assert all("lab/tiny" in path for path, _ in hub.requests)
    assert not any("torch" in agent or "agent" in agent for _, agent in hub.requests)
    hub.requests.clear()
    assert hub.open_model() == f"{COMMIT}\n"
    assert hub.requests == []


def test_a_time_limit_of_years_is_no_obstacle(hub):
    assert hub.open_model(HF_HUB_ETAG_TIMEOUT="1500000000", HF_HUB_DOWNLOAD_TIMEOUT="1500000000") == f"{COMMIT}\n"


@pytest.mark.parametrize(
    ("refused", "status", "headers", "phrases"),
    [
        ("/api/", 401, {"X-Error-Message": "Invalid credentials in Authorization header"}, ["valid token (401)"]),
        ("/api/", 401, {"X-Error-Code": "RepoNotFound"}, ["check the name", "private"]),
        ("/api/", 403, {}, ["forbidden (403)", "proxy"]),
        ("/api/", 429, {}, ["limiting your requests (429)", "wait"]),
        ("/resolve/", 403, {}, ["forbidden (403)"]),
        ("/resolve/", 403, {"X-Error-Code": "GatedRepo"}, ["accept its terms"]),
    ],
)
def test_a_refusal_gives_its_cause_and_remedy(hub, refused, status, headers, phrases):
    hub.refused = refused
    hub.refusal = status, headers
    [message] = hub.open_model().splitlines()
    assert all(phrase in message for phrase in [*phrases, "HF_TOKEN"])
    assert "Root=" not in message
