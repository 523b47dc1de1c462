"""Starts the real daemon on a free loopback port, and holds each of its replies to openapi.yaml."""

import functools
import gzip
import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import jsonschema
import yaml
from project import BUILD, ROOT

NO_STORE = {"Cache-Control": "no-store"}
AS_JOB = {"Prefer": "respond-async"}
SUPPRESSIONS = Path(__file__).with_name("thread-sanitizer.supp")


@functools.cache
def openapi():
    return yaml.load((ROOT / "openapi.yaml").read_text(), yaml.CSafeLoader)


def resolve(node):
    if "$ref" not in node:
        return node
    return functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], openapi())


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def ok(self):
        assert 200 <= self.status < 300, f"status {self.status}: {self.body[:500]!r}"
        return self

    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    def problem(self, status, *phrases):
        assert self.status == status, f"status {self.status}: {self.body[:500]!r}"
        assert self.headers["Content-Type"] == "application/problem+json"
        problem = self.json()
        assert problem["status"] == status and all(phrase in problem["detail"] for phrase in phrases), problem
        return problem

    @property
    def was_cached(self):
        return self.headers["Cache-Status"] == "sinterd; hit"


def check_against_openapi(method, path, reply):
    described = [
        operations[method.lower()]
        for template, operations in openapi()["paths"].items()
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path) and method.lower() in operations
    ]
    if not described:
        assert method == "HEAD" or reply.status in (401, 403, 404, 405)
        return
    responses = described[0]["responses"]
    listed = [key for key in (str(reply.status), f"{reply.status // 100}XX", "default") if key in responses]
    assert listed and (reply.status >= 400 or listed[0] != "default"), f"{method} {path} gave {reply.status}"
    response = resolve(responses[listed[0]])
    for name, header in response.get("headers", {}).items():
        assert name in reply.headers or not resolve(header).get("required"), f"no {name}"
        if name in reply.headers:
            jsonschema.Draft4Validator(resolve(header)["schema"]).validate(reply.headers[name])
    if "content" not in response:
        assert not reply.body
    elif "*/*" not in response["content"]:
        media_type = reply.headers.get_content_type()
        schema = response["content"][media_type]["schema"]
        if media_type.endswith("json") and len(reply.body) < 100_000:
            body = gzip.decompress(reply.body) if reply.headers["Content-Encoding"] else reply.body
            jsonschema.Draft4Validator({**schema, "components": openapi()["components"]}).validate(json.loads(body))


def multipart(files=None, fields=None):
    """A file is its content, or (file name, content). Gives the body and its content type."""
    boundary, pieces = uuid.uuid4().hex, []
    parts = [(name, None, value) for name, value in (fields or {}).items()]
    parts += [(name, *(file if isinstance(file, tuple) else (name, file))) for name, file in (files or {}).items()]
    for name, file_name, content in parts:
        named = f'; filename="{file_name}"' if file_name else ""
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{named}\r\n\r\n'
        pieces += [head.encode(), content.encode() if isinstance(content, str) else content, b"\r\n"]
    return b"".join([*pieces, f"--{boundary}--\r\n".encode()]), f"multipart/form-data; boundary={boundary}"


def wait_until(condition, seconds=20):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


class Daemon:
    """A context manager. `data` outlives `stop` and `kill`, so `start` can be called again.

    Leaving the context requires a clean exit, which under a sanitizer means no leak and no race.
    """

    def __init__(self, *flags, environment=None, before_start=None):
        self.flags, self.environment, self.before_start = [str(flag) for flag in flags], environment, before_start
        self.folder = tempfile.TemporaryDirectory()
        self.data, self.log_file = Path(self.folder.name) / "data", Path(self.folder.name) / "log"
        self.headers = {}  # sent with every request
        self.tls = None  # an ssl.SSLContext
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, failure, *_):
        try:
            self.kill() if failure else self.stop()
        finally:
            if failure:
                print(*self.log_file.read_text(errors="replace").splitlines()[-10:], sep="\n")
            self.folder.cleanup()

    def start(self):
        command = [BUILD / "sinterd", "--listen", "127.0.0.1:0", "--data", self.data, *self.flags]
        environment = {"TSAN_OPTIONS": f"suppressions={SUPPRESSIONS}", **(self.environment or os.environ)}
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=environment, preexec_fn=self.before_start)
        wait_until(lambda: "\n" in self.log_file.read_text() or self.process.poll() is not None)
        assert self.log_file.read_text().startswith("{"), self.log_file.read_text()
        self.url = self.log()[0]["url"]
        self.port = int(self.url.rsplit(":", 1)[1])

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        try:
            status = self.process.wait(30)
        finally:
            self.kill()
        assert status == 0, re.sub(r"(?m)^\{.*\n", "", self.log_file.read_text(errors="replace"))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def connect(self):
        if isinstance(self.tls, ssl.SSLContext):
            return http.client.HTTPSConnection("localhost", self.port, timeout=120, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=20)

    def send(self, method, path, query=None, body=None, files=None, fields=None, json_body=None, headers=None):
        """Sends a request without waiting for its reply; gives the connection."""
        content_type = {}
        if files or fields:
            body, content_type["Content-Type"] = multipart(files, fields)
        elif json_body is not None:
            body, content_type["Content-Type"] = json.dumps(json_body), "application/json"
        connection = self.connect()
        connection.request(
            method,
            f"{path}?{urlencode(query)}" if query else path,
            body.encode() if isinstance(body, str) else body,
            {**content_type, **self.headers, **(headers or {})},
        )
        connection.asked = method, path
        return connection

    @staticmethod
    def receive(connection):
        try:
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        check_against_openapi(*connection.asked, reply)
        return reply

    def request(self, *arguments, **options):
        return self.receive(self.send(*arguments, **options))

    get = functools.partialmethod(request, "GET")
    post = functools.partialmethod(request, "POST")
    patch = functools.partialmethod(request, "PATCH")
    delete = functools.partialmethod(request, "DELETE")

    def store(self, content, **options):
        return self.post("/tensors", options, content).ok().json()["id"]

    def submit(self, path, query=None, headers=None, **options):
        """Starts a job, and gives its path."""
        reply = self.post(path, query, headers={**AS_JOB, **(headers or {})}, **options)
        assert reply.status == 202, reply.body
        return reply.headers["Location"]

    def await_job(self, job, *states):
        return wait_until(lambda: (seen := self.get(job).ok().json())["state"] in states and seen)

    def metric(self, name):
        """The sum of the samples whose name and labels start so."""
        lines = [line for line in self.get("/metrics").ok().text.splitlines() if line.startswith(name)]
        assert lines, f"no metric {name}"
        return sum(float(line.rsplit(" ", 1)[1]) for line in lines)

    def await_metric(self, name, value):
        wait_until(lambda: self.metric(name) == value)

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]

    def memory(self, field="VmHWM"):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])

    def open_files(self):
        return [str(link.resolve()) for link in Path(f"/proc/{self.process.pid}/fd").iterdir()]

    def spool_files(self):
        return [name for name in self.open_files() if "/spool/" in name]
