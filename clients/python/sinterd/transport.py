"""HTTP: retries, jobs, progress and errors."""

from __future__ import annotations

import contextlib
import io
import ipaddress
import json
import socket
import ssl
import time
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any
from urllib.parse import quote

import httpx

from .errors import SinterError, Unreachable
from .progress import Progress

SLOWEST_POLL_SECONDS = 0.25


@dataclass
class Request:
    method: str
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, tuple[str, IO[bytes]]] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    is_retried: bool = True


@dataclass
class Reply:
    headers: httpx.Headers
    body: io.BytesIO


class CountedUpload(httpx.SyncByteStream):
    def __init__(self, request: httpx.Request, progress: Progress) -> None:
        assert isinstance(request.stream, httpx.SyncByteStream)
        self.stream, self.progress = request.stream, progress
        self.length = int(request.headers.get("Content-Length", 0))

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for piece in self.stream:
            yield piece
            sent += len(piece)
            self.progress("upload", sent / self.length if self.length else 0.0)


def is_this_machine(host: str) -> bool:
    if f".{host}".lower().rstrip(".").endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(socket.getaddrinfo(host, None)[0][4][0])
    except OSError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def without_password(url: httpx.URL | str) -> str:
    return str(httpx.URL(url).copy_with(username="", password=""))


def daemon_version(headers: httpx.Headers) -> str | None:
    """Some proxies replace Server, and the first release sends nothing else."""
    name, _, version = headers.get("Server", "").partition("/")
    return headers.get("Sinter-Version") or (version if name == "sinterd" else None)


def refusal(response: httpx.Response) -> SinterError:
    if response.is_error and response.headers.get("Content-Type") == "application/problem+json":
        with contextlib.suppress(ValueError, LookupError, TypeError):  # another server's idea of a problem
            return SinterError(json.loads(response.read()))
    detail = f"{without_password(response.url)} answered {response.status_code} {response.reason_phrase}"
    if not daemon_version(response.headers):
        detail += ", and is not sinterd; is the URL right?"
    return SinterError({"status": response.status_code, "detail": detail})


class Transport:
    """Follows no redirect and no address in a reply, so the token goes to `url` alone."""

    def __init__(self, url: str, headers: Mapping[str, str], verify: ssl.SSLContext | bool, retries: int) -> None:
        # A proxy would learn the token, and could not reach this machine. With a transport given, httpx uses none.
        skips_proxy = urllib.request.getproxies() and is_this_machine(httpx.URL(url).host)
        self.http = httpx.Client(
            base_url=url,
            headers=headers,
            timeout=httpx.Timeout(None, connect=10),  # the daemon's --timeout bounds the work
            verify=verify,
            transport=httpx.HTTPTransport(verify=verify) if skips_proxy else None,
        )
        self.retries = retries

    def send(self, request: Request, progress: Progress | None = None) -> Reply:
        """With `progress`, a POST becomes a job, which is cancelled if the wait is interrupted."""
        try:
            if progress and request.method == "POST":
                return self._as_job(request, progress)
            return self._exchange(request, download=progress)
        except httpx.TransportError as error:
            raise Unreachable(
                f"no answer from {without_password(self.http.base_url)} ({error}); "
                "start a daemon with `sinterd`, or set SINTER_URL"
            ) from error
        finally:
            if progress:
                progress("done", 1.0)

    def describe(self, path: str, **query: str) -> Any:
        return json.load(self.send(Request("GET", path, query)).body)

    def _as_job(self, request: Request, progress: Progress) -> Reply:
        request.headers = {**request.headers, "Prefer": "respond-async"}
        job = "/jobs/" + quote(json.load(self._exchange(request, upload=progress).body)["id"], safe="")
        try:
            pause = 0.002
            while (seen := self.describe(job))["state"] in ("queued", "running"):
                progress(seen["state"], seen["progress"])
                time.sleep(pause := min(1.5 * pause, SLOWEST_POLL_SECONDS))
            return self._exchange(Request("GET", f"{job}/result"), download=progress)
        finally:
            with contextlib.suppress(httpx.TransportError):  # what brought us here matters more
                self.http.delete(job)

    def _exchange(self, request: Request, upload: Progress | None = None, download: Progress | None = None) -> Reply:
        retries_left = self.retries if request.is_retried else 0
        while True:
            built = self.http.build_request(
                request.method, request.path, params=request.query, files=request.files or None, headers=request.headers
            )
            if upload:
                built.stream = CountedUpload(built, upload)
            with contextlib.closing(self.http.send(built, stream=True)) as response:
                if response.is_success:
                    self._check(response)
                    return self._receive(response, download)
                wait = response.headers.get("Retry-After", "")
                if response.status_code != 503 or not wait.isdigit() or retries_left == 0:
                    raise refusal(response)
            retries_left -= 1
            time.sleep(int(wait))

    def _check(self, response: httpx.Response) -> None:
        """A success counts only if it is the daemon's, and if a cut in it would show."""
        version, required = daemon_version(response.headers), self.http.headers.get("Sinter-Version")
        if not version:
            raise refusal(response)
        if required and version != required:
            detail = f"this is sinterd {version}, and the request is for version {required}"
            raise SinterError({"status": 412, "detail": detail})
        has_length = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
        if not has_length and response.status_code != 204:
            raise Unreachable("a proxy removed the reply's length, so a cut one would look whole")

    @staticmethod
    def _receive(response: httpx.Response, progress: Progress | None) -> Reply:
        body, length = io.BytesIO(), int(response.headers.get("Content-Length", 0))
        for piece in response.iter_bytes():
            body.write(piece)
            if progress:
                progress("download", response.num_bytes_downloaded / length if length else 0.0)
        body.seek(0)
        return Reply(response.headers, body)
