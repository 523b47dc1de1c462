""".npz in every layout, and large files in both directions, with scipy as the judge."""

import gzip
import io
import json
import xml.etree.ElementTree as ElementTree
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

DENSE = np.array([[1, 0, 2, 0, 0, 0], [0, 0, 3, 0, 0, 4], [5, 6, 0, 0, 0, 0], [0, 0, 0, 0, 7, 0]])
CSR = {"format": b"csr", "shape": [2, 3], "indptr": [0, 2, 3], "indices": [0, 2, 1], "data": [1.0, 2.0, 3.0]}


def saved(matrix, compressed=True):
    buffer = io.BytesIO()
    sp.save_npz(buffer, matrix, compressed=compressed)
    return buffer.getvalue()


def arrays(members):
    buffer = io.BytesIO()
    np.savez(buffer, **{name: value for name, value in members.items() if value is not None})
    return buffer.getvalue()


def entries(matrix):
    listed = matrix.tocsr().sorted_indices().tocoo()
    parts = (listed.data.real, listed.data.imag) if listed.dtype.kind == "c" else (listed.data,)
    return [
        list(entry)
        for entry in zip(listed.row.tolist(), listed.col.tolist(), *(part.tolist() for part in parts), strict=True)
    ]


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize(
    "make",
    [sp.csr_matrix, sp.csc_matrix, sp.coo_matrix, sp.dia_matrix, lambda dense: sp.bsr_matrix(dense, blocksize=(2, 3))],
)
def test_layout(converter, make, compressed):
    matrix = make(DENSE)
    assert converter.read(saved(matrix, compressed)) == {
        "shape": [4, 6],
        "type": "i64",
        "data": entries(sp.csr_matrix(DENSE)),
        "notes": "",
    }
    assert converter.read(saved(matrix), "a", "permute=1,0", "type=f32")["data"] == entries(sp.csr_matrix(DENSE.T))


DTYPES = {
    "?": "i8",
    "i1": "i8",
    "u1": "i32",
    "i2": "i32",
    "u2": "i32",
    "i4": "i32",
    "u4": "i64",
    "i8": "i64",
    "u8": "u64",
}


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize(
    ("dtype", "value_type"), (DTYPES | {"f4": "f32", "f8": "f64", "c8": "c128", "c16": "c128"}).items()
)
def test_dtype(converter, dtype, value_type, byte_order):
    kind = np.dtype(dtype).kind
    values = [np.iinfo(dtype).min, np.iinfo(dtype).max, 1] if kind in "iu" else [0, 1.5 - 2j if kind == "c" else 1.5, 1]
    data = np.array(values, dtype)
    members = CSR | {"data": data.astype(byte_order + dtype), "indices": np.array(CSR["indices"], byte_order + "i4")}
    tensor = converter.read(arrays(members))
    assert (tensor["type"], tensor["data"]) == (
        value_type,
        entries(sp.csr_matrix((data, CSR["indices"], CSR["indptr"])))[kind == "b" :],  # False is no entry
    )


COO = {"format": "coo", "data": [5, 6], "_is_array": True}
PYDATA = {"data": [5, 6], "fill_value": 0}
BLOCKS = np.asfortranarray(np.arange(8).reshape(2, 2, 2))


