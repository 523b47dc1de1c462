"""The language on dense numpy arrays, and random expressions in it."""

import numpy as np

TESTS = {
    "gt": np.greater,
    "ge": np.greater_equal,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
SAME_IN_NUMPY = "abs sign floor ceil sqrt exp expm1 log log1p sin cos tanh minimum maximum where sum mean min max"


def top(a, count):
    kept = np.zeros_like(a)
    for row in np.ndindex(a.shape[:-1]):
        best = sorted(np.flatnonzero(a[row]), key=lambda column: -a[row][column])[:count]
        kept[row][best] = a[row][best]
    return kept


def matmul(a, b, semiring):
    add, multiply = semiring.split("_")
    result = np.zeros((len(a), b.shape[1]))
    for row, column in np.ndindex(result.shape):
        pairs = [(x, y) for x, y in zip(a[row], b[:, column], strict=True) if x and y]
        terms = [{"times": x * y, "plus": x + y, "pair": 1, "first": x}[multiply] for x, y in pairs]
        result[row, column] = {"plus": sum, "min": min, "max": max}[add](terms) if terms else 0
    return result


def normalize(a, norm="l2", axis=1):
    lengths = np.linalg.norm(a, {"l1": 1, "l2": 2, "max": np.inf}[norm], axis=axis, keepdims=True)
    return a / np.where(lengths, lengths, 1)


def keep(a, **bounds):
    return a * np.all([TESTS[name](a, bound) for name, bound in bounds.items()], axis=0)


MEANING = (
    {name: getattr(np, name) for name in [*SAME_IN_NUMPY.split(), "tril", "triu", "diag", "diagonal", "einsum"]}
    | {
        "count": np.count_nonzero,
        "apply": lambda a, name: np.where(a != 0, getattr(np, name)(np.where(a != 0, a, 1)), 0),
        "offdiag": lambda a: a * (1 - np.eye(*a.shape, dtype=int)),
        "within": lambda a, mask: np.where(mask != 0, a, 0),
        "without": lambda a, mask: np.where(mask != 0, 0, a),
        "pattern": lambda a: (a != 0) * 1,
        "dense": np.asarray,
        "sparse": np.asarray,
        "inf": np.inf,
        "nan": np.nan,
    }
    | {function.__name__: function for function in (top, matmul, normalize, keep)}
)

SIZES = {"i": 7, "j": 5, "k": 4}
# A name says its axes. A capital S is sparse, D is dense, and N is sparse with integers.
NAMES = [kind + axes for axes in ("i", "j", "k", "ii", "ij", "jk", "ik", "jj", "kk", "ijk") for kind in "SDN"]


class Writer:
    """Writes an expression with the given axes. Values stay whole numbers or halves, so no tie hangs on rounding."""

    def __init__(self, random):
        self.random, self.written = random, {}

    def __call__(self, axes, depth):
        earlier = self.written.setdefault(axes, [])
        if earlier and self.random.random() < 0.2:
            return self.random.choice(earlier)
        if depth <= 0:
            return self.leaf(axes)
        ways = [self.unary, self.binary, self.binary, self.reduction, self.einsum, self.index]
        ways += [self.product] * (4 if len(axes) < 3 else 0) + [self.positional] * (2 if len(axes) == 2 else 0)
        earlier.append(self.random.choice(ways)(axes, depth - 1))
        return earlier[-1]

    def letter(self):
        return self.random.choice("ijk")

    def leaf(self, axes):
        kind = self.random.choice("SSSNND")
        if not axes:
            return self.random.choice(["2", "(-3)", "0.5", f"sum({kind}i)", f"{kind}ij[1, 2]"])
        if kind + axes in NAMES:
            return kind + axes
        if len(axes) == 2:
            return f"{kind}{axes[::-1]}.T"
        if sorted(axes) == list("ijk"):
            return f'einsum("ijk->{axes}", {kind}ijk)'
        return f"({self.leaf(axes[:2])}[:, :, None] * {self.leaf(axes[2])})"

    def unary(self, axes, depth):
        forms = "abs(@) | sign(@) | floor(@ / 2) | ceil(@ / 2) | (-@) | (@ * 2) | (@ / 2) | pattern(@) | dense(@)"
        forms += " | (dense(@) + 1) | ((@ > 1) * 1) | (@ // 2) | (@ % 3) | maximum(@, 0) | minimum(@, 2)"
        forms += " | sparse(@) | keep(@, gt=-2, le=3)"
        forms += ' | apply(@, "sign") | (minimum(abs(@), 3) ** 2)' + " | top(@, 2)" * 3 * bool(axes)
        return self.random.choice(forms.split(" | ")).replace("@", self(axes, depth))

    def binary(self, axes, depth):
        left, right = self(axes, depth), self(axes, depth - self.random.randrange(2))
        forms = ["({} * {})", "within({}, {})", "without({}, {})"]
        if axes and self.random.random() < 0.3:
            kept = self.random.randrange(len(axes))
            places = ", ".join(":" if axis == kept else "None" for axis in range(len(axes)))
            right = f"{self(axes[kept], depth)}[{places}]"
        forms += ["({} + {})", "({} - {})", "minimum({}, {})", "maximum({}, {})", "(({} > {}) * 1)", "(({} != {}) * 1)"]
        forms += ["where({0} > 1, {0}, {1})", "({} / 2 ** dense(pattern({})))"]
        return self.random.choice(forms).format(*self.random.sample([left, right], 2))

    def product(self, axes, depth):
        inner, rows = self.letter(), 1 if len(axes) == 2 else self.random.randint(0, len(axes))
        left, right = self(axes[:rows] + inner, depth), self(inner + axes[rows:], depth - 1)
        if len(axes) == 2 and self.random.random() < 0.15:
            return (
                f'matmul({left}, {right}, "{self.random.choice(["min_plus", "max_times", "plus_pair", "plus_first"])}")'
            )
        return f"({left} @ {right})"

    def positional(self, axes, depth):
        k = self.random.randint(-2, 2)
        forms = ["offdiag(@)", f"tril(@, {k})", f"triu(@, k={k})"]
        if self.random.random() < 0.4:
            return f"{self(axes[::-1], depth)}.T"
        if axes[0] == axes[1] and self.random.random() < 0.3:
            return f"diag({self(axes[0], depth)})"
        return self.random.choice(forms).replace("@", self(axes, depth))

    def reduction(self, axes, depth):
        name = self.random.choice(["sum", "sum", "min", "max", "count"])
        if not axes:
            return f"{name}({self(self.letter() + self.letter(), depth)})"
        if len(axes) == 3:
            return self.unary(axes, depth)
        if len(axes) == 1 and self.random.random() < 0.2:
            return f"diagonal({self(axes * 2, depth)})"
        at = self.random.randint(0, len(axes))
        return f"{name}({self(axes[:at] + self.letter() + axes[at:], depth)}, axis={at})"

    def einsum(self, axes, depth):
        kinds = dict(zip("abcde", axes + self.letter() + self.letter(), strict=False))
        output = "abc"[: len(axes)]
        factors = [
            "".join(self.random.choices(list(kinds), k=self.random.choice([1, 2, 2, 3])))
            for _ in range(self.random.randint(1, 2))
        ]
        factors += filter(None, ["".join(letter for letter in output if letter not in "".join(factors))])
        operands = ", ".join(self("".join(kinds[letter] for letter in factor), depth - 1) for factor in factors)
        return f'einsum("{",".join(factors)}->{output}", {operands})'

    def index(self, axes, depth):
        if len(axes) < 3 and self.random.random() < 0.3:
            at = self.random.randint(0, len(axes))
            return f"{self(axes[:at] + self.letter() + axes[at:], depth)}[{':, ' * at}{self.random.randint(-4, 3)}]"
        if not axes:
            return self.unary(axes, depth)
        at, source = self.random.randrange(len(axes)), self.letter()
        size, wanted = SIZES[source], SIZES[axes[at]]
        picks = [str([self.random.randrange(-size, size) for _ in range(wanted)])]
        if size >= wanted:
            picks += [f":{wanted}", f"-{wanted}:", f"{wanted - 1}::-1", *(["::2"] if (size + 1) // 2 == wanted else [])]
        return f"{self(axes[:at] + source + axes[at + 1 :], depth)}[{':, ' * at}{self.random.choice(picks)}]"
