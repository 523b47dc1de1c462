"""Expressions: what operators and the package's functions build, and what can be done with one."""

from __future__ import annotations

import html
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import NDArray

from . import arrays, calls, files, formulas, handles, workers
from .errors import SinterError, Unreachable
from .forms import Upload
from .formulas import Binding, Formula
from .values import Labels, Matrix

if TYPE_CHECKING:
    from .client import Client
    from .stored import Tensor

LONGEST_WRITTEN_LIST = 1000  # of indices; a longer one becomes an operand


def _operator(symbol: str, is_reflected: bool = False) -> Callable[[Expression, Any], Expression]:
    def build(self: Expression, other: Any) -> Expression:
        if not is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = (other, self) if is_reflected else (self, other)
        formula = formulas.binary(formula_of(left), symbol, formula_of(right))
        return Equality(formula, self, symbol, other) if symbol in ("==", "!=") else Expression(formula)

    return build


def _reduction(function: str) -> Callable[..., Expression]:
    def build(self: Expression, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Expression:
        return call(function, self, axis=axis, keepdims=keepdims or None)

    return build


class Expression:
    """Computes nothing until it is asked: through a daemon if it has a stored tensor in it, and otherwise in process.

    It keeps a copy of any plain array in it, so a later write to that array changes nothing.
    """

    __array_ufunc__ = None  # makes NumPy's operators defer to ours
    __iter__ = None  # or Python would count through __getitem__ for ever

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._stored: Tensor | None = None

    # ---- Building ----

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __pow__, __rpow__ = _operator("**"), _operator("**", True)
    __matmul__, __rmatmul__ = _operator("@"), _operator("@", True)
    __and__, __rand__, __or__, __ror__ = _operator("&"), _operator("&", True), _operator("|"), _operator("|", True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> Expression:
        return Expression(Formula(("-", self._formula.within(Binding.SIGN)), Binding.SIGN))

    def __invert__(self) -> Expression:
        return Expression(Formula(("~", self._formula.within(Binding.SIGN)), Binding.SIGN))

    def __pos__(self) -> Expression:
        return self

    def __abs__(self) -> Expression:
        return call("abs", self)

    @property
    def T(self) -> Expression:  # noqa: N802
        return Expression(Formula((self._formula.within(Binding.ATOM), ".T")))

    sum, mean, min, max, count = map(_reduction, ("sum", "mean", "min", "max", "count"))

    def __getitem__(self, key: Any) -> Expression:
        keys = key if isinstance(key, tuple) else (key,)
        indices = (self._index(keys, place) for place in range(len(keys)))
        return Expression(Formula((self._formula.within(Binding.ATOM), formulas.listed("[", indices, "]"))))

    def _index(self, keys: tuple[Any, ...], place: int) -> Formula:
        key = keys[place]
        if isinstance(key, slice):
            bounds = ["" if bound is None else formula_of(bound) for bound in (key.start, key.stop, key.step)]
            return Formula((bounds[0], ":", bounds[1], ":" if bounds[2] else "", bounds[2]))
        if key is Ellipsis:
            return Formula(("...",))
        if isinstance(key, Expression | str) or numpy.ndim(key) != 1:
            return formula_of(key)
        positions = numpy.asarray(key)
        if positions.dtype == bool:
            from_end = any(other is Ellipsis for other in keys[:place])
            axis = sum(other is not None for other in (keys[place:] if from_end else keys[:place]))
            if len(positions) != (size := self.shape[-axis if from_end else axis]):
                raise IndexError(f"the mask has {len(positions)} elements, but its axis has {size}")
            positions = numpy.flatnonzero(positions)
        if positions.dtype.kind in "iu" and len(positions) > LONGEST_WRITTEN_LIST:
            return Formula(operand=positions.astype(numpy.int64, casting="same_kind"))
        return formulas.listed("[", map(formulas.literal, positions.tolist()), "]")

    # ---- Computing ----

    def compute(self) -> Any:
        """A scipy sparse array, an `ndarray` or a number."""
        text, operands = self._formula.spell()
        if client := self._formula.client:
            return client.evaluate(text, **operands)
        return workers.run(lambda worker: handles.hand_over(worker, calls.evaluate(worker, text, operands, {})))

    def to_scipy(self) -> Matrix:
        """As a sparse array, whatever it is. A vector is n x 1."""
        return arrays.as_scipy(self.compute())

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """The entries, with labels in place of positions, as a data frame's constructor takes them."""
        held = self._hold()
        return files.as_columns(held.compute(), held.labels)

    def save(self, name: str | None = None, *, replace: bool = False, client: Client | None = None) -> Tensor:
        """Stores the result: on the daemon of its operands, or else on `client` or the one at SINTER_URL."""
        from .client import Client

        text, operands = self._formula.spell()
        daemon = self._formula.client or client or Client()
        return daemon.evaluate_and_store(text, name=name, replace=replace, **operands)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Writes the result to a file, in the format that its suffix names. CSV has the labels."""
        text, operands = self._formula.spell()
        if not (client := self._formula.client):
            return calls.write(self._handle(), path, format)
        content = client.evaluate(text, format=format or Path(path).suffix[1:].lower(), **operands)
        if not isinstance(content, bytes):
            raise ValueError("the result is a number; use compute()")
        Path(path).write_bytes(content)

    def _handle(self) -> handles.Handle:
        text, operands = self._formula.spell()
        if self._formula.client:
            raise TypeError("a stored tensor is on its daemon; use the Client's method, or download it with compute()")
        return workers.run(lambda worker: calls.evaluate(worker, text, operands, {}))

    def _hold(self) -> Expression:
        from .local import LocalTensor

        return self._store() if self._formula.client else LocalTensor(self._handle())

    def _store(self, client: Client | None = None) -> Tensor:
        """Once. From then on the stored tensor stands for it, in other expressions too."""
        if not self._formula.client:
            return self.save(client=client)
        if self._stored is None:
            self._stored = self.save()
            self._formula.parts, self._formula.operand = (), self._stored._formula.operand
        return self._stored

    # ---- Describing ----

    def explain(self) -> dict[str, Any]:
        """The plan and its estimates, with nothing computed."""
        text, operands = self._formula.spell()
        if client := self._formula.client:
            return dict(client.evaluate(text, explain=True, **operands))
        return calls.explain(text, operands, {})

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.explain()["shape"])

    @property
    def type(self) -> str:
        return str(self.explain()["type"])

    @property
    def entries(self) -> int:
        """Computes a sparse result to count it, but never holds it."""
        plan = self.explain()
        return int(math.prod(plan["shape"]) if plan.get("dense") else call("count", self).compute())

    @property
    def labels(self) -> Labels:
        """Of each axis, or None for a bare one. Computes the result, and on a daemon stores it."""
        return self._hold().labels

    @property
    def id(self) -> str:
        """Stores the result."""
        if not self._formula.client:
            raise AttributeError("what is computed in process has no id; save() stores it on a daemon")
        return self._store().id

    def __bool__(self) -> bool:
        raise TypeError("an expression has no truth value until it is computed; use compute()")

    def __str__(self) -> str:
        return self._formula.spell()[0]

    def __repr__(self) -> str:
        return f"Expression({self._formula.spell()[0]!r})"

    def _repr_html_(self) -> str | None:
        """What a notebook shows."""
        if not self._formula.parts:
            return None
        try:
            plan = self.explain()
            sizes = " x ".join(map(str, plan["shape"])) or "a number"
            body = f"{sizes} of {plan['type']}, about {plan['estimated_entries']:,} entries\n\n{plan['after']}"
        except (SinterError, Unreachable) as error:
            body = str(error)
        return f"<pre><b>{html.escape(self._formula.spell()[0])}</b>\n{html.escape(body)}</pre>"


class Equality(Expression):
    """`==` or `!=`, element by element. Its truth value is whether two tensors are the same one, as lists need."""

    def __init__(self, formula: Formula, left: Expression, symbol: str, right: object) -> None:
        super().__init__(formula)
        self._sides, self._is_negated = (left, right), symbol == "!="

    def __bool__(self) -> bool:
        left, right = self._sides
        if left is right:
            return not self._is_negated
        if not (isinstance(right, Expression) and bool(left) and bool(right)):  # which only tensors allow
            return super().__bool__()
        return bool(left._formula.client and right._formula.client and left.id == right.id) != self._is_negated


def is_operand(value: object) -> bool:
    is_plain = formulas.is_number(value) or arrays.is_array(value)
    return is_plain or isinstance(value, Expression | os.PathLike | list) or hasattr(type(value), "columns")


def formula_of(value: Any) -> Formula:
    """What is not a literal is copied, since it is read only later."""
    if isinstance(value, Expression):
        return value._formula
    if value is None or isinstance(value, str) or formulas.is_number(value):
        return formulas.literal(value)
    if isinstance(value, tuple):
        return formulas.listed("(", map(formula_of, value), ",)" if len(value) == 1 else ")")
    if isinstance(value, list):
        return Formula(operand=numpy.array(value))
    if isinstance(value, os.PathLike):
        return Formula(operand=Upload(Path(value).name, [Path(value).read_bytes()]))
    return Formula(operand=value.copy() if arrays.is_array(value) else files.encode("operand", value, {})[0])


def call(function: str, *positional: object, **keywords: object) -> Expression:
    """A keyword that is None is left to its default."""
    named = (Formula((f"{name}=", formula_of(value))) for name, value in keywords.items() if value is not None)
    return Expression(formulas.listed(f"{function}(", [*map(formula_of, positional), *named], ")"))