@pytest.mark.parametrize(
    ("members", "shape", "expected"),
    [
        (CSR | {"indices": [2, 0, 1], "data": [0, 2, 3]}, [2, 3], [[0, 0, 2], [0, 2, 0], [1, 1, 3]]),
        (CSR | {"indices": [2, 2, 1]}, [2, 3], [[0, 2, 3], [1, 1, 3]]),
        (CSR | {"shape": [2, 2**40], "indices": [0, 2**39, 1]}, [2, 2**40], [[0, 0, 1], [0, 2**39, 2], [1, 1, 3]]),
        (CSR | {"shape": [3], "indptr": [0, 3]}, [3, 1], [[0, 0, 1], [1, 0, 3], [2, 0, 2]]),
        (COO | {"shape": [4], "coords": [[3, 1]]}, [4, 1], [[1, 0, 6], [3, 0, 5]]),
        (COO | {"shape": [2, 3, 4], "coords": [[1, 0], [2, 1], [3, 0]]}, [2, 3, 4], [[0, 1, 0, 6], [1, 2, 3, 5]]),
        (COO | {"shape": [2, 3], "coords": np.asfortranarray([[1, 0], [2, 1]])}, [2, 3], [[0, 1, 6], [1, 2, 5]]),
        ({"format": b"dia", "shape": [2, 2], "offsets": [1, -5], "data": [[9, 4, 9], [9, 9, 9]]}, [2, 2], [[0, 1, 4]]),
        (
            {"format": b"bsr", "shape": [2, 4], "indptr": [0, 2], "indices": [0, 1], "data": BLOCKS},
            [2, 4],
            [[row, column, int(BLOCKS[column // 2, row, column % 2])] for row in range(2) for column in range(4)][1:],
        ),
        (CSR | {"format": b"bsr", "data": [[[0]], [[2]], [[3]]]}, [2, 3], [[0, 0, 0], [0, 2, 2], [1, 1, 3]]),
        (CSR | {"format": None}, [2, 3], [[0, 0, 1], [0, 2, 2], [1, 1, 3]]),
        (CSR | {"format": None, "shape": [3, 2]}, [3, 2], [[0, 0, 1], [1, 1, 3], [2, 0, 2]]),
        ({"shape": [2, 3], "row": [1, 0], "col": [2, 1], "data": [5, 6]}, [2, 3], [[0, 1, 6], [1, 2, 5]]),
        (COO | {"shape": [4], "row": [0, 0], "col": [3, 1]}, [4, 1], [[1, 0, 6], [3, 0, 5]]),
        (PYDATA | {"shape": [2, 3], "coords": [[0, 1], [2, 1]]}, [2, 3], [[0, 2, 5], [1, 1, 6]]),
        (
            PYDATA | {"shape": [4], "indices": [1, 3], "indptr": (), "compressed_axes": np.array(None)},
            [4, 1],
            [[1, 0, 5], [3, 0, 6]],
        ),
        (COO | {"shape": [1, 1], "row": [0, 0], "col": [0, 0], "data": np.int8([100, 100])}, [1, 1], [[0, 0, 200]]),
        (CSR | {"indices": [2, 2, 1], "data": np.int32([2**31 - 1, 1, -3])}, [2, 3], [[0, 2, 2**31], [1, 1, -3]]),
    ],
)
def test_unusual_npz(converter, members, shape, expected):
    tensor = converter.read(arrays(members))
    assert (tensor["shape"], tensor["data"]) == (shape, expected)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"data": np.array([{}, 1, 2], object)}, "dtype '|O'"),
        ({"data": ["a", "b", "c"]}, "dtype '<U1'"),
        ({"data": np.zeros(3, [("x", "f8")])}, "structured"),
        ({"format": None, "indptr": None}, "it holds 'shape.npy', 'indices.npy'"),
        ({"shape": None}, "set a.shape"),
        *[({"fill_value": fill}, "fill_value.npy is not 0") for fill in (1, np.nan, True, np.complex64(1j))],
        *[({"format": None, "compressed_axes": axes}, "ascending") for axes in ([2], [-1], [0, 1])],
        (
            {"format": None, "compressed_axes": [0, 1], "shape": [2**60, 2**60, 2], "indptr": np.zeros(0, int)},
            "lengths disagree",
        ),
        ({"format": b"lil"}, "unknown layout 'lil'"),
        ({"indices": None}, "no member indices.npy"),
        ({"indices": [0.0, 2.0, 1.0]}, "not integers"),
        ({"data": [1.0]}, "lengths disagree: the member indices.npy"),
        ({"indptr": [0, 3]}, "lengths disagree: the member indptr.npy"),
        ({"indptr": [0, 2, 4]}, "lengths disagree"),
        ({"indptr": [1, 2, 3]}, "does not start at 0"),
        ({"indptr": [0, 4, 3]}, "indptr.npy falls at position 2"),
        ({"indices": [0, 3, 1]}, "indices.npy has the index 3 at position 1"),
        ({"indices": [0, 1, -1]}, "index -1 at position 2"),
        ({"shape": [2, -3]}, "size -3"),
        ({"format": b"coo", "row": [0, 0, 2], "col": [0, 1, 2]}, "row.npy has the index 2"),
        ({"format": b"bsr", "data": np.zeros((3, 2, 2))}, "do not tile"),
    ],
)
def test_refused_npz(converter, changes, words):
    assert words in converter.refusal(arrays(CSR | changes))


