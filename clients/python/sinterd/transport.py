"""HTTP: retries, jobs, progress and errors."""

from __future__ import annotations

import contextlib
import gzip
import http.client
import io
import json
import socket
import ssl
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

from . import forms, npz
from .connections import Connections, without_password
from .errors import SinterError, Unreachable
from .pages import SparePages
from .progress import Progress

SLOWEST_POLL_SECONDS = 0.25
WAKING_BYTES = 1 << 20


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Sequence[tuple[str, str]] = ()
    files: Mapping[str, forms.Upload] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    is_retried: bool = True
    wants_arrays: bool = False  # a reply that is not JSON is then an .npz or an .npy


@dataclass(frozen=True)
class Reply:
    headers: http.client.HTTPMessage
    body: bytes = b""
    arrays: npz.Arrays | None = None  # instead of the body

    def json(self) -> Any:
        # "-0" is a float's negative zero, which int would lose.
        return json.loads(self.body, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))


def is_json(headers: http.client.HTTPMessage) -> bool:
    return "json" in headers.get_content_type()


def daemon_version(headers: http.client.HTTPMessage) -> str | None:
    """Some proxies replace Server, and the first release sends nothing else."""
    name, _, version = headers.get("Server", "").partition("/")
    return headers.get("Sinter-Version") or (version if name == "sinterd" else None)


class Download(io.RawIOBase):
    """A reply's body. It reports progress, and raises where http.client would take a cut for the end."""

    def __init__(
        self, response: http.client.HTTPResponse, progress: Progress | None, sock: socket.socket | None
    ) -> None:
        self.response, self.progress, self.length = response, progress, response.length
        self.sock, self.waking_bytes = sock if sys.platform == "linux" else None, 1

    def _wake_rarely(self) -> None:
        """Waking us for each packet costs a daemon on this machine as much as sending it.

        The system waits for that many bytes even if they never come, so more must be certain to follow any one read.
        """
        wanted = WAKING_BYTES if (self.response.length or 0) > forms.BLOCK_BYTES + 2 * WAKING_BYTES else 1
        if self.sock and wanted != self.waking_bytes:
            self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, wanted)
            self.waking_bytes = wanted

    def readinto(self, target: Any) -> int:
        self._wake_rarely()
        count = self.response.readinto(memoryview(target)[: forms.BLOCK_BYTES])
        if not count and self.response.length and len(target):
            raise http.client.IncompleteRead(b"", self.response.length)
        if self.progress:
            self.progress("download", 1 - (self.response.length or 0) / self.length if self.length else 0.0)
        return count

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(1 << 16), b""))


def _open_body(
    response: http.client.HTTPResponse, progress: Progress | None = None, sock: socket.socket | None = None
) -> Download | gzip.GzipFile:
    body: Any = Download(response, progress, sock)
    return gzip.GzipFile(fileobj=body) if response.headers.get("Content-Encoding") == "gzip" else body


