"""Expressions against numpy. The tool runs each fused, unfused and in bands of rows, and demands the same bytes."""

import os
import random
import subprocess

import numpy as np
import pytest
from numpy_meaning import MEANING, NAMES, SIZES, Writer
from project import BUILD

ROUNDS = int(os.environ.get("SINTER_TEST_ROUNDS", "1500"))


def save(folder, name, array):
    """A capital D makes it dense. A sparse one stores some zeros."""
    if name[0] == "D":
        np.save(folder / f"{name}.npy", array)
        return f"{name}={folder / name}.npy"
    stored = np.nonzero((array != 0) | (np.arange(array.size).reshape(array.shape) % 7 == 3))
    np.savez(folder / f"{name}.npz", format="coo", coords=np.array(stored), data=array[stored], shape=array.shape)
    return f"{name}={folder / name}.npz"


def evaluate(folder, texts, operands, *flags):
    """For each text, the tool's verdict and the result."""
    command = [BUILD / "tools/evaluate", folder, *(save(folder, *pair) for pair in operands.items()), *flags]
    done = subprocess.run(
        command, input="".join(f"{text}\n" for text in texts), capture_output=True, text=True, check=False
    )
    verdicts = done.stdout.splitlines()
    assert done.returncode == 0, (texts[len(verdicts)], done.stderr)
    return [
        (verdict, np.load(folder / f"{at}.npy") if verdict in ("dense", "sparse") else None)
        for at, verdict in enumerate(verdicts)
    ]


def by_numpy(text, operands):
    *statements, last = text.split("; ")
    names = MEANING | operands
    with np.errstate(all="ignore"):
        exec("\n".join(statements), names)
        return np.asarray(eval(last, names))


def disagreements(folder, texts, operands, *flags):
    wrong = []
    for text, (verdict, ours) in zip(texts, evaluate(folder, texts, operands, *flags), strict=True):
        expected = by_numpy(text, operands)
        tolerance = 1e-5 if expected.dtype == np.float32 else 1e-12
        if (
            ours is None
            or ours.shape != expected.shape
            or not np.allclose(ours, expected, tolerance, tolerance, equal_nan=True)
        ):
            wrong.append((text, verdict))
    return sorted(wrong, key=lambda pair: len(pair[0]))


@pytest.fixture(scope="module")
def operands():
    generator = np.random.default_rng(1)
    arrays = {}
    for name in NAMES:
        shape = [SIZES[axis] for axis in name[1:]]
        values = generator.integers(-3, 4, shape) * (generator.random(shape) < (1 if name[0] == "D" else 0.45))
        arrays[name] = values.astype(np.int32 if name[0] == "N" else float)
    return arrays | {
        "Cij": arrays["Sij"] + 1j * arrays["Nij"],
        "Dcj": arrays["Dj"] + 2j,
        "Fij": arrays["Sij"].astype(np.float32),
        "Drows": np.array([6, 0, -1, 2] * 20, np.int32),
    }


def random_texts(first_seed):
    for seed in range(first_seed, first_seed + ROUNDS):
        chooser = random.Random(seed)
        axes = "".join(chooser.choices("ijk", k=chooser.choice([0, 1, 2, 2, 2, 3])))
        yield Writer(chooser)(axes, chooser.randint(1, 4))


@pytest.mark.parametrize("rarities", [[], [np.inf, -np.inf, -0.0, 1e-200]], ids=["finite", "infinite"])
def test_fusion_changes_no_bit(tmp_path, operands, rarities):
    generator, rounding = np.random.default_rng(2), dict(operands)
    for name in NAMES:
        if name[0] != "N":
            rounding[name] = operands[name] * generator.random(operands[name].shape)
            for value in rarities:
                rounding[name][generator.random(operands[name].shape) < 0.03] = value
    texts = list(random_texts(ROUNDS))
    verdicts = [verdict for verdict, _ in evaluate(tmp_path, texts, rounding)]
    wrong = [pair for pair in zip(texts, verdicts, strict=True) if pair[1].startswith("wrong")]
    assert not wrong, str(sorted(wrong, key=lambda pair: len(pair[0]))[:6])
    assert sum(verdict.startswith("refused") for verdict in verdicts) < ROUNDS / 20


