"""The daemon's routes as methods. Keyword arguments that are not named here are the routes' parameters."""

from __future__ import annotations

import io
import json
import numbers
import os
import re
import ssl
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import numpy
import scipy.sparse

from .errors import InputNote, SinterError, Unreachable, read_diagnostics
from .progress import Progress, ProgressLine, is_watched
from .transport import Reply, Request, Transport
from .values import Matrix, Operand, Optimized, RunResult, Scalar, Tensor, read_scalar

DEFAULT_URL = "http://127.0.0.1:8080"
NPZ_LAYOUTS = ("csr", "csc", "coo", "bsr", "dia")
MOST_CSR_ROWS = 2**28  # CSR spends memory on every row, even an empty one


def _parameter_text(value: object) -> str:
    if isinstance(value, bool | numpy.bool_):
        return "true" if value else "false"
    if isinstance(value, numpy.generic):
        value = value.item()  # a float32's own digits name another double
    if isinstance(value, complex):
        return f"{value.real}{value.imag:+}i"
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def flatten(parameters: Mapping[str, object]) -> dict[str, str]:
    """`a={"index_base": 0}` stands for `a.index_base=0`."""
    query: dict[str, str] = {}
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            query |= flatten({f"{name}.{option}": setting for option, setting in value.items()})
        elif value is not None:
            query[name] = _parameter_text(value)
    return query


def _stored_id(operand: object) -> str | None:
    """As on the command line, a string that looks like an id is one, unless a file has that name."""
    if isinstance(operand, Tensor):
        return operand.id
    is_id = isinstance(operand, str) and re.fullmatch("[0-9a-f]{64}", operand) and not os.path.exists(operand)
    return str(operand) if is_id else None


def _as_file(name: str, operand: object, opened: ExitStack) -> tuple[str, IO[bytes]]:
    if isinstance(operand, bytes):
        return name, io.BytesIO(operand)
    if isinstance(operand, str | os.PathLike):
        return Path(operand).name, opened.enter_context(open(operand, "rb"))
    if not scipy.sparse.issparse(operand):
        raise TypeError(
            f"{name} must be a scipy sparse array, a path, or a stored Tensor or its id, not {type(operand).__name__}"
        )
    matrix: Any = operand
    content = io.BytesIO()
    scipy.sparse.save_npz(content, matrix if matrix.format in NPZ_LAYOUTS else matrix.tocsr(), compressed=False)
    return f"{name}.npz", content


def _source(text: str | os.PathLike[str]) -> tuple[bytes, str | None]:
    """A string is the IR itself; a path names its file."""
    return (text.encode(), None) if isinstance(text, str) else (Path(text).read_bytes(), os.fspath(text))


def _load_json(reply: Reply) -> Any:
    # "-0" is a float's negative zero, which int would lose.
    return json.load(reply.body, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))


def _load_matrix(reply: Reply) -> Matrix:
    with numpy.load(reply.body) as arrays:
        shape = tuple(arrays["shape"].tolist())
        if len(shape) > 2:  # load_npz learnt these later than coo_array did
            if numpy.lib.NumpyVersion(scipy.__version__) < "1.15.0":
                raise ValueError(f"a tensor of order {len(shape)} needs scipy 1.15; this is {scipy.__version__}")
            return scipy.sparse.coo_array((arrays["data"], tuple(arrays["coords"])), shape=shape)
    reply.body.seek(0)
    loaded = scipy.sparse.load_npz(reply.body)
    stays_coo = loaded.format == "coo" and shape[0] > MOST_CSR_ROWS
    return scipy.sparse.coo_array(loaded) if stays_coo else scipy.sparse.csr_array(loaded)


def _tensor_path(tensor: Tensor | str) -> str:
    return f"/tensors/{quote(tensor.id if isinstance(tensor, Tensor) else tensor, safe='')}"