class Transport:
    """Follows no redirect and no address in a reply, so the token goes to `url` alone."""

    def __init__(self, url: str, headers: Mapping[str, str], verify: ssl.SSLContext | bool, retries: int) -> None:
        self.url, self.retries = without_password(url).rstrip("/"), retries
        self.connections = Connections(url, verify)
        self._pages = SparePages()
        self.headers = {name.title(): value for name, value in {**headers, **self.connections.headers}.items()}

    def close(self) -> None:
        self.connections.close()
        self._pages.clear()

    def send(self, request: Request, progress: Progress | None = None) -> Reply:
        """With `progress`, a POST becomes a job, which is cancelled if the wait is interrupted."""
        try:
            if progress and request.method == "POST":
                return self._as_job(request, progress)
            return self._exchange(request, download=progress)
        finally:
            if progress:
                progress("done", 1.0)

    def describe(self, path: str, **query: object) -> Any:
        return self.send(Request("GET", path, list(forms.flatten(query).items()))).json()

    def _as_job(self, request: Request, progress: Progress) -> Reply:
        accepted = self._exchange(replace(request, headers={**request.headers, "Prefer": "respond-async"}), progress)
        job = "/jobs/" + quote(accepted.json()["id"], safe="")
        try:
            pause = 0.002
            while (seen := self.describe(job))["state"] in ("queued", "running"):
                progress(seen["state"], seen["progress"])
                time.sleep(pause := min(1.5 * pause, SLOWEST_POLL_SECONDS))
            return self._exchange(Request("GET", f"{job}/result", wants_arrays=request.wants_arrays), download=progress)
        finally:
            with contextlib.suppress(Unreachable, SinterError):  # what brought us here matters more
                self._exchange(Request("DELETE", job, is_retried=False))

    def _exchange(self, request: Request, upload: Progress | None = None, download: Progress | None = None) -> Reply:
        retries_left = self.retries if request.is_retried else 0
        while True:
            try:
                with self.connections.borrow() as connection, self._ask(connection, request, upload) as response:
                    if 200 <= response.status < 300:
                        self._check(request, response)
                        return self._receive(request, response, download, connection.sock)
                    raise self._refusal(request, response)
            except SinterError:
                wait = response.headers.get("Retry-After", "")
                if response.status != 503 or not wait.isdigit() or retries_left == 0:
                    raise
            except Unreachable:
                raise
            except (OSError, EOFError, http.client.HTTPException) as error:
                raise Unreachable(
                    f"no answer from {self.url} ({error}); start a daemon with `sinterd`, or set SINTER_URL"
                ) from error
            retries_left -= 1
            time.sleep(int(wait))

    def _ask(
        self, connection: http.client.HTTPConnection, request: Request, progress: Progress | None
    ) -> http.client.HTTPResponse:
        media_type, pieces = forms.multipart(request.files) if request.files else (None, [])
        length, sent = sum(map(len, pieces)), 0
        headers = {**self.headers, **request.headers}
        headers |= {"Content-Type": media_type, "Content-Length": str(length)} if media_type else {}
        query = f"?{urlencode(request.query, quote_via=quote)}" if request.query else ""
        connection.request(request.method, self.connections.prefix + request.path + query, headers=headers)
        # A daemon that refuses early stops reading, and its reason is in the reply.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            for block in forms.blocks(pieces):
                connection.sock.sendall(block)
                sent += len(block)
                if progress:
                    progress("upload", sent / length)
        return connection.getresponse()

    def _refusal(self, request: Request, response: http.client.HTTPResponse) -> SinterError:
        if response.status >= 400 and response.headers.get_content_type() == "application/problem+json":
            with contextlib.suppress(ValueError, LookupError, TypeError):  # another server's idea of a problem
                return SinterError(json.loads(_open_body(response).read()))
        detail = f"{self.url}{request.path} answered {response.status} {response.reason}"
        if not daemon_version(response.headers):
            detail += ", and is not sinterd; is the URL right?"
        return SinterError({"status": response.status, "detail": detail})

    def _check(self, request: Request, response: http.client.HTTPResponse) -> None:
        """A success counts only if it is the daemon's, and if a cut in it would show."""
        version, required = daemon_version(response.headers), self.headers.get("Sinter-Version")
        if not version:
            raise self._refusal(request, response)
        if required and version != required:
            detail = f"this is sinterd {version}, and the request is for version {required}"
            raise SinterError({"status": 412, "detail": detail})
        if response.length is None and not response.chunked:
            raise Unreachable("a proxy removed the reply's length, so a cut one would look whole")

    def _receive(
        self,
        request: Request,
        response: http.client.HTTPResponse,
        progress: Progress | None,
        sock: socket.socket | None,
    ) -> Reply:
        body = _open_body(response, progress, sock)
        try:
            arrays = npz.read(body, self._pages) if request.wants_arrays and not is_json(response.headers) else None
            return Reply(response.headers, body.read(), arrays)
        except (EOFError, http.client.IncompleteRead) as error:
            raise Unreachable("the connection ended before the reply was complete") from error
