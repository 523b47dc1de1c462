""".npy files, against numpy."""

import io

import numpy as np
import pytest
import scipy.sparse as sp

CUBE = np.arange(24).reshape(2, 3, 4) % 7


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def through(converter, content, *options, name="upload", target="npy"):
    return np.load(io.BytesIO(converter.write(content, name, target, *options)))


@pytest.mark.parametrize("code", "?bBhHiIlLefdgFDG")
def test_every_type_byte_order_and_layout(converter, code):
    for order in "<>":
        for layout in "CF":
            array = np.asarray(CUBE * (1 + 2j if code in "FDG" else 1), np.dtype(code).newbyteorder(order), layout)
            assert np.array_equal(through(converter, npy(array)), array)
    assert converter.read(npy(array))["shape"] == [2, 3, 4]


def test_every_half_float(converter):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    assert np.array_equal(through(converter, npy(halves)), halves, equal_nan=True)


def test_options(converter):
    large = np.asfortranarray(np.arange(90000.0).reshape(30, 50, 60))
    assert np.array_equal(through(converter, npy(large), "permute=2,0,1"), large.transpose(1, 2, 0))
    assert through(converter, npy(CUBE), "type=f32").dtype == np.float32
    assert len(converter.read(npy(CUBE), "a", "zeros=drop")["data"]) == np.count_nonzero(CUBE)
    assert np.array_equal(through(converter, npy(CUBE / 2), "type=pattern"), CUBE != 0)
    assert through(converter, npy(np.zeros((0, 3)))).shape == (0, 3)


@pytest.mark.parametrize(
    ("content", "options", "phrase"),
    [
        (npy(np.array(["a"])), [], "not a number"),
        (npy(np.array([None])), [], "not a number"),
        (npy(np.float64(1)), [], "single number"),
        (npy(CUBE)[:-1], [], "shorter"),
        (npy(CUBE / 2), ["type=i64"], "element 1 "),
        (npy(CUBE), ["shape=2,3"], "declares the shape"),
        (b"1 2 3\n", ["format=npy"], "does not start as"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(converter, content, options, phrase):
    assert phrase in converter.refusal(content, "upload", *options)


def test_sparse_tensors_are_written_dense_if_they_fit(converter):
    assert through(converter, "1 2 5\n2 1 7\n", name="a.tns").tolist() == [[0, 5], [7, 0]]
    _, output, message = converter.run("1000000000000 1000000000000 1\n", "a.tns", "npy")
    assert not output and "too large for a dense array" in message


def test_numpy_is_npy_or_npz(converter):
    assert np.array_equal(through(converter, npy(CUBE), target="numpy"), CUBE)
    assert np.array_equal(sp.load_npz(io.BytesIO(converter.write(npy(CUBE[0]), "a", "npz"))).toarray(), CUBE[0])
    vector = through(converter, "3 1.5\n", name="a.tns", target="numpy")
    assert (vector["shape"].tolist(), vector["coords"].tolist(), vector["data"].tolist()) == ([3], [[2]], [1.5])
