"""The daemon's routes as methods. Keyword arguments that are not named here are the routes' parameters."""

from __future__ import annotations

import contextlib
import os
import re
import ssl
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy

from . import arrays, files, formulas, local
from .errors import NoSuchOperand, SinterError, Unreachable, read_diagnostics, warn
from .expression import Expression
from .forms import FileContent, Upload, flatten, parameter_text, take_read_options
from .handles import Handle
from .progress import Progress, choose_progress
from .stored import Product, Tensor
from .transport import Reply, Request, Transport, is_json
from .values import (
    Job,
    Labels,
    Operand,
    Optimized,
    ReadOptions,
    Reference,
    RunResult,
    Scalar,
    read_scalar,
    read_time,
)

DEFAULT_URL = "http://127.0.0.1:8080"
ID_OR_NAME = re.compile(r"[0-9a-f]{64}|[A-Za-z][A-Za-z0-9_.-]{0,127}")
ARRAY_FORMATS = ("numpy", "npz", "npy")


def _is_stored_name(operand: object) -> bool:
    """As on the command line, a file of that name wins."""
    is_name = isinstance(operand, str) and ID_OR_NAME.fullmatch(operand)
    return bool(is_name) and (not os.path.exists(str(operand)) or os.path.isdir(str(operand)))


@contextlib.contextmanager
def _looking_up(*operands: object) -> Iterator[None]:
    try:
        yield
    except SinterError as error:
        if error.status != 404 or not any(map(_is_stored_name, operands)):
            raise
        raise NoSuchOperand({**error.problem, "detail": f"{error.detail}; nor is there such a file"}) from None


def _open_upload(path: str | os.PathLike[str], opened: contextlib.ExitStack) -> Upload:
    file = opened.enter_context(open(path, "rb"))  # noqa: SIM115
    facts = os.fstat(file.fileno())
    return Upload(Path(path).name, [FileContent(file, facts.st_size) if stat.S_ISREG(facts.st_mode) else file.read()])


def _source(text: str | bytes | os.PathLike[str]) -> tuple[bytes, str | None]:
    """A string is the IR itself; a path names its file."""
    if isinstance(text, os.PathLike):
        return Path(text).read_bytes(), os.fspath(text)
    return text.encode() if isinstance(text, str) else text, None


def _tensor_path(tensor: Expression | str) -> str:
    return f"/tensors/{quote(tensor if isinstance(tensor, str) else tensor.id, safe='')}"


