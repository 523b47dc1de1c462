"""Integers are exact or refused, against Python's; and min, max, ne and isinf treat a NaN as numpy does."""

import functools
import json
import math
import operator
import random

import numpy as np
import pytest
import scipy.sparse as sp
from core.execute.programs import ENCODINGS, FUSING, first_error, output_of
from harness import NO_STORE
from samples import npz, read


def divide(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


BINARY = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "div": divide,
    "min": min,
    "max": max,
    "first": lambda left, _: left,
    "pair": lambda *_: 1,
    "lt": lambda left, right: int(left < right),
}
UNARY = {"abs": abs, "ainv": operator.neg}
MONOIDS = ["plus", "plus", "plus", "times", "min", "max"]


def market(field, shape, entries):
    lines = [f"%%MatrixMarket matrix coordinate {field} general", f"{shape[0]} {shape[1]} {len(entries)}"]
    return "\n".join([*lines, *(f"{row + 1} {column + 1} {value}" for (row, column), value in entries.items()), ""])


def row_of(field, *values):
    return market(field, (1, len(values)), {(0, column): value for column, value in enumerate(values)})


def entries_of(reply, number=int):
    if reply.headers.get_content_type() == "application/json":
        return number(json.loads(reply.body)["value"])
    lines = [line.split() for line in reply.text.splitlines() if not line.startswith("%")][1:]
    return {(int(row) - 1, int(column) - 1): number(value) for row, column, value in lines}


def fold_groups(function, pairs):
    groups = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return {key: functools.reduce(function, values) for key, values in groups.items()}