def test_random_expressions_agree_with_numpy(tmp_path, operands):
    wrong = disagreements(tmp_path, list(random_texts(0)), operands)
    # The writer does not follow what is sparse, nor the sign of a number that is computed.
    filling = [pair for pair in wrong if "would fill" in pair[1]]
    assert wrong == filling, str([pair for pair in wrong if pair not in filling][:6])
    assert len(filling) < ROUNDS / 50


CASES = """
sqrt(abs(Sij)) + expm1(Nij) - log1p(abs(Sij)) * tanh(Sij) + sin(Sij) | exp(Dij) + cos(Dij) * log(abs(Dij) + 1)
normalize(Sij @ Sjk) | normalize(Nij, "l1", 0) | normalize(Dij, norm="max") | normalize(Sijk, axis=-1) | normalize(Cij)
mean(Nij) | mean(Sijk, axis=(0, 2)) | mean(Sij, 1, keepdims=True) | sum(Sijk, keepdims=True) | Sij.sum(axis=0)
sum(Sij, axis=())
p = Sij @ Sij.T; q = p * p - p; sum(q) + max(q) | p = Sij @ Sjk; p / (sum(abs(p), axis=1, keepdims=True) + 1)
apply(Sij, "exp") | apply(Dij, "cos") | apply(abs(Nij), "log") | within(exp(Dij @ Djk), Sik)
within(dense(Sij) + 1, Sij)
Sij > mean(abs(Sij)) | Sij / sum(abs(Sij)) | (Sij > 0) & (Nij < 0) | ~(Dij > 0) | Nij ** 3 | 2 ** abs(dense(Nij))
2 ** -1 | -2 ** 2
7 // 2 + -7 % 3 | Dij // -1.5 | Dij % -1.5 | Dij // 0 | Nij // -2 | Nij % -2 | Sij @ [1, 2, 3, 4, 5.5]
Cij @ Cij.T | abs(Cij) | Cij * Dcj | Cij @ Dcj | sum(Cij * (1 - 2j), axis=0) | Cij != Sij | exp(dense(Cij)) | Cij[2, 1]
count(Cij)
Fij * 0.1 | Fij @ Fij.T | Fij + Nij | max(Fij, axis=0) | Fij * 2 ** 0.5
Sij[Drows] | Dij[Drows] | (Sij @ Sjk)[Drows] | Sij[[0, 6, 2], [1, 1, 4]] | (Dij @ Djk)[[0, 6], [1, 3]]
Sij[[2], [1, 4]] | Sij[5:2] | Sij[::-3, 9:-9:-2]
Sijk[1, :, [0, 2]] | Sijk[:, 1, [0, 2]] | Dijk[1, :, [0, 2]] | Sijk[..., 1] | Sijk[None, 2, ..., None] | Sijk.T
Sij[: Sij.shape[0] // 2]
Sij[5:2] @ Sjk | Dij[:, :0] @ Djk[:0] + 1 | sum(Sij[:0], axis=0) | diag(Dj, 2) | diag(Sj, k=-1) | diag(Sij, 1)
diagonal(Sij @ Sjk, -2) | diagonal(Sij, 9)
einsum("ij,jk", Sij, Sjk) | einsum("ii", Sii) | einsum("...j,j", Sij, Dj) | einsum("i...,i...->...", Sijk, Dijk)
einsum(",ij,jk,kl->il", 2, Sij, Sjk, Skk)
einsum("ij,ij->ij", Sij[:1], Nij) | einsum("ij,jk", Sij[:, 1:2], Djk) | einsum("ij,ij", Dij[:1, :1], Sij)
einsum("...,...", Sij, Di[:, None]) | einsum("ijk,ijk->ik", Sijk[:, :1], Dijk[:1]) | einsum("ii,i", Dii[:1, :1], Sj)
einsum("ij,j,jk", Sij, Dj[:1], Sjk) | einsum("ij,jk,ki", Sij[:, 1:2], Sjk, Sik.T) | einsum("j,j", Dj[:1], Dj[:0])
einsum("ij,jk,ik", Sij, Njk, Sik) | einsum("ij,jk,ik->ki", Dij, Djk, Nik) | einsum("ij,jk,ik->j", Sij, Djk, Dik)
einsum("ij,ik,jk->ij", Cij, Dik, Sjk) | einsum("ij,jk,ik->ijk", Sij, Sjk, Sik)
einsum("ij,ik,jk,k->ji", Sij, Dik, Djk, Dk)
Sij[-7 // 2, 7 % -3] | Sij[(2**60 + 3) - 2**60] | Sij[: 10**18] | Sij[(2**62 + 1) % 5] | Sij[maximum(-2**60, 1)]
diagonal(Sij @ Sij.T + Nii) | diagonal(top(Sij @ Nij.T, 2) * Di) | diagonal(maximum(Sij @ Nij.T, Sii[:1]))
max(dense(Sij) / Nij, axis=1) | min(dense(Sij) / Nij) | max(-abs(Dij) - 1, axis=0) | min(sparse(abs(Dij) + 1))
maximum(Dij, nan)
floor(Sij / 2) | ceil(Fij / 2) | floor(Dij / 0) | Fij % 1.5 | Fij // 1.5 | Dij % 0 | dense(Nij) ** abs(Nij) | Nij ** 19
Sij[:, :, None] * Sjk | Sijk + Sik[:, None] | Si[:, None, None] - Sjk | within(Dijk, Nik[:, None]) | Si[:, None] * Nj
maximum(Cij[:, :1, None] != 0, Sjk > 0) | Cij[:, :, None] * Njk | Sijk + Sij[:1, :1, None] | within(Si[:, None], Nj)
"""


