"""A web server on loopback, and a small study whose table it serves."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from synrd_pytest import Categorical, Continuous, Download, Study
from synrd_pytest.files import receiving

TABLE = b"group\tscore\n0\t1.5\n1\t2.25\n1\t7.125\n"
COLUMNS = {"group": Categorical([0, 1]), "score": Continuous(0, 10)}


def study_at(url, id="tiny", **options):
    return Study(id, data=Download(url, rows=3, **options), columns=COLUMNS, survey="Tiny Survey")


def files_in(folder):
    """Everything in a folder but its lock files."""
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers, body, before = self.server.answers[self.path]
        before()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests = {}, []

    def offer(self, body=TABLE, *, path="/table", status=200, headers=None, before=lambda: None):
        """Set the answer at `path`, and return its address. `before` runs on each request."""
        self.answers[path] = (status, headers or {}, body, before)
        return f"http://127.0.0.1:{self.server_port}{path}"

    def handle_error(self, request, client_address):
        """Some tests hang up on purpose."""


@pytest.fixture
def waits(monkeypatch):
    """The waits before each new attempt, which take no time."""
    seconds = []
    monkeypatch.setattr(receiving, "time", SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.fixture
def server(monkeypatch, waits):
    monkeypatch.setenv("no_proxy", "*")
    with Server() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        yield server
        server.shutdown()
        thread.join()