class Client:
    """A connection to one daemon. Safe to share between threads.

    `url`, `token` and `version` default to SINTER_URL, SINTER_TOKEN and SINTER_VERSION. With a version, any other
    daemon is refused. `progress` is a callback, or whether to show a line on standard error; by default it shows on a
    terminal and in a notebook. A 503 is tried again up to `retries` times. `verify` is a context, or whether to check
    the daemon's certificate: against SINTER_CA_FILE if that is set, and otherwise the system's authorities.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        progress: Progress | bool | None = None,
        retries: int = 5,
        version: str | None = None,
        headers: Mapping[str, str] | None = None,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        self.url = url or os.environ.get("SINTER_URL") or DEFAULT_URL
        self._progress = progress
        token = (token or os.environ.get("SINTER_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):  # http.client would quote the token in its error
            raise ValueError("the token has a line break in it, or a character that is not ASCII")
        version = version or os.environ.get("SINTER_VERSION")
        if verify is True and os.environ.get("SINTER_CA_FILE"):
            verify = ssl.create_default_context(cafile=os.environ["SINTER_CA_FILE"])
        # Compressing binary numbers costs more time than it saves on a local network.
        # Sinter-Form tells a proxy that every value is in the query, so that it can route by content.
        sent = {"Accept-Encoding": "identity", "Sinter-Form": "files", **(headers or {})}
        sent |= {"Authorization": f"Bearer {token}"} if token else {}
        sent |= {"Sinter-Version": version} if version else {}
        self._transport = Transport(self.url, sent, verify, retries)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    # ---- Computing ----

    def evaluate(self, expression: str, /, *, read: ReadOptions | None = None, **named: Any) -> Any:
        """A scipy sparse array, an `ndarray` or a number. Keywords are its operands, and the route's parameters.

        With `name` it gives the stored `Tensor`, with `explain` the plan, and with `format` that file's bytes.
        """
        parameters = {name: named.pop(name, None) for name in ("format", "name", "replace", "explain", "fuse")}
        if taken := [name for name, value in parameters.items() if not isinstance(value, str | bool | None)]:
            raise TypeError(f"{taken[0]} is a parameter of the route, so no operand can have that name")
        wants_arrays = not (parameters["format"] or parameters["name"] or parameters["explain"])
        parameters |= {"format": "numpy"} if wants_arrays else {}
        operands = {name: numpy.array(one) if isinstance(one, list | tuple) else one for name, one in named.items()}
        texts = {name: formulas.number_text(one) for name, one in operands.items() if formulas.is_number(one)}
        operands = {name: one for name, one in operands.items() if name not in texts}
        parameters |= {**(read or {}), **texts}
        reply = self._post("/evaluate", {"expression": expression.encode(), **operands}, parameters, wants_arrays)
        if reply.arrays is not None:
            return arrays.from_reply(reply.arrays, as_column=False)
        described = reply.json() if is_json(reply.headers) else {}
        if parameters["explain"]:
            return described
        if "value" in described:
            return read_scalar(described)
        return Tensor(self, described) if "id" in described else reply.body

    def evaluate_and_store(self, expression: str, /, **named: Any) -> Tensor:
        """As `evaluate`, leaving the result on the daemon."""
        stored = self.evaluate(expression, format="tensor", **named)
        if not isinstance(stored, Tensor):
            raise ValueError("a number cannot be stored; compute it instead")
        return stored

    def multiply(
        self,
        a: Operand,
        b: Operand | None = None,
        *,
        mask: Operand | None = None,
        then: str | Sequence[str] | None = None,
        read: ReadOptions | None = None,
        **parameters: object,
    ) -> Any:
        """`a` times `b`, or squared: a `csr_array`, an `ndarray` if either is dense, or a number after `reduce`.

        `read` has options for files, as in `{"a": {"index_base": 0}}`. With `name` it gives the stored `Tensor`.
        """
        if parameters.get("name"):
            return self.multiply_and_store(a, b, mask=mask, then=then, read=read, **parameters)
        reply = self._multiply(a, b, "numpy", mask=mask, then=then, read=read, **parameters)
        if reply.arrays is None:
            return read_scalar(reply.json())
        return arrays.from_reply(reply.arrays, as_column="reduce" in parameter_text(then))

    def multiply_and_store(self, a: Operand, b: Operand | None = None, **options: Any) -> Tensor:
        """As `multiply`, leaving the product on the daemon."""
        described = self._multiply(a, b, "tensor", **options).json()
        if "id" not in described:
            raise ValueError("a reduction to a scalar cannot be stored; use multiply")
        return Tensor(self, described)

    def explain(self, a: Operand, b: Operand | None = None, **options: Any) -> dict[str, Any]:
        """The fused plan and the estimates for `multiply`, with nothing computed."""
        return dict(self._multiply(a, b, None, explain=True, **options).json())

    def optimize(
        self,
        ir: str | bytes | os.PathLike[str],
        passes: str | Sequence[str] | None = None,
        *,
        engine: str | None = None,
        flag: str | Sequence[str] = (),
        **parameters: object,
    ) -> Optimized:
        """`ir` is text, bytecode, or a `Path` to either. `flag` is for `engine`, by default SINTER_ENGINE."""
        content, filename = _source(ir)
        flags = [("flag", one) for one in ([flag] if isinstance(flag, str) else flag)]
        is_binary = bool(parameters.get("emit_bytecode")) or any("emit-bytecode" in one for _, one in flags)
        named = {"passes": passes, "filename": filename, "engine": engine or os.environ.get("SINTER_ENGINE") or None}
        query = flatten({**named, **parameters, "format": "text" if is_binary else "json"})
        request = Request("POST", "/optimize", [*query.items(), *flags], {"ir": Upload("ir", [content])})
        reply = self._send(request, is_brief=True)
        used = reply.headers.get("Sinter-Engine")
        if is_binary:
            return Optimized("", [], {}, "", used, reply.body)
        done = reply.json()
        diagnostics = read_diagnostics(done["diagnostics"])
        return Optimized(done["ir"], diagnostics, done.get("statistics", {}), done.get("log", ""), used)

    def run(
        self,
        program: str | os.PathLike[str],
        *arguments: Operand | Scalar,
        read: ReadOptions | None = None,
        format: str | None = None,
        **parameters: object,
    ) -> RunResult:
        """`program` is text, or a `Path` to it. `read` has options for files, as in `{"arg0": {"type": "f64"}}`.

        Tensor results stay on the daemon. With `format`, a lone one comes here instead: for "npz", "npy" and "numpy" as
        an array, and otherwise as the file's bytes. Only "json" has room for what the program printed; with the others
        its start comes as an `InputNote`.
        """
        text, filename = _source(program)
        operands = {"program": text} | {f"arg{index}": argument for index, argument in enumerate(arguments)}
        query = {"filename": filename, **(read or {}), **parameters, "format": format}
        reply = self._post("/run", operands, query, wants_arrays=format in ARRAY_FORMATS)
        described = reply.json() if is_json(reply.headers) else {}
        if "results" not in described:
            lone = reply.body if reply.arrays is None else arrays.from_reply(reply.arrays, as_column=format == "npz")
            return RunResult([lone], described.get("output", ""), [])
        results: list[Any] = [Tensor(self, one) if "id" in one else read_scalar(one) for one in described["results"]]
        return RunResult(results, described["output"], read_diagnostics(described["remarks"]))

    def compile(
        self,
        ir: str | os.PathLike[str] | None = None,
        *,
        expression: str | None = None,
        operands: ReadOptions | None = None,
        emit: str = "object",
        **parameters: object,
    ) -> bytes | str:
        """An object file's bytes, or with `emit` "header" or "llvm-ir" the text.

        `ir` is text, or a `Path` to it. Or give `expression`, and `operands` as in `{"A": {"layout": "csr"}}`.
        """
        text, filename = (None, None) if ir is None else _source(ir)
        sources = {"ir": text, "expression": None if expression is None else expression.encode()}
        body = self._post(
            "/compile", sources, {"filename": filename, **(operands or {}), **parameters, "emit": emit}
        ).body
        return body if emit == "object" else body.decode()

    # ---- Stored tensors ----

    def store(self, tensor: Operand, name: str | None = None, *, replace: bool = False, **read: object) -> Tensor:
        """Uploads it once, for use wherever a matrix goes. Other keyword arguments say how to read it."""
        source = self.resolve(tensor) if isinstance(tensor, str) else tensor
        if isinstance(source, Expression) and read:
            raise TypeError(f"a tensor has been read already, so {', '.join(read)} cannot apply")
        if isinstance(source, Expression) and not isinstance(source, local.LocalTensor):
            stored = source.save(name, replace=replace, client=self) if name else source._store(self)
            if type(source) is Tensor and stored.entries != source.entries:
                warn(f"{name} is a copy without the stored zeros")
            return stored
        parameters = {"name": name, "replace": replace or None, "file": read}
        return Tensor(self, self._post("/tensors", {"file": source}, parameters).json())

    def tensor(self, id: str) -> Tensor:
        """By its name or its id."""
        described = self._transport.describe(_tensor_path(id))
        return Tensor(self, described, is_by_id=described["id"] == id)

    def resolve(self, text: str) -> Tensor | Path:
        """What a string stands for as an operand."""
        with _looking_up(text):
            return self.tensor(text) if _is_stored_name(text) else Path(text)

    def tensors(self, **query: object) -> Iterator[Tensor]:
        """One for each name; takes `search`, `sort` and `descending`. A damaged one is left out with a warning."""
        for described in self._pages("/tensors", "tensors", query):
            if described.get("damaged"):
                warn(f"stored tensor {described['id']} is damaged")
            else:
                yield Tensor(self, described)

    def download(self, tensor: Expression | str, *, as_column: bool = True) -> Any:
        """An `ndarray` or a `csr_array`; or a `coo_array`, for order 3 and up or a vast number of empty rows."""
        request = Request("GET", _tensor_path(tensor), [("format", "numpy")], wants_arrays=True)
        reply = self._transport.send(request, choose_progress(self._progress))
        assert reply.arrays is not None
        return arrays.from_reply(reply.arrays, as_column)

    def labels(self, tensor: Expression | str) -> Labels:
        """Of each axis, or None for a bare one."""
        return tuple(self._transport.describe(f"{_tensor_path(tensor)}/labels")["labels"])

    def entries(self, tensor: Expression | str, offset: int = 0, limit: int = 100) -> list[tuple[Any, ...]]:
        """One page of them: the positions or labels of each, and then its value."""
        page = self._transport.describe(f"{_tensor_path(tensor)}/entries", offset=offset, limit=limit)
        return [(*where, read_scalar({"value": value, "type": page["type"]})) for *where, value in page["data"]]

    def rename(self, tensor: Expression | str, name: str, *, replace: bool = False, **query: object) -> Tensor:
        parameters = flatten({"name": name, "replace": replace or None, **query})
        request = Request("PATCH", self._own_path(tensor, query), list(parameters.items()))
        return Tensor(self, self._transport.send(request).json())

    def delete(self, tensor: Expression | str, *, all: bool = False, **query: object) -> None:
        """Removes one name, or with `all` every name of its content. The content goes with its last name."""
        if isinstance(tensor, str) and (all or Product.pending()):
            id = self._transport.describe(_tensor_path(tensor), **query)["id"]
            Product.store_those_that_need(id)
            tensor = id if all else tensor
        elif not isinstance(tensor, str):
            Product.store_those_that_need(tensor.id)
        parameters = flatten({"all": all or None, **query})
        path = _tensor_path(tensor) if all else self._own_path(tensor, query)
        self._transport.send(Request("DELETE", path, list(parameters.items())))

    # ---- The daemon ----

    def jobs(self, **query: object) -> Iterator[Job]:
        """The newest first; takes `state`."""
        for job in self._pages("/jobs", "jobs", query):
            yield Job(job["id"], job["state"], job["progress"], read_time(job.get("created")), job.get("route"))

    def cancel(self, job: Job | str) -> None:
        """Stops a job that is under way, and removes one that is over."""
        self._transport.send(Request("DELETE", f"/jobs/{quote(job if isinstance(job, str) else job.id, safe='')}"))

    def version(self) -> dict[str, Any]:
        return dict(self._transport.describe("/version"))

    def is_ready(self) -> bool:
        """Whether the daemon is up, and not draining."""
        try:
            self._transport.send(Request("GET", "/readyz", is_retried=False))
        except (SinterError, Unreachable):
            return False
        return True

    # ---- Requests ----

    def _own_path(self, tensor: Expression | str, query: Mapping[str, object]) -> str:
        """Of the one name to change. An old handle must not reach content that has taken its name since."""
        stored = None if isinstance(tensor, str) else tensor._store()
        if stored is None or stored.name is None or stored._is_by_id:
            return _tensor_path(tensor)
        if self._transport.describe(_tensor_path(stored.name), **query)["id"] != stored.id:
            raise SinterError({"status": 409, "detail": f"'{stored.name}' has been replaced by other content"})
        return _tensor_path(stored.name)

    def _pages(self, path: str, member: str, query: Mapping[str, object]) -> Iterator[dict[str, Any]]:
        while True:
            page = self._transport.describe(path, **query)
            yield from page[member]
            if "next" not in page:
                return
            query = {**query, "after": page["next"]}

    def _multiply(
        self,
        a: Operand,
        b: Operand | None,
        result_format: str | None,
        mask: Operand | None = None,
        read: ReadOptions | None = None,
        **parameters: object,
    ) -> Reply:
        if "format" in parameters:
            raise TypeError("the client chooses the format; use multiply_and_store to keep a product on the daemon")
        query = flatten({**(read or {}), **parameters, "format": result_format})
        without_b = dict(query)
        if b is a and take_read_options(without_b, "b") == take_read_options(dict(query), "a"):
            b, query = None, without_b  # the daemon takes `a` again
        return self._post("/multiply", {"a": a, "b": b, "mask": mask}, query, wants_arrays=result_format == "numpy")

    def _post(
        self, path: str, operands: Mapping[str, object], parameters: Mapping[str, object], wants_arrays: bool = False
    ) -> Reply:
        query, uploads = flatten(parameters), {}
        with contextlib.ExitStack() as opened:
            for name, given in operands.items():
                operand = self._to_send(name, given, opened)
                if isinstance(operand, Reference):
                    query[name] = operand.id
                elif formulas.is_number(operand):
                    query[name] = parameter_text(operand)
                elif operand is not None:
                    uploads[name], read = files.encode(name, operand, take_read_options(query, name))
                    query |= read if path == "/tensors" else flatten({name: read})
            with _looking_up(*operands.values()):
                return self._send(Request("POST", path, list(query.items()), uploads, wants_arrays=wants_arrays))

    @staticmethod
    def _to_send(name: str, operand: object, opened: contextlib.ExitStack) -> object:
        if isinstance(operand, Expression):
            operand = Reference(operand.id) if operand._formula.client else operand._handle()
        if isinstance(operand, Handle):
            return local.as_upload(name, operand)
        if _is_stored_name(operand):
            return Reference(str(operand))
        return _open_upload(operand, opened) if isinstance(operand, str | os.PathLike) else operand

    def _send(self, request: Request, is_brief: bool = False) -> Reply:
        reply = self._transport.send(request, None if is_brief else choose_progress(self._progress))
        for note in reply.headers.get_all("Sinter-Note", []):
            warn(note)
        return reply