def test_each_kind_of_expression_agrees_with_numpy(tmp_path, operands):
    texts = [*CASES.strip().replace("\n", " | ").split(" | "), "(Sij > 1) | (Nij > 1)"]
    assert not (wrong := disagreements(tmp_path, texts, operands)), str(wrong)


def test_any_allocation_may_be_refused(tmp_path, operands):
    texts = [
        "sum(Nij @ Nij.T + Nii, axis=0)",
        "top((Sij @ Sjk) @ Sik.T, 2)[[1, 0]]",
        "max(Sijk, axis=1) @ Dk",
        "dense(Sij @ Sjk) + Dik",
    ]
    assert disagreements(tmp_path, texts, operands, "--sweep") == []


def test_forms_and_types(tmp_path, operands):
    expected = {
        "Sij @ Sjk": "sparse float64",
        "Sij @ Djk": "dense float64",
        "Sij + Dij": "dense float64",
        "Sij * Dj": "sparse float64",
        "sum(Nij, axis=1)": "dense int64",
        "sum(Sijk, axis=1)": "sparse float64",
        'einsum("ijk,j->ik", Sijk, Dj)': "dense float64",
        'sparse(einsum("ijk,j->ik", Sijk, Dj))': "sparse float64",
        'einsum("ij,ik,jk->ij", Nij, Dik, Djk)': "sparse float64",
        'einsum("ij,ik,jk,k->ij", Nij, Dik, Djk, Dk)': "sparse float64",
        "within(Dij @ Djk, Nik)": "sparse float64",
        "top(Di, 2)": "sparse float64",
        "Nij[2]": "sparse int64",
        "Nij / 2": "sparse float64",
        "Sij > 0": "sparse int64",
        "Fij * 0.5 * (Fij > 0)": "sparse float32",
        "Fij * sqrt(2)": "sparse float32",  # numpy 1 agrees, and numpy 2 widens
        "Fij * Nij": "sparse float64",
        "abs(Cij)": "sparse float64",
    }
    results = evaluate(tmp_path, list(expected), operands)
    assert dict(zip(expected, (f"{verdict} {ours.dtype}" for verdict, ours in results), strict=True)) == expected


