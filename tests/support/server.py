"""A file server on loopback that can misbehave as real ones do."""

import mimetypes
import socket
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Server(ThreadingHTTPServer):
    """Serves `files` by name. `faults[name]` lists what the next requests for a name meet:

    a status; a status and its `Retry-After`; "cut", half of the body; "whole", the range ignored;
    "redirect", a detour; "stall", no answer; "stall midway", half of the body and then nothing.
    As Zenodo does, it refuses the default User-Agent of `requests`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.faults = defaultdict(list)
        self.media_faults = {}  # by name, the status that ffmpeg gets, once yt-dlp has found it
        self.requests = []  # (name, first byte)

    def starts(self, name):
        return [start for requested, start in self.requests if requested == name]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = unquote(urlsplit(self.path).path)[1:].removeprefix("moved/")
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        self.server.requests.append((name, start))
        faults = self.server.faults[name]
        fault = faults.pop(0) if faults else None
        if self.headers["User-Agent"].startswith("python-requests"):
            self.send_error(403)
        elif self.headers["Icy-MetaData"]:  # only ffmpeg sends this
            self._answer(name, start, self.server.media_faults.get(name, fault))
        else:
            self._answer(name, start, fault)

    def _answer(self, name, start, fault):
        if isinstance(fault, int):
            self.send_error(fault)
        elif isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            self.end_headers()
        elif fault == "stall":
            self.rfile.read()  # until the client hangs up
        elif fault == "redirect":
            self.send_response(302)
            self.send_header("Location", f"/moved/{name}")
            self.end_headers()
        elif name not in self.server.files:
            self.send_error(404)
        elif start >= len(self.server.files[name]):
            self.send_error(416)
        else:
            self._send_file(
                name, 0 if fault == "whole" else start, cut=fault in ("cut", "stall midway")
            )
            if fault == "stall midway":
                self.rfile.read()

    def _send_file(self, name, start, cut):
        content = self.server.files[name]
        body = content[start:]
        self.send_response(206 if start else 200)
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Type", mimetypes.guess_type(name)[0] or "text/plain")
        self.send_header("Content-Length", str(len(body)))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        with suppress(ConnectionError):  # ffmpeg hangs up once it has its span
            self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def closed_port():
    """The URL of a port that refuses connections: bound, so that nothing else can take it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"