class Case:
    """A random request, with its result in Python's integers."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.bits = self.random.choice([8, 32, 64, 64])
        self.fits, self.has_huge_term = True, False
        rows, inner, columns = (self.random.choice([1, 2, 5, 9, 24, 40]) for _ in range(3))
        add, multiply = self.random.choice(MONOIDS), self.random.choice(["times"] * 6 + list(BINARY))
        self.magnitude = self.random.choice([1, self.bits // 2 - 3, self.bits // 2 - 1, self.bits - 3, self.bits - 1])
        a, b = self.matrix(rows, inner), self.matrix(inner, columns)
        self.files = {"a": market("integer", (rows, inner), a), "b": market("integer", (inner, columns), b)}
        self.query = {"semiring": f"{add}_{multiply}", "type": f"i{self.bits}", "format": "mtx"}
        terms = [
            ((row, column), BINARY[multiply](left, b[middle, column]))
            for (row, middle), left in a.items()
            for column in range(columns)
            if (middle, column) in b
        ]
        if self.random.random() < 0.4:
            mask, complement = self.matrix(rows, columns), self.random.random() < 0.5
            self.files["mask"] = market("integer", (rows, columns), mask)
            self.query["mask_complement"] = str(complement).lower()
            terms = [term for term in terms if (term[0] in mask) != complement]
        self.has_huge_term = any(abs(value) >= 2**96 for _, value in terms)
        self.expected = self.checked(fold_groups(BINARY[add], terms))
        steps = [self.step() for _ in range(self.random.randrange(3))]
        if self.random.random() < 0.5:
            steps.append(self.reduction())
        self.query["then"] = ",".join(steps)

    def number(self, magnitude):
        limit = 2 ** self.random.choice([1, magnitude, magnitude])
        return self.random.choice([-limit, limit - 1, self.random.randrange(-limit, limit)]) or 1

    def matrix(self, rows, columns):
        density, band = self.random.choice([0.1, 0.5, 1]), self.random.choice([0, 2, 99, 99])
        return {
            (row, column): self.number(self.magnitude)
            for row in range(rows)
            for column in range(columns)
            if abs(row - column) <= band and self.random.random() < density
        }

    def checked(self, entries):
        self.fits &= all(-(2 ** (self.bits - 1)) <= value < 2 ** (self.bits - 1) for value in entries.values())
        return entries

    def step(self):
        name = self.random.choice([*UNARY, "plus", "minus", "times", "div", "min", "select"])
        constant = self.number(self.random.choice([2, self.bits - 1]))
        if name == "select":
            self.expected = {key: value for key, value in self.expected.items() if value < constant}
            return f"select:lt:{constant}"
        function = UNARY.get(name) or (lambda value: BINARY[name](value, constant))
        self.expected = self.checked({key: function(value) for key, value in self.expected.items()})
        return f"apply:{name}" if name in UNARY else f"apply:{name}:{constant}"

    def reduction(self):
        name, axis = self.random.choice(MONOIDS), self.random.choice([None, 0, 1] if self.expected else [0, 1])
        pairs = [((0 if axis is None else key[axis], 0), value) for key, value in self.expected.items()]
        self.expected = self.checked(fold_groups(BINARY[name], pairs))
        if axis is None:
            self.expected = self.expected[0, 0]
        return f"{'reduce' if axis is None else ['reduce_rows', 'reduce_columns'][axis]}:{name}"


def test_random_integer_requests_are_exact_if_they_fit_and_otherwise_refused(daemon):
    refusals = 0
    for seed in range(600):
        case = Case(seed)
        reply = daemon.post("/multiply", case.query, files=case.files, headers=NO_STORE)
        if case.fits and not case.has_huge_term:
            assert entries_of(reply.ok()) == case.expected, (seed, case.query)
        else:
            assert reply.status == 422 and "type=f64" in reply.json()["detail"], (seed, case.query)
            refusals += 1
    assert 100 < refusals < 450


def times_transpose(daemon, row, **query):
    return daemon.post("/multiply", {"transpose_b": "true", **query}, row)


def test_only_the_total_has_to_fit(daemon):
    files = {"a": row_of("integer", *[2**62] * 4, 5), "b": row_of("integer", 4, 4, -4, -4, 1)}
    assert entries_of(daemon.post("/multiply", {"transpose_b": "true"}, files=files).ok()) == {(0, 0): 5}
    files = {"a": row_of("integer", 1), "b": row_of("integer", *[2**62] * 3, -(2**62), -(2**62))}
    assert entries_of(daemon.post("/multiply", {"then": "reduce:plus"}, files=files).ok()) == 2**62
    files["b"] = row_of("integer", *[2**62] * 3, 0)
    assert entries_of(daemon.post("/multiply", {"then": "reduce:times"}, files=files).ok()) == 0


def test_counts_positions_and_conversions_do_not_wrap(daemon):
    ones = row_of("integer", *[1] * 200)
    times_transpose(daemon, ones, semiring="plus_pair", type="i8").problem(422, "type=f64")
    times_transpose(daemon, ones, semiring="max_overlapi", type="i8").problem(422, "type=f64")
    assert entries_of(times_transpose(daemon, ones, semiring="min_overlapi", type="i8").ok()) == {(0, 0): 0}
    times_transpose(daemon, row_of("integer", 200), type="i8").problem(422, "type=f64")
    times_transpose(daemon, row_of("integer", 0), then="apply:minv").problem(422, "division by zero")
    times_transpose(daemon, row_of("real", 2), then=f"apply:gt:0,apply:times:{2**62},apply:times:2").problem(422)


def test_wrapping_can_be_asked_for(daemon):
    reply = times_transpose(daemon, row_of("integer", 4 * 10**9), overflow="wrap")
    assert entries_of(reply.ok()) == {(0, 0): 16 * 10**18 - 2**64}


@pytest.mark.parametrize("form", ["mtx", "tns", "npz"])
def test_a_streamed_reply_is_refused_before_it_begins(start, form):
    size = 1500
    column = {(row, 0): 1 for row in range(size)} | {(size - 2, 0): 4 * 10**9}
    reply = times_transpose(start("--memory", "20M"), market("integer", (size, 1), column), format=form)
    reply.problem(422, "type=f64")


PROGRAMS = {
    "union": ('%r = graphblas.union %v, %v {union_operator = "plus"} : (!v, !v) to !v', "!v", "[-56, 2]"),
    "update": (
        'graphblas.update %v -> %v {accumulate_operator = "times"} : !v -> !v\n%r = graphblas.dup %v : !v',
        "!v",
        "[16, 1]",
    ),
    "dot": ('%r = graphblas.matrix_multiply %v, %v {semiring = "plus_times"} : (!v, !v) to i8', "i8", "17"),
    "cast": ("%r = graphblas.cast %wide : !wide to !v", "!v", "[44, 1]"),
    "convert": ("%r = sparse_tensor.convert %wide : !wide to !v", "!v", "[44, 1]"),
    "region": (
        """%r = graphblas.apply_generic %v : !v to !v {
           ^bb0(%x: i8):
             %square = arith.muli %x, %x : i8
             graphblas.yield transform_out %square : i8
           }""",
        "!v",
        "[16, 1]",
    ),
    "scalar": (
        '%s = graphblas.reduce_to_scalar %v {aggregator = "max"} : !v to i8\n%r = arith.addi %s, %s : i8',
        "i8",
        "-56",
    ),
    "constants": (
        "%c = arith.constant 100 : i8\n%r = arith.addi %c, %c : i8\ngraphblas.print %v {strings = []} : !v",
        "i8",
        "-56",
    ),
}


@pytest.mark.parametrize("passes", [[], FUSING], ids=["plain", "fused"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_any_module_can_ask_for_exact_integers(name, passes):
    body, result, wrapped = PROGRAMS[name]

    def program(attributes, large):
        return f"""{ENCODINGS}
        !v = tensor<2xi8, #CV>
        !wide = tensor<2xi64, #CV>
        module {attributes} {{
          func.func @main() -> {result} {{
            %dense = arith.constant dense<[{large}, 1]> : tensor<2xi8>
            %v = sparse_tensor.convert %dense : tensor<2xi8> to !v
            %dense_wide = arith.constant dense<[{3 * large}, 1]> : tensor<2xi64>
            %wide = sparse_tensor.convert %dense_wide : tensor<2xi64> to !wide
            {body.replace("100", str(large))}
            return %r : {result}
          }}
        }}"""

    exact, flags = "attributes {graphblas.exact_integers}", [*passes, "--run=main"]
    assert output_of(program("", 100), *flags).splitlines()[-1] == wrapped
    assert first_error(program(exact, 100), *flags).endswith("integer overflow: a value does not fit in its type")
    assert output_of(program(exact, 11), *flags) == output_of(program("", 11), *flags)


@pytest.mark.parametrize("kind", ["f32", "f64"])
@pytest.mark.parametrize(("name", "function"), [("min", np.fmin), ("max", np.fmax)])
def test_min_and_max_pass_over_a_nan(daemon, name, function, kind):
    generator = np.random.default_rng(1)
    for size, share in [(3, 0.5), (9, 0), (12, 0.8), (40, 0.3)]:
        a = np.where(generator.random((size, size)) < share, np.nan, generator.integers(-9, 9, (size, size)))
        text = market("real", a.shape, dict(np.ndenumerate(a)))
        product = function.reduce(a[:, :, None] + a[None, :, :], axis=1)
        for query, expected in [
            ({}, product),
            ({"semiring": f"plus_{name}"}, function(a[:, :, None], a[None, :, :]).sum(axis=1)),
            ({"then": f"apply:{name}:2"}, function(product, 2)),
            ({"then": f"reduce_rows:{name}"}, function.reduce(product, axis=1)),
            ({"then": f"reduce_columns:{name}"}, function.reduce(product, axis=0)),
            ({"then": f"reduce:{name}"}, function.reduce(product, axis=None)),
        ]:
            found = entries_of(
                daemon.post("/multiply", {"semiring": f"{name}_plus", "type": kind, **query}, text).ok(), float
            )
            np.testing.assert_equal(
                list(found.values()) if isinstance(found, dict) else [found], list(np.ravel(expected))
            )


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("select:ne:1,reduce:count", 3),
        ("apply:ne:1,reduce:plus", 3),
        ("select:isinf,reduce:count", 1),
        ("apply:isinf,reduce:plus", 1),
        ("top:3,reduce:plus", math.inf),
        ("select:lt:0,reduce:min", math.inf),
        ("select:lt:0,reduce:max", -math.inf),
        ("reduce_rows:argmin", {(0, 0): 2}),
        ("reduce_rows:argmax", {(0, 0): 3}),
    ],
)
def test_steps_on_a_nan(daemon, steps, expected):
    files = {"a": row_of("real", 1), "b": row_of("real", "nan", 3, 1, "inf")}
    assert entries_of(daemon.post("/multiply", {"then": steps}, files=files).ok(), float) == expected


def test_min_passes_over_a_nan_that_infinities_make(daemon):
    files = {"a": row_of("real", 1, "inf"), "b": row_of("real", 2, "-inf")}
    reply = daemon.post("/multiply", {"semiring": "min_plus", "transpose_b": "true"}, files=files)
    assert entries_of(reply.ok(), float) == {(0, 0): 3}


def test_a_complex_nan_differs_from_everything(daemon):
    reply = daemon.post("/multiply", {"then": "select:ne:0,reduce:count"}, row_of("complex", "nan nan"))
    assert entries_of(reply.ok()) == 1


@pytest.mark.parametrize("scale", [2.0**-600, 1, 2.0**600])
def test_hypot_neither_overflows_nor_underflows(daemon, scale):
    files = {"a": row_of("real", 3 * scale), "b": row_of("real", 4 * scale)}
    assert entries_of(daemon.post("/multiply", {"semiring": "plus_hypot"}, files=files).ok(), float) == {
        (0, 0): 5 * scale
    }


def large_matrices():
    generator = np.random.default_rng(2)
    yield sp.diags([1] * 17, range(-8, 9), shape=(4000, 4000), dtype=float)
    yield sp.kron(sp.identity(40), np.ones((24, 24)))
    yield sp.csr_matrix(np.ones((100, 100)))
    yield sp.identity(3000)
    rows, columns = (generator.random((2, 20000)) ** 3 * 5000).astype(int)
    yield sp.coo_matrix((np.ones(20000), (rows, columns)), shape=(5000, 5000))


@pytest.mark.parametrize("threads", [1, 3])
def test_every_method_can_work_in_128_bits(start, threads):
    """One large value, which never meets itself, defeats the bound."""
    daemon, generator = start("--threads", threads), np.random.default_rng(3)
    for pattern in large_matrices():
        a = sp.csr_matrix(pattern, dtype=np.int64)
        a.data = generator.integers(1, 9, a.nnz)
        b = a.copy()
        a.data[0] = b.data[-1] = 2**33
        files = {"a": npz(a), "b": npz(b)}
        assert (read(daemon.post("/multiply", files=files).ok().body) != a @ b).nnz == 0
        files["mask"] = files["a"]
        assert (
            entries_of(daemon.post("/multiply", {"then": "reduce:plus"}, files=files).ok())
            == (a @ b).multiply(a != 0).sum()
        )
