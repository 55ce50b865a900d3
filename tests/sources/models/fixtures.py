"""Stand-ins for Ollama's store and for Hugging Face, so that no test sees the user's own or leaves this computer."""

import json
import re
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from threading import Event, Thread
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import close_session, constants

TOKEN = "hf_madeUpForTests"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        server.requests.append((path, self.headers.get("Authorization")))
        if server.is_quiet:
            server.closing.wait()
        elif server.fixed_reply:
            self.reply(*server.fixed_reply)
        elif listing := re.fullmatch(r"/api/models/(\w+/[^/]+)/revision/(.+)", path):
            self.list_files(*listing.groups())
        elif server.gated and self.headers.get("Authorization") != f"Bearer {TOKEN}":
            self.reply(401, {"X-Error-Code": "GatedRepo"})
        elif server.mirror:
            self.reply(302, {"Location": server.mirror.url + self.path})
        else:
            self.send_file(*re.fullmatch(r"/(\w+/[^/]+)/resolve/[^/]+/(.+)", path).groups())

    def list_files(self, repository, revision):
        folder = self.server.root / repository
        if not folder.is_dir():
            return self.reply(401, {"X-Error-Code": "RepoNotFound"})
        if revision not in ("main", "v2"):
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        files = (each for each in folder.rglob("*") if each.is_file())
        siblings = [{"rfilename": each.relative_to(folder).as_posix(), "size": each.stat().st_size} for each in files]
        return self.reply(200, {}, json.dumps({"id": repository, "siblings": siblings}).encode())

    def send_file(self, repository, name):
        content = (self.server.root / repository / name).read_bytes()
        if self.server.ignores_ranges:
            return self.reply(200, {}, content)
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        return self.reply(206 if first < len(content) else 416, {}, content[first : last + 1])

    def reply(self, status, headers, body=b""):
        self.server.bytes_sent += len(body)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):  # The client hangs up once it has a header.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    """Serves each folder `root/ORG/NAME` as a repository."""

    gated = ignores_ranges = is_quiet = False
    mirror = fixed_reply = None
    bytes_sent = 0

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.requests, self.closing = root, [], Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def server_bind(self):
        TCPServer.server_bind(self)  # HTTPServer's own looks up this computer's name, which is slow on macOS.
        self.server_port = self.server_address[1]


@contextmanager
def serving(root):
    with Hub(root) as server:
        Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with serving(tmp_path / "hub") as server:
        for name, value in {"HF_ENDPOINT": server.url, "HF_TOKEN": TOKEN, "NO_PROXY": "*", "no_proxy": "*"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "token"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        close_session()


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    return tmp_path / "ollama"
