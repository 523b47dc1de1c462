"""What operators and functions build, and its text in the expression language."""

from __future__ import annotations

import itertools
import json
import numbers
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy

from .values import Reference

if TYPE_CHECKING:
    from .client import Client


class Binding(IntEnum):
    """How tightly a formula holds together, as in Python."""

    COMPARISON = 1
    EITHER = 2
    BOTH = 3
    SUM = 4
    PRODUCT = 5
    SIGN = 6
    POWER = 7
    ATOM = 8


BINDINGS = {
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], Binding.COMPARISON),
    "|": Binding.EITHER,
    "&": Binding.BOTH,
    **dict.fromkeys(["+", "-"], Binding.SUM),
    **dict.fromkeys(["*", "/", "//", "%", "@"], Binding.PRODUCT),
    "**": Binding.POWER,
}


@dataclass(eq=False)
class Formula:
    """Text with other formulas in it, or else an operand. One whose result is stored becomes that operand."""

    parts: tuple[str | Formula, ...] = ()
    binding: Binding = Binding.ATOM
    operand: object = None
    client: Client | None = None  # of the stored tensors in it

    def __post_init__(self) -> None:
        for client in filter(None, (inner.client for inner in self.inner())):
            self.client = self.client or client

    def inner(self) -> Iterator[Formula]:
        return (part for part in self.parts if isinstance(part, Formula))

    def within(self, binding: int) -> Formula:
        """In brackets, unless it holds together at least that tightly."""
        return self if self.binding >= binding else Formula(("(", self, ")"))

    def walk(self) -> list[Formula]:
        """Each formula in it once, after those that it uses. A loop can nest them deeper than Python recurses."""
        seen, ordered, stack = {self}, [], [(self, self.inner())]
        while stack:
            inner = next((one for one in stack[-1][1] if one not in seen), None)
            if inner:
                seen.add(inner)
                stack.append((inner, inner.inner()))
            else:
                ordered.append(stack.pop()[0])
        return ordered

    def spell(self) -> tuple[str, dict[str, Any]]:
        """The text, and the operands by their names in it. A part that is used twice is written once, with a name."""
        ordered = self.walk()
        uses = Counter(inner for formula in ordered for inner in formula.inner())
        names = itertools.chain(string.ascii_uppercase.replace("T", ""), (f"A{count}" for count in itertools.count(1)))
        texts: dict[Formula, str] = {}
        statements: list[str] = []
        named: dict[object, tuple[str, object]] = {}
        for formula in ordered:
            text = "".join(part if isinstance(part, str) else _use(texts, uses, part) for part in formula.parts)
            if (operand := formula.operand) is not None:
                key = operand if isinstance(operand, Reference) else id(operand)
                text = (named.get(key) or named.setdefault(key, (next(names), operand)))[0]
            elif formula.parts[0] == "(" and text[1:-1].isidentifier():  # it has a name by now
                text = text[1:-1]
            elif uses[formula] > 1 and any(formula.inner()):
                statements.append(f"part{len(statements) + 1} = {text}")
                text = f"part{len(statements)}"
            texts[formula] = text
        return "; ".join([*statements, texts[self]]), dict(named.values())


def _use(texts: dict[Formula, str], uses: Counter[Formula], formula: Formula) -> str:
    """Lets go of a text after its only use, or a long chain would hold every one of its beginnings."""
    return texts.pop(formula) if uses[formula] == 1 else texts[formula]


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Complex | numpy.bool_) or (isinstance(value, numpy.ndarray) and value.ndim == 0)


def number_text(value: Any) -> str:
    value = value.item() if isinstance(value, numpy.generic | numpy.ndarray) else value
    if isinstance(value, bool | numbers.Integral):
        return str(value if isinstance(value, bool) else int(value))
    return repr(float(value)) if isinstance(value, numbers.Real) else f"{value.real}{value.imag:+}j"


def literal(value: object) -> Formula:
    """A number, a string or None."""
    if not is_number(value):
        return Formula((json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value),))
    text = number_text(value)
    return Formula((text,), Binding.SUM if text.endswith("j") else Binding.SIGN if text[0] == "-" else Binding.ATOM)


def binary(left: Formula, symbol: str, right: Formula) -> Formula:
    binding = BINDINGS[symbol]
    groups_left = binding not in (Binding.COMPARISON, Binding.POWER)
    return Formula((left.within(binding + (not groups_left)), f" {symbol} ", right.within(binding + 1)), binding)


def listed(opening: str, items: Iterable[Formula], closing: str) -> Formula:
    parts = [part for item in items for part in (", ", item)]
    return Formula((opening, *parts[1:], closing))
