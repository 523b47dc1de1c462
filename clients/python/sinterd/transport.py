"""HTTP: retries, jobs, progress and errors."""

from __future__ import annotations

import contextlib
import io
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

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


def refusal(response: httpx.Response) -> SinterError:
    response.read()
    if response.headers.get("Content-Type") == "application/problem+json":
        return SinterError(response.json())
    return SinterError(
        {
            "status": response.status_code,
            "detail": f"{response.url} answered {response.status_code} {response.reason_phrase}",
        }
    )


class Transport:
    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http, self.retries = http, retries

    def send(self, request: Request, progress: Progress | None = None) -> Reply:
        """With `progress`, a POST becomes a job, which is cancelled if the wait is interrupted."""
        try:
            if progress and request.method == "POST":
                return self._as_job(request, progress)
            return self._exchange(request, download=progress)
        except httpx.TransportError as error:
            raise Unreachable(
                f"no answer from {self.http.base_url} ({error}); start a daemon with `sinterd`, or set SINTER_URL"
            ) from error
        finally:
            if progress:
                progress("done", 1.0)

    def describe(self, path: str, **query: str) -> Any:
        return json.load(self.send(Request("GET", path, query)).body)

    def _as_job(self, request: Request, progress: Progress) -> Reply:
        request.headers = {**request.headers, "Prefer": "respond-async"}
        job = self._exchange(request, upload=progress).headers["Location"]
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
        retries_left = self.retries
        while True:
            built = self.http.build_request(
                request.method, request.path, params=request.query, files=request.files or None, headers=request.headers
            )
            if upload:
                built.stream = CountedUpload(built, upload)
            with contextlib.closing(self.http.send(built, stream=True)) as response:
                if response.is_success:
                    return self._receive(response, download)
                wait = response.headers.get("Retry-After", "")
                if response.status_code != 503 or not wait.isdigit() or retries_left == 0:
                    raise refusal(response)
            retries_left -= 1
            time.sleep(int(wait))

    @staticmethod
    def _receive(response: httpx.Response, progress: Progress | None) -> Reply:
        body, length = io.BytesIO(), int(response.headers.get("Content-Length", 0))
        for piece in response.iter_bytes():
            body.write(piece)
            if progress:
                progress("download", response.num_bytes_downloaded / length if length else 0.0)
        body.seek(0)
        return Reply(response.headers, body)