@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)])
def test_gcxs(converter, axes):
    """pydata/sparse puts the compressed axes first, and stores the result as CSR."""
    dense = DENSE.reshape(2, 3, 4)
    moved = dense.transpose(*axes, *(axis for axis in range(3) if axis not in axes))
    rows = sp.csr_matrix(moved.reshape(np.prod(moved.shape[: len(axes)]), -1))
    members = {"data": rows.data, "indices": rows.indices.astype("u1"), "indptr": rows.indptr, "compressed_axes": axes}
    tensor = converter.read(arrays(PYDATA | members | {"shape": dense.shape}))
    assert tensor["data"] == [[*position, dense[tuple(position)]] for position in np.argwhere(dense).tolist()]


def test_square_arrays_with_no_format_are_csr_with_a_note(converter):
    matrix = sp.csr_matrix(DENSE[:, :4])
    content = arrays({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})
    tensor = converter.read(content, "a", "shape=4,4")
    assert tensor["data"] == entries(matrix) and "read as CSR" in tensor["notes"]


@pytest.mark.parametrize(
    "matrix", [sp.bsr_matrix(DENSE, blocksize=(2, 2)), sp.dia_matrix(DENSE), sp.bsr_matrix(DENSE > 0)]
)
def test_padding_is_no_entry_of_a_pattern(converter, matrix):
    assert converter.read(saved(matrix), "a", "type=pattern")["data"] == entries(sp.csr_matrix(1 * (DENSE > 0)))


def test_npz_values_are_checked_against_type(converter):
    assert "value 1 of the member data.npy" in converter.refusal(arrays(CSR | {"data": [1, 2.5, 3]}), "a", "type=i64")
    assert "complex" in converter.refusal(arrays(CSR | {"data": [1, 2j, 3]}), "a", "type=f64")


