"""A server on loopback that gives prepared replies: a daemon in trouble, a proxy, or something else altogether."""

import contextlib
import http.server
import json
import threading
import time
from typing import NamedTuple

STRANGER = {"Server": "nginx"}


class Received(NamedTuple):
    time: float
    path: str
    body: bytes


@contextlib.contextmanager
def scripted(*replies):
    """Each reply is (status, headers, body); a header of None is left out. Gives the URL, and the requests so far."""
    received, remaining = [], list(replies)

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            content = self.rfile.read(int(self.headers["Content-Length"] or 0))
            received.append(Received(time.monotonic(), self.path, content))
            status, headers, body = remaining.pop(0)
            self.send_response_only(status)
            for name, value in {"Server": "sinterd/0.1.0", "Content-Length": len(body), **headers}.items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_DELETE = answer  # noqa: N815

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


def json_reply(status, headers=None, **members):
    body = json.dumps(members, separators=(",", ":")).encode()
    return status, {"Content-Type": "application/json", **(headers or {})}, body
