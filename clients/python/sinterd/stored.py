"""Tensors that a daemon keeps, and their products."""

from __future__ import annotations

import contextlib
import weakref
from datetime import datetime
from typing import TYPE_CHECKING, Any

from . import formulas
from .errors import SinterError
from .expression import Expression, formula_of
from .formulas import Formula
from .values import Labels, Reference, read_time

if TYPE_CHECKING:
    from .client import Client

MOST_PENDING_PARTS = 120  # keeps a chain of products within the language's limits on depth and on operands


class Tensor(Expression):
    """A tensor that the daemon keeps, under `name`. Two are equal if their content is."""

    def __init__(self, client: Client, described: dict[str, Any], is_by_id: bool = False) -> None:
        super().__init__(Formula(operand=Reference(described["id"]), client=client))
        self.client, self._described = client, described
        self._is_by_id = is_by_id  # so its name is only one of those that the content may have

    def _description(self) -> dict[str, Any]:
        return self._store()._described

    def _store(self, client: Client | None = None) -> Tensor:
        return self

    @property
    def id(self) -> str:
        return str(self._description()["id"])

    @property
    def name(self) -> str | None:
        """None, as are `created` and `origin`, for another owner's content."""
        return self._description().get("name")

    @property
    def created(self) -> datetime | None:
        return read_time(self._description().get("created"))

    @property
    def origin(self) -> dict[str, Any] | None:
        return self._description().get("origin")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._described["shape"]) if self._described else super().shape

    @property
    def entries(self) -> int:
        return int(self._described["entries"]) if self._described else super().entries

    @property
    def type(self) -> str:
        return str(self._described["type"]) if self._described else super().type

    @property
    def labels(self) -> Labels:
        return self.client.labels(self)

    def compute(self) -> Any:
        return self.client.download(self, as_column=False)

    def rename(self, name: str, *, replace: bool = False) -> Tensor:
        self._description().update(self.client.rename(self, name, replace=replace)._described)
        return self

    def delete(self) -> None:
        """Removes its name, and with the last name the content."""
        self.client.delete(self)

    def __matmul__(self, other: Any) -> Any:
        return self._product(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return self._product(other, self)

    def _product(self, *sides: Any) -> Product:
        """Here a string is a path or a stored tensor, as it is for the Client's methods."""
        left, right = (self.client.resolve(side) if isinstance(side, str) else side for side in sides)
        formula = formulas.binary(formula_of(left), "@", formula_of(right))
        if len(formula.walk()) > MOST_PENDING_PARTS:
            for side in (left, right):
                if isinstance(side, Product):
                    side._store()
        return Product(self.client, formula)

    def __bool__(self) -> bool:
        return True

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Tensor({self.name or self.id!r}, shape={self.shape}, entries={self.entries}, type={self.type!r})"

    __str__ = __repr__


class Product(Tensor):
    """`stored @ other`: an expression that also serves as a `Tensor`, by being stored when its id or name is needed."""

    _pending: weakref.WeakValueDictionary[int, Product] = weakref.WeakValueDictionary()  # not computed or stored yet

    def __init__(self, client: Client, formula: Formula) -> None:
        Expression.__init__(self, formula)
        self.client, self._described = client, {}  # until it is stored
        self._pending[id(self)] = self

    @classmethod
    def store_those_that_need(cls, doomed_id: str) -> None:
        """So that a program may delete an operand once it has written the product."""
        for product in cls.pending():
            if any(
                isinstance(part.operand, Reference) and part.operand.id == doomed_id for part in product._formula.walk()
            ):
                with contextlib.suppress(SinterError):  # it fails again for whoever asks for it
                    product._store()

    @classmethod
    def pending(cls) -> list[Product]:
        return [product for reference in cls._pending.valuerefs() if (product := reference()) is not None]

    def _store(self, client: Client | None = None) -> Tensor:
        stored = Expression._store(self)
        self._described = stored._described
        return stored

    def save(self, name: str | None = None, *, replace: bool = False, client: Client | None = None) -> Tensor:
        self._pending.pop(id(self), None)
        return super().save(name, replace=replace)

    def compute(self) -> Any:
        self._pending.pop(id(self), None)
        return Expression.compute(self) if self._stored is None else self._stored.compute()

    def delete(self) -> None:
        self._pending.pop(id(self), None)
        if self._stored is not None:
            self._stored.delete()

    __repr__, __str__ = Expression.__repr__, Expression.__str__