def test_claimed_length_reserves_nothing(converter):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, archive.open("data.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (2**50,)})
    assert "shorter than" in converter.refusal(buffer.getvalue())


def assert_same(ours, expected):
    ours, expected = ours.tocsr(), expected.tocsr().sorted_indices()
    assert ours.shape == expected.shape
    assert all(np.array_equal(getattr(ours, part), getattr(expected, part)) for part in ("indptr", "indices", "data"))


@pytest.fixture(scope="module")
def large():
    """Over one window of text, with a long row, empty rows, and duplicates whose sums are exact."""
    rng = np.random.default_rng(1)
    rows = np.concatenate([rng.integers(0, 9000, 380_000), np.full(70_000, 17)])
    columns = rng.integers(0, 100_000, len(rows))
    values = rng.integers(-(2**30), 2**30, len(rows)) / 1024
    listed = [
        f"{row + 1} {column + 1} {value!r}"
        for row, column, value in zip(rows.tolist(), columns.tolist(), values.tolist(), strict=True)
    ]
    return sp.coo_matrix((values, (rows, columns)), shape=(10_000, 100_000)), listed


def market(listed, newline="\n", symmetry="general", shape="10000 100000"):
    count = sum(line[:1].isdigit() for line in listed)
    return newline.join([f"%%MatrixMarket matrix coordinate real {symmetry}", f"{shape} {count}", *listed, ""]).encode()


def test_large_file_in_any_order_on_any_threads(converter, large):
    matrix, listed = large
    expected = converter.write(market(listed), "a", "npz", "--threads=1")
    assert_same(sp.load_npz(io.BytesIO(expected)), matrix)
    by_column = [listed[index] for index in np.argsort(matrix.col, kind="stable")]
    by_row = [listed[index] for index in np.lexsort((matrix.col, matrix.row))]
    by_row[5:5] = ["", "% a gap"] * 1000
    assert converter.write(market(by_column, "\r\n"), "a", "npz", "--threads=3", "--in-memory") == expected
    assert converter.write(gzip.compress(market(by_row), 1), "a", "npz") == expected
    assert_same(scipy.io.mmread(io.BytesIO(converter.write(expected, "a", "mtx", "--threads=3"))), matrix)


def test_large_symmetric_file(converter, large):
    lower = sp.tril(sp.coo_matrix((large[0].data, (large[0].col, large[0].row)), shape=(100_000, 100_000)))
    listed = [
        f"{row + 1} {column + 1} {value!r}"
        for row, column, value in zip(lower.row.tolist(), lower.col.tolist(), lower.data.tolist(), strict=True)
    ]
    ours = converter.write(market(listed, symmetry="symmetric", shape="100000 100000"), "a", "npz")
    assert_same(sp.load_npz(io.BytesIO(ours)), lower + sp.tril(lower, -1).T)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_first_error_in_the_file_is_reported(converter, large, newline):
    listed = list(large[1])
    listed[430_000], listed[440_000] = "1 1 first", "1 1 second"
    assert converter.run(market(listed, newline), "a", "npz")[2].startswith("a:430003: error: the value 'first'")


def test_huge_sparse_matrix_takes_little_memory(converter):
    content = market([f"{10**12} 5 2.5"], shape=f"{10**12} {10**12}")
    _, output, messages = converter.run(content, "a", "npz", "--time")
    assert json.loads(messages)["peak"] < 2**20
    matrix = sp.load_npz(io.BytesIO(output))
    assert (matrix.shape, *matrix.row, *matrix.col, *matrix.data) == ((10**12, 10**12), 10**12 - 1, 4, 2.5)


def test_compressed_rows_are_written_as_csr(converter):
    output = converter.write(market(["7 5 2.5", "2000000 1 1"], shape="3000000 3000000"), "a", "npz", "--sweep")
    assert entries(sp.load_npz(io.BytesIO(output))) == [[6, 4, 2.5], [1999999, 0, 1]]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("mtx", "%%MatrixMarket matrix coordinate real general\n%%GraphBLAS type float\n2 3 2\n1 3 0.1\n2 1 -inf\n"),
        ("tns", "# extended FROSTT format\n# sinterd type f32\n2 2\n2 3\n1 3 0.1\n2 1 -inf\n"),
        ("tns-plain", "1 3 0.1\n2 1 -inf\n"),
        ("json", '{"shape":[2,3],"type":"f32","data":[\n[0,2,0.1],\n[1,0,"-inf"]\n]}\n'),
    ],
)
def test_written_text(converter, target, expected):
    assert (
        converter.write(market(["2 1 -inf", "1 3 .1"], shape="2 3"), "a", target, "type=f32", "--sweep").decode()
        == expected
    )


def test_format_that_cannot_hold_the_tensor(converter):
    assert "cannot hold a tensor of order 3" in converter.run("1 1 1 1", "a.tns", "mtx")[2]


def strokes(svg):
    return [path.get("d") for path in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}path")]


def test_spy_draws_each_entry_of_a_small_matrix(converter):
    svg = converter.write(market(["1 1 1", "1 2 1", "1 4 1", "3 2 0"], shape="3 4"), "a", "spy", "--sweep")
    assert strokes(svg) == ["M0 0"] * 4 + ["M0 0M0 0.5h2m1 0h1M1 2.5h1"]


def test_spy_stays_small(converter, large):
    svg = converter.write(market(large[1]), "a", "spy")
    assert len(svg) < 100_000 and len(set(strokes(svg))) > 2