class Client:
    """A connection to one daemon. Safe to share between threads.

    `url`, `token` and `version` default to SINTER_URL, SINTER_TOKEN and SINTER_VERSION. With a version, any other
    daemon is refused. `progress` is a callback, or whether to show a line on standard error; by default it shows on a
    terminal and in a notebook. A 503 is tried again up to `retries` times. `verify` is as in httpx, and by default
    trusts SINTER_CA_FILE if that is set.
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
        self._progress = is_watched() if progress is None else progress
        token = (token or os.environ.get("SINTER_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):  # httpx would quote the token in its error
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
        self._transport.http.close()

    def multiply(
        self,
        a: Operand,
        b: Operand | None = None,
        *,
        mask: Operand | None = None,
        then: str | Sequence[str] | None = None,
        read: Mapping[str, Mapping[str, object]] | None = None,
        **parameters: object,
    ) -> Any:
        """`a` times `b`, or squared: a scipy `csr_array`, or a number if `then` ends in `reduce`.

        `read` has options for files, as in `{"a": {"index_base": 0}}`.
        """
        reply = self._multiply(a, b, "npz", mask=mask, then=then, read=read, **parameters)
        return read_scalar(_load_json(reply)) if "json" in reply.headers["Content-Type"] else _load_matrix(reply)

    def multiply_and_store(self, a: Operand, b: Operand | None = None, **options: Any) -> Tensor:
        """As `multiply`, leaving the product on the daemon."""
        described = _load_json(self._multiply(a, b, "tensor", **options))
        if "id" not in described:
            raise ValueError("a reduction to a scalar cannot be stored; use multiply")
        return self._tensor(described)

    def explain(self, a: Operand, b: Operand | None = None, **options: Any) -> dict[str, Any]:
        """The fused plan and the estimates for `multiply`, with nothing computed."""
        return dict(_load_json(self._multiply(a, b, None, explain=True, **options)))

    def optimize(
        self, ir: str | os.PathLike[str], passes: str | Sequence[str] | None = None, **parameters: object
    ) -> Optimized:
        """`ir` is text, or a `Path` to it."""
        text, filename = _source(ir)
        query = {"passes": passes, "filename": filename, **parameters, "format": "json"}
        reply = _load_json(self._post("/optimize", {"ir": text}, query, is_brief=True))
        return Optimized(reply["ir"], read_diagnostics(reply["diagnostics"]), reply["statistics"], reply.get("log", ""))

    def run(
        self,
        program: str | os.PathLike[str],
        *arguments: Operand | Scalar,
        read: Mapping[str, Mapping[str, object]] | None = None,
        format: str | None = None,
        **parameters: object,
    ) -> RunResult:
        """`program` is text, or a `Path` to it. `read` has options for files, as in `{"arg0": {"type": "f64"}}`.

        Tensor results stay on the daemon. With `format`, a lone one comes here instead: for "npz" as a scipy array,
        and otherwise as the file's bytes. Only "json" has room for what the program printed; with the others its
        start comes as an `InputNote`.
        """
        text, filename = _source(program)
        operands = {"program": text} | {f"arg{index}": argument for index, argument in enumerate(arguments)}
        reply = self._post("/run", operands, {"filename": filename, **(read or {}), **parameters, "format": format})
        described = _load_json(reply) if "json" in reply.headers["Content-Type"] else {}
        if "results" not in described:
            output = described.get("output", "")
            return RunResult([_load_matrix(reply) if format == "npz" else reply.body.getvalue()], output, [])
        results: list[Any] = [self._tensor(one) if "id" in one else read_scalar(one) for one in described["results"]]
        return RunResult(results, described["output"], read_diagnostics(described["remarks"]))

    def store(self, tensor: Operand, **read: object) -> Tensor:
        """Uploads it once, for use wherever a matrix goes. Keyword arguments say how to read it."""
        stored_id = _stored_id(tensor)
        if not stored_id:
            return self._tensor(_load_json(self._post("/tensors", {"file": tensor}, read)))
        if read:
            raise TypeError(f"a stored tensor has been read already, so {', '.join(read)} cannot apply")
        return tensor if isinstance(tensor, Tensor) else self.tensor(stored_id)

    def tensor(self, id: str) -> Tensor:
        return self._tensor(self._transport.describe(_tensor_path(id)))

    def tensors(self) -> Iterator[Tensor]:
        """Every stored tensor. A damaged one is left out with a warning."""
        page = self._transport.describe("/tensors")
        while True:
            for described in page["tensors"]:
                if described.get("damaged"):
                    warnings.warn(f"stored tensor {described['id']} is damaged", InputNote, stacklevel=2)
                else:
                    yield self._tensor(described)
            if "next" not in page:
                return
            page = self._transport.describe("/tensors", after=page["next"])

    def download(self, tensor: Tensor | str) -> Matrix:
        """A `csr_array`; or a `coo_array`, for order 3 and up or a vast number of empty rows."""
        return _load_matrix(
            self._transport.send(Request("GET", _tensor_path(tensor), {"format": "npz"}), self._watcher())
        )

    def delete(self, tensor: Tensor | str) -> None:
        self._transport.send(Request("DELETE", _tensor_path(tensor)))

    def version(self) -> dict[str, Any]:
        return dict(self._transport.describe("/version"))

    def is_ready(self) -> bool:
        """Whether the daemon is up, and not draining."""
        try:
            self._transport.send(Request("GET", "/readyz", is_retried=False))
        except (SinterError, Unreachable):
            return False
        return True

    def _tensor(self, described: dict[str, Any]) -> Tensor:
        return Tensor(self, described["id"], tuple(described["shape"]), described["entries"], described["type"])

    def _watcher(self) -> Progress | None:
        return ProgressLine() if self._progress is True else self._progress or None

    def _multiply(
        self,
        a: Operand,
        b: Operand | None,
        result_format: str | None,
        mask: Operand | None = None,
        read: Mapping[str, object] | None = None,
        **parameters: object,
    ) -> Reply:
        if "format" in parameters:
            raise TypeError("the client chooses the format; use multiply_and_store to keep a product on the daemon")
        return self._post(
            "/multiply", {"a": a, "b": b, "mask": mask}, {**(read or {}), **parameters, "format": result_format}
        )

    def _post(
        self, path: str, operands: Mapping[str, object], parameters: Mapping[str, object], is_brief: bool = False
    ) -> Reply:
        query, files = flatten(parameters), {}
        with ExitStack() as opened:
            for name, operand in operands.items():
                if stored_id := _stored_id(operand):
                    query[name] = stored_id
                elif isinstance(operand, numbers.Number | numpy.bool_):
                    query[name] = _parameter_text(operand)
                elif operand is not None:
                    files[name] = _as_file(name, operand, opened)
            reply = self._transport.send(Request("POST", path, query, files), None if is_brief else self._watcher())
        for note in reply.headers.get_list("Sinter-Note"):
            warnings.warn(note, InputNote, stacklevel=4 if path == "/multiply" else 3)
        return reply