def test_an_absent_entry_never_meets_an_infinity(tmp_path):
    """Nor does a stored zero, which (1, 0) is, nor one that a sum leaves."""
    given = {"A": np.array([[1.0, 0, 2], [0, 3, 0]]), "B": np.diag([np.inf, 1, 1]), "Dx": np.array([np.inf, 1, 1])}
    expected = {
        "A * Dx": [[np.inf, 0, 2], [0, 3, 0]],
        "dense(A * Dx) + 0": [[np.inf, 0, 2], [0, 3, 0]],
        "A @ B": [[np.inf, 0, 2], [0, 3, 0]],
        "(A - abs(A)) @ B": [[0, 0, 0], [0, 0, 0]],
        "A @ Dx": [np.inf, 3],
        "1 / dense(-A)": [[-1, np.inf, -0.5], [np.inf, -1 / 3, np.inf]],
        "A / [0, 1, 1]": [[np.inf, 0, 2], [0, 3, 0]],
        "dense(A) * Dx": [[np.inf, 0, 2], [np.nan, 3, 0]],
    }
    for text, (_, ours) in zip(expected, evaluate(tmp_path, list(expected), given), strict=True):
        np.testing.assert_array_equal(ours, expected[text], text)


def test_work_follows_the_entries(tmp_path):
    """Each sum is over 10^12 positions or more."""
    size, names = 10**6, []
    for name, coordinates in {"A": [[5, 5, 9], [1, 2, size - 1]], "B": [[1, 1, size - 1], [0, 7, 3]]}.items():
        np.savez(tmp_path / name, format="coo", coords=coordinates, data=[2.0, 3, 5], shape=(size, size))
        names.append(f"{name}={tmp_path / name}.npz")
    np.savez(tmp_path / "V", format="coo", coords=[[7, 8, 8], [7, 2, 9]], data=[3.0, 4, 5], shape=(10**12, 10**12))
    names.append(f"V={tmp_path / 'V'}.npz")
    expected = {
        'einsum("ii", V) + sum(diagonal(V, 1))': 3 + 5,
        "sum(diagonal(V @ V.T))": 9 + 16 + 25,
        "sum(diagonal(2 * abs(V @ V.T) + V))": 2 * 50 + 3,
        'X = dense(A[5])[:, None] + 1; sum(einsum("ij,ir,jr,r->ij", B, X, X, [2]))': 2 * (2 * 3 + 3 * 3 + 5),
        "sum(A[:, :, None] * B)": 2 * 2 + 2 * 3 + 5 * 5,
        "sum(within(A[:, :, None], B))": 2 + 2 + 5,
        "sum(A[5:6, :, None] + B[1:2, None, :])": 2 * 5 * size,
        "sum(sparse(dense(A[:, 1]) + 1)[:, None] * B[1])": 5 * (size + 2),
    }
    results = evaluate(tmp_path, list(expected), {}, *names, "--large")
    assert [ours for _, ours in results] == list(expected.values())


def test_single_precision_is_summed_in_double(tmp_path):
    given = {
        "Dx": np.array([2**24] + [1] * 1000, np.float32),
        "F": np.array([[3e25, 4e25], [3e-25, 4e-25]], np.float32),
    }
    expected = {
        "sum(Dx)": 2**24 + 1000,
        "Dx @ (Dx > 0)": 2**24 + 1000,
        "sparse(Dx) @ sign(Dx)": 2**24 + 1000,
        "sum(Dx[:, None], axis=0)": [2**24 + 1000],
        "normalize(F)": [[0.6, 0.8]] * 2,
    }
    for text, (_, ours) in zip(expected, evaluate(tmp_path, list(expected), given), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, expected[text], 1e-6, err_msg=text)


