"""The dialect's meaning as plain loops. A matrix is a dictionary from (row, column) to a numpy scalar."""

import numpy as np

TYPES = {"f64": np.float64, "f32": np.float32, "i64": np.int64, "i32": np.int32, "i8": np.int8}


def is_float(value):
    return isinstance(value, np.floating)


def divide(a, b):
    return a / b if is_float(a) else type(a)(abs(int(a)) // abs(int(b)) * (1 if (a < 0) == (b < 0) else -1))


COMPARISONS = {
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a < b or a > b,
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
}
BINARY = {
    "plus": lambda a, b: a + b,
    "minus": lambda a, b: a - b,
    "times": lambda a, b: a * b,
    "div": divide,
    "rdiv": lambda a, b: divide(b, a),
    "min": lambda a, b: a if a < b else b,
    "max": lambda a, b: a if a > b else b,
    "first": lambda a, b: a,
    "second": lambda a, b: b,
    "any": lambda a, b: b,
    "pair": lambda a, b: type(a)(1),
    "land": lambda a, b: type(a)(bool(a) and bool(b)),
    "lor": lambda a, b: type(a)(bool(a) or bool(b)),
    "hypot": lambda a, b: np.sqrt(a * a + b * b),
}
UNARY = {"abs": abs, "ainv": lambda x: -x, "identity": lambda x: x, "sqrt": np.sqrt}


def identity(monoid, kind, of_nothing=False):
    """Of nothing, min and max of floats give the finite value that their expansion holds."""
    if monoid not in ("min", "max"):
        return kind(monoid in ("times", "land"))
    limits = np.finfo(kind) if is_float(kind(0)) else np.iinfo(kind)
    if is_float(kind(0)) and not of_nothing:
        return kind(np.inf if monoid == "min" else -np.inf)
    return kind(limits.max if monoid == "min" else limits.min)


def fold(monoid, values, kind):
    total = identity(monoid, kind, of_nothing=not values)
    for value in values:
        total = BINARY[monoid](total, value)
    return total


def product_term(operator, a, b, row, column, inner):
    positions = {"row": row, "column": column, "overlapi": inner}
    if operator in positions:
        return type(a)(positions[operator])
    return type(a)({**BINARY, **COMPARISONS}[operator](a, b))


def multiply(left, right, extents, add, operator):
    result = {}
    rows, inners, columns = extents
    for i in range(rows):
        for j in range(columns):
            shared = [k for k in range(inners) if (i, k) in left and (k, j) in right]
            terms = [product_term(operator, left[i, k], right[k, j], i, j, k) for k in shared]
            if terms:
                result[i, j] = fold(add, terms, type(terms[0]))
    return result


def transpose(matrix):
    return {(j, i): value for (i, j), value in matrix.items()}


def masked(matrix, mask, complement):
    return {at: value for at, value in matrix.items() if (at in mask) != complement}


def rows_of(matrix):
    """From each row that has entries to its (column, value) pairs, both ascending."""
    rows = {}
    for i, j in sorted(matrix):
        rows.setdefault(i, []).append((j, matrix[i, j]))
    return rows


def top(matrix, count):
    def rank(entry):
        column, value = entry
        return (True, 0, column) if value != value else (False, -value.item(), column)

    return {(i, j): value for i, row in rows_of(matrix).items() for j, value in sorted(row, key=rank)[:count]}


def aggregate(name, entries):
    values = [value for _, value in entries]
    if name == "count":
        return np.int64(len(values))
    if name in ("first", "last"):
        return values[0 if name == "first" else -1]
    if name in ("argmin", "argmax"):
        best = entries[0]
        for entry in entries:
            if entry[1] < best[1] if name == "argmin" else entry[1] > best[1]:
                best = entry
        return np.int64(best[0])
    return fold(name, values, type(values[0]))


def reduce_rows(matrix, name):
    return {i: aggregate(name, row) for i, row in rows_of(matrix).items()}


def reduce_all(matrix, name, kind):
    return np.int64(len(matrix)) if name == "count" else fold(name, list(reduce_rows(matrix, name).values()), kind)