def test_boolean_operands_are_truth_values(tmp_path, operands):
    given = {"B": operands["Sii"] > 0, "Dm": operands["Di"] > 0, "N": operands["Nii"].astype(np.int8)}
    assert disagreements(tmp_path, ["B & B.T", "B | (N > 1)", "B & ~Dm", "~Dm[2:] | B[1, 2:]"], given) == []
    assert "is for booleans" in evaluate(tmp_path, ["B & N"], given)[0][0]


def test_narrow_integers_index_unless_they_may_be_truth_values(tmp_path, operands):
    given = {"S": operands["Sij"], "Dn": np.array([2, 0, -1], np.int8), "Dm": operands["Di"] > 0}
    assert disagreements(tmp_path, ["S[Dn]", "S[:, Dn]"], given) == []
    assert "are no indices" in evaluate(tmp_path, ["S[Dm]"], given)[0][0]


def test_unsigned_integers_past_i64_name_the_option(tmp_path):
    values = np.array([[1, 2**63]], np.uint64)
    for verdict, _ in evaluate(tmp_path, ["1.0 * U", "1.0 * Du"], {"U": values, "Du": values}):
        assert "type=f64" in verdict


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_extremes_of_floats_order_zeros_and_keep_nan(tmp_path, kind):
    """Long enough for whole vectors, and for a batch with no NaN beside one that has it."""
    left = np.array([0.0, -0.0, 0.0, -0.0, 1, -2, -3, np.inf] * 40 + [np.nan, 1], kind)
    right = np.array([-0.0, 0.0, 0.0, -0.0, 2, -2, -4, 5] * 40 + [1, np.nan], kind)
    expected = {
        "maximum(Dx, Dy)": [0.0, 0.0, 0.0, -0.0, 2, -2, -3, np.inf] * 40,
        "minimum(Dx, Dy)": [-0.0, -0.0, 0.0, -0.0, 1, -2, -4, 5] * 40,
    }
    for text, (_, ours) in zip(expected, evaluate(tmp_path, list(expected), {"Dx": left, "Dy": right}), strict=True):
        assert ours[:-2].tobytes() == np.array(expected[text], kind).tobytes(), text
        assert np.isnan(ours[-2:]).all()


def test_integers_are_exact_or_refused(tmp_path):
    big = 2**62
    given = {"N": np.array([[big, 1], [big, 0], [-big, 0], [-big, 2]]), "Dn": np.array([big, 3])}
    exact = {
        "sum(N)": 3,
        "sum(N + pattern(N), axis=0)": [4, 5],
        "sum(N + pattern(N))": 9,
        "Dn + 1": [big + 1, 4],
        "Dn[1] ** 39": 3**39,
        "max(N)": big,
    }
    for text, (verdict, ours) in zip(exact, evaluate(tmp_path, list(exact), given), strict=True):
        assert ours is not None and ours.tolist() == exact[text], (text, verdict)
    refused = [
        "N * 2",
        "N + N",
        "N + abs(N)",
        "N @ N.T",
        "N @ Dn",
        "Dn @ Dn",
        "Dn * Dn",
        "N * Dn",
        "sum(abs(N))",
        "Dn[1] ** 40",
        "2 ** 63",
        "N ** 2",
    ]
    assert [
        text
        for text, (verdict, _) in zip(refused, evaluate(tmp_path, refused, given), strict=True)
        if "overflow" not in verdict
    ] == []


REFUSALS = {
    "Sij + 1": "5: this '+' would fill a sparse tensor, as it does not give 0 where entries are absent; write dense",
    "2 * exp(Sij)": '5: exp of 0 is not 0, so this would fill a sparse tensor; write apply(A, "exp")',
    "Sij / Nij": "5: this '/' would fill",
    "Sij < 1": "5: this '<' would fill",
    "Sij - mean(Sij)": "5: this '-' would fill",
    "Sij > -sum(abs(Sij))": "5: with this number, '>' would fill",
    "Sij @ Sij": "5: cannot multiply 7 x 5 by 7 x 5: the inner sizes differ",
    "Sij * Di": "5: the shapes do not fit for '*': 7 x 5 and a vector of 7",
    "Sijk @ Dk": "6: cannot multiply 7 x 5 x 4 by a vector of 4: tensors of higher order",
    "product = Sij; prodcut": "16: no operand is named 'prodcut'; did you mean 'product'?",
    "normalise(Sij)": "1: there is no function 'normalise'; did you mean 'normalize'?",
    "sum(Sij, axes=1)": "10: there is no parameter 'axes'; the function is sum(a, axis=None, keepdims=False)",
    "top(Sij)": "1: 'count' is missing",
    "keep(Sij, 1)": "11: too many arguments",
    "sum(Sij, axis=2)": "15: there is no axis 2 in 7 x 5",
    "Sij[0, -6]": "8: the index -6 is out of bounds for an axis of size 5",
    "Sij[1, 2, 3]": "4: too many indices",
    "Sij['a']": "5: this axis has no labels",
    "Di[Di > 0]": "7: truth values",
    "Sij[::0]": "7: the step of a slice cannot be 0",
    "Nij // dense(Nij * 0)": "5: ",
    "2 ** dense(Nij)": "3: a negative power of an integer is no integer",
    "Nij[:, 0] * 0 ** min(Nij)": "15: a negative power of an integer is no integer",
    "max(Sij[:0])": "1: an axis of size 0",
    "top(Cij, 1)": "1: complex values have no order",
    "bfs(Sij, 0)": "1: bfs needs a square matrix, but this is 7 x 5",
    'einsum("ij,jk->il", Sij, Sjk)': "8: the result has the subscript 'l', which no operand has",
    'einsum("ij,ij", Sij, Sjk)': "1: the shapes do not fit for the subscript 'i': 7 x 5 and 5 x 4",
    'einsum("ii", Sij[:1])': "1: the shapes do not fit for the subscript 'i'",
    'matmul(Sij, Sjk, "min_plsu")': "18: 'min_plsu' is no semiring",
    "Sij & Nij": "5: '&' is for booleans",
    "Nij * 2 ** 62": "5: integer overflow: a value does not fit in 64 bits; 1.0 * A",
    "0 < Dij < 1": "9: comparisons do not chain",
    "Sij ^ 2": "5: unexpected '^'; a power is written **",
    "2Sij": "2: a number cannot run into a name",
    "(Sij": "5: expected ',' or ')', but the expression ends",
    "Sij; Nij": "1: this value is not used",
    "p = Sij; q = p": "10: the last statement is the result, so it takes no name",
    "9223372036854775808": "1: this number is too large",
    "'a": "1: this string has no closing quote",
    "": "1: expected a value",
    "(" * 300: "201: brackets and signs nest more than 200 deep",
    "x = Dj; " + "x = abs(x + 1); " * 1100 + "x": "more than 2000 operations each use the one before",
}


def test_refusals_name_the_column_and_the_cause(tmp_path, operands):
    verdicts = dict(
        zip(REFUSALS, (verdict for verdict, _ in evaluate(tmp_path, list(REFUSALS), operands)), strict=True)
    )
    assert {text[:50]: verdict for text, verdict in verdicts.items() if f": {REFUSALS[text]}" not in verdict} == {}


def test_long_and_repetitive_expressions_stay_small(tmp_path, operands):
    texts = [
        "x = Dj; " + "x = abs(Sjj @ x) + 1; x = x / sum(x); " * 200 + "x",
        " + ".join(["Sij", "Nij"] * 900),
        "x = Dj; " + "x = abs(x - 1); " * 900 + "Sij * x[::-1]",
        "p = Sii @ Sii; " + "p = sign(p + p.T * 2); " * 60 + "p[2:4]",
        "p = Sii @ Sii; " + "p = normalize(p); " * 40 + "p",
        "x = Di; " + "x = sign(x[[1, 2, 3, 4, 5, 6, 0]] + x[::-1]); " * 100 + "x",
    ]
    assert [verdict for _, verdict in disagreements(tmp_path, texts, operands)] == []
