"""POST /compile: the object, the C interface, failures, and upstream's own IR."""

import ctypes
import platform
import re
import shutil
import subprocess

import harness
import numpy as np
import pytest
import scipy.sparse as sp
from compiled import Compiled, CompiledError, Vector
from core.passes.lower.random_chains import ENCODINGS
from project import BUILD, ROOT
from samples import FOLDABLE, SQUARE, random_matrix

SPARSE = f"""{ENCODINGS}
!matrix = tensor<?x?xf64, #csr>
!integers = tensor<?x?xi64, #csc>
!vector = tensor<?xi64, #vector>
module attributes {{graphblas.exact_integers}} {{
func.func @product(%a: !matrix, %b: !matrix) -> !matrix {{
  %c = graphblas.matrix_multiply %a, %b {{semiring = "plus_times"}} : (!matrix, !matrix) to !matrix
  return %c : !matrix
}}
func.func @twice_and_itself(%a: !matrix) -> (!matrix, !matrix, !matrix, index) {{
  %c = call @product(%a, %a) : (!matrix, !matrix) -> !matrix
  %count = graphblas.num_vals %c : !matrix
  return %c, %c, %a, %count : !matrix, !matrix, !matrix, index
}}
func.func @divide(%a: !integers, %v: !vector, %divisor: i64) -> !vector {{
  %c = graphblas.matrix_multiply %v, %a {{semiring = "plus_times"}} : (!vector, !integers) to !vector
  %d = graphblas.apply %c, %divisor {{apply_operator = "div"}} : (!vector, i64) to !vector
  return %d : !vector
}}
func.func @accumulate(%more: !vector, %total: !vector) {{
  graphblas.update %more -> %total {{accumulate_operator = "plus"}} : !vector -> !vector
  return
}}
func.func @fixed(%a: tensor<2x3xf64, #csr>) -> tensor<2x3xf64> {{
  %dense = sparse_tensor.convert %a : tensor<2x3xf64, #csr> to tensor<2x3xf64>
  return %dense : tensor<2x3xf64>
}}
func.func private @unused() {{ return }}
}}"""

UPSTREAM = """
memref.global "private" constant @table : memref<3xi32> = dense<[4, 5, 6]>
func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %d : tensor<?x?xf32>
}
func.func @corner(%a: tensor<4x4xf64>) -> (tensor<2x2xf64>, tensor<4x4xf64>) {
  %corner = tensor.extract_slice %a[1, 2] [2, 2] [2, 1] : tensor<4x4xf64> to tensor<2x2xf64>
  %small = math.expm1 %corner : tensor<2x2xf64>
  return %small, %a : tensor<2x2xf64>, tensor<4x4xf64>
}
func.func @sum(%a: memref<?xf64>) -> f64 {
  %zero = arith.constant 0 : index
  %start = arith.constant 0.0 : f64
  %count = memref.dim %a, %zero : memref<?xf64>
  %sum = affine.for %i = 0 to %count iter_args(%total = %start) -> f64 {
    %x = affine.load %a[%i] : memref<?xf64>
    %next = arith.addf %total, %x : f64
    affine.yield %next : f64
  }
  return %sum : f64
}
func.func @lookup(%at: index) -> (i32, memref<3xi32>) {
  %table = memref.get_global @table : memref<3xi32>
  %x = memref.load %table[%at] : memref<3xi32>
  return %x, %table : i32, memref<3xi32>
}
func.func @numbers(%flag: i1, %small: i8, %z: complex<f64>, %x: f32) -> (i1, i8, complex<f64>, f32) {
  cf.assert %flag, "it must hold"
  %square = arith.muli %small, %small : i8
  %root = complex.sqrt %z : complex<f64>
  %lanes = vector.broadcast %x : f32 to vector<4xf32>
  %sum = vector.reduction <add>, %lanes : vector<4xf32> into f32
  %error = math.erf %sum : f32
  return %flag, %square, %root, %error : i1, i8, complex<f64>, f32
}
func.func @ones(%count: index) -> tensor<?xf64> {
  %one = arith.constant 1.0 : f64
  %ones = tensor.splat %one[%count] : tensor<?xf64>
  return %ones : tensor<?xf64>
}"""


@pytest.fixture(scope="module", params=["none", "openmp"])
def sparse(request, daemon):
    return Compiled(daemon, SPARSE, parallel=request.param)


@pytest.fixture(scope="module", params=["none", "openmp"])
def upstream(request, daemon):
    return Compiled(daemon, UPSTREAM, parallel=request.param)


def vector(size, entries):
    return Vector(size, np.array(list(entries), np.int64), np.array(list(entries.values()), np.int64))


def status_of(function, *arguments):
    with pytest.raises(CompiledError) as failure:
        function(*arguments)
    return failure.value.args[0]


@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 0, 2), (2, 3, 0), (3000, 500, 600_000), (1, 2000, 5000)])
def test_a_product_is_scipys(sparse, shape):
    generator = np.random.default_rng(1)
    left, right = (
        sp.csr_array(
            (generator.random(20 * rows), generator.integers([[rows], [columns]], size=(2, 20 * rows))), (rows, columns)
        )
        if rows and columns
        else sp.csr_array((rows, columns))
        for rows, columns in (shape[:2], shape[1:])
    )
    ours, expected = sparse.product(left, right), (left @ right).sorted_indices()
    assert ours.shape == expected.shape
    assert all(np.array_equal(getattr(ours, part), getattr(expected, part)) for part in ("indptr", "indices", "data"))


def test_each_result_has_arrays_of_its_own(sparse):
    matrix = sp.csr_array(random_matrix(30))
    first, second, same, count = sparse.twice_and_itself(matrix)
    assert (first != matrix @ matrix).nnz == (second != first).nnz == (same != matrix).nnz == 0 and count == first.nnz


def test_a_changed_argument_gets_new_arrays(sparse):
    total = vector(2**50, {1: 10, 2**49: 20})
    changed = sparse.accumulate(vector(2**50, {0: 1, 1: 2}), total)
    assert list(changed.coordinates) == [0, 1, 2**49] and list(changed.values) == [1, 12, 20]
    assert list(total.values) == [10, 20] and "const sinter_vector_i64 *arg0, sinter_vector_i64 *arg1" in sparse.header


def test_failures_are_statuses(sparse):
    wide, matrix = sp.csr_array(np.ones((2, 3))), sp.csc_array([[2**62, 1], [2**62, 1], [-(2**62), 1]])
    assert status_of(sparse.product, wide, wide) == status_of(sparse.fixed, wide.T) == "SHAPE"
    assert list(sparse.divide(matrix, vector(3, {0: 1, 1: 1, 2: 1}), 2).values) == [2**61, 1]
    assert status_of(sparse.divide, matrix, vector(3, {0: 1, 1: 1}), 2) == "OVERFLOW"
    assert status_of(sparse.divide, matrix, vector(3, {0: 1}), 0) == "DIVISION"
    for entries in [{2: 1, 1: 1}, {3: 1}, {-1: 1}]:
        assert status_of(sparse.divide, matrix, vector(3, entries), 1) == "STORAGE"
    for columns in [2**45, 2**60]:
        assert status_of(sparse.product, wide, sp.csr_array((3, columns))) == "MEMORY"
    assert np.array_equal(sparse.fixed(wide), np.ones((2, 3)))


def test_upstreams_dialects(upstream):
    a, b, c = (
        np.arange(rows * columns, dtype="f4").reshape(rows, columns) for rows, columns in [(5, 3), (3, 2), (5, 2)]
    )
    assert np.array_equal(upstream.matmul(a, b, c), a @ b + c) and c[1, 1] == 3
    small = np.arange(16.0).reshape(4, 4) * 1e-20
    corner, same = upstream.corner(small)
    assert np.array_equal(corner, small[1::2, 2:]) and np.array_equal(same, small)
    assert upstream.sum(np.array([1, 2, 3.5])) == 6.5
    entry, table = upstream.lookup(1)
    assert entry == 5 and list(table) == [4, 5, 6]
    assert upstream.numbers(True, -9, -4 + 0j, 0.25) == [True, 81, 2j, pytest.approx(0.8427008)]
    assert list(upstream.ones(2)) == [1, 1]


def test_upstreams_failures_are_statuses_too(upstream):
    square = np.ones((3, 3))
    assert status_of(upstream.matmul, square, square[:2], square) == status_of(upstream.corner, square) == "SHAPE"
    assert status_of(upstream.lookup, 3) == "INDEX"
    assert status_of(upstream.numbers, False, 0, 0j, 0) == "ASSERTION"
    assert status_of(upstream.ones, 2**61) == status_of(upstream.ones, 2**45) == "MEMORY"


UNCHECKED_UPSTREAM = """
!list = tensor<?xf64>
!table = tensor<?x?xf64>
func.func @add(%x: !table, %y: !table) -> !table {
  %sum = arith.addf %x, %y : !table
  return %sum : !table
}
func.func @reshape(%x: !list, %shape: tensor<2xi32>) -> !table {
  %y = tensor.reshape %x(%shape) : (!list, tensor<2xi32>) -> !table
  return %y : !table
}
func.func @expand(%x: !list, %rows: index, %columns: index) -> !table {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, %columns] : !list into !table
  return %y : !table
}
func.func @load(%x: memref<?xf64>, %at: index) -> f64 {
  %pair = vector.load %x[%at] : memref<?xf64>, vector<2xf64>
  %sum = vector.reduction <add>, %pair : vector<2xf64> into f64
  return %sum : f64
}
func.func @transfer(%x: !table, %row: index, %column: index) -> f64 {
  %zero = arith.constant 0.0 : f64
  %block = vector.transfer_read %x[%row, %column], %zero {in_bounds = [true, false]} : !table, vector<2x2xf64>
  %sum = vector.multi_reduction <add>, %block, %zero [0, 1] : vector<2x2xf64> to f64
  return %sum : f64
}
"""


def test_what_upstream_does_not_check_is_a_status(daemon):
    code, four, square = Compiled(daemon, UNCHECKED_UPSTREAM), [1, 2, 3, 4], [[1, 2], [3, 4]]
    assert code.reshape(four, [2, 2]).tolist() == code.expand(four, 2, 2).tolist() == square
    assert code.expand(four, 1, 4).tolist() == [four]
    for shape in (3, 3), (1, 2), (-2, -2):
        assert status_of(code.reshape, four, shape) == status_of(code.expand, four, *shape) == "SHAPE"
    assert status_of(code.expand, four, 2**62 + 1, 4) == status_of(code.add, np.zeros((0, 2)), square) == "SHAPE"
    assert code.load(four, 2) == 7 and code.transfer(square, 0, 1) == 6
    assert status_of(code.load, four, 3) == status_of(code.load, four, -1) == "INDEX"
    assert status_of(code.transfer, square, 1, 0) == status_of(code.transfer, square, 0, -1) == "INDEX"


@pytest.mark.parametrize(
    ("access", "total"),
    [
        ("%read = vector.maskedload %x[%row, %column], %mask, %zeros : !table, !mask, !lanes into !lanes", 11),
        ("%read = vector.expandload %x[%row, %column], %mask, %zeros : !table, !mask, !lanes into !lanes", 11),
        ("%read = vector.transfer_read %x[%row, %column], %zero, %mask {in_bounds = [true]} : !table, !lanes", 11),
        ("%read = vector.gather %x[%row, %column][%at], %mask, %zeros : !table, !at, !mask, !lanes into !lanes", 7),
        ("vector.maskedstore %x[%row, %column], %mask, %zeros : !table, !mask, !lanes", 0),
        ("vector.compressstore %x[%row, %column], %mask, %zeros : !table, !mask, !lanes", 0),
        ("vector.scatter %x[%row, %column][%at], %mask, %zeros : !table, !at, !mask, !lanes", 0),
    ],
)
def test_only_the_lanes_that_a_mask_lets_through_must_be_in_bounds(daemon, access, total):
    ir = f"""!table = memref<?x?xf64>
    !lanes = vector<4xf64>
    !mask = vector<4xi1>
    !at = vector<4xi32>
    func.func @f(%x: !table, %row: index, %column: index, %count: index) -> f64 {{
      %zero = arith.constant 0.0 : f64
      %zeros = arith.constant dense<0.0> : !lanes
      %at = arith.constant dense<[0, -3, 2, 99]> : !at
      %mask = vector.create_mask %count : !mask
      {access}
      %sum = vector.reduction <add>, {"%read" if total else "%zeros"} : !lanes into f64
      return %sum : f64
    }}"""
    code, table = Compiled(daemon, ir), [[1, 2, 3], [4, 5, 6]]
    assert code.f(table, 1, 1, 2) == total and code.f(table, 9, 9, 0) == 0
    for place in (1, 1, 3), (2, 0, 1), (0, -1, 1):
        assert status_of(code.f, table, *place) == "INDEX"


def test_a_transfer_down_a_column_is_checked(daemon):
    ir = """func.func @f(%x: memref<?x?xf64>, %row: index, %column: index) -> f64 {
      %zero = arith.constant 0.0 : f64
      %pair = vector.transfer_read %x[%row, %column], %zero
          {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>} : memref<?x?xf64>, vector<2xf64>
      %sum = vector.reduction <add>, %pair : vector<2xf64> into f64
      return %sum : f64
    }"""
    code, square = Compiled(daemon, ir), [[1, 2], [3, 4]]
    assert code.f(square, 0, 1) == 6
    assert status_of(code.f, square, 1, 1) == status_of(code.f, square, 0, 2) == "INDEX"


def test_ops_that_no_pass_of_upstreams_takes_apart(daemon):
    ir = """!rows = tensor<2x3xf64>
    !tiles = tensor<2x2x2xf64>
    func.func @f(%x: !rows, %low: f64, %high: f64) -> (!rows, !tiles, !rows, f64) {
      %rows = tensor.empty() : !rows
      %tiles = tensor.empty() : !tiles
      %soft = linalg.softmax dimension(1) ins(%x : !rows) outs(%rows : !rows) -> !rows
      %packed = linalg.pack %x padding_value(%low : f64) inner_dims_pos = [1] inner_tiles = [2] into %tiles
          : !rows -> !tiles
      %back = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [2] into %rows : !tiles -> !rows
      %zero = arith.constant 0.0 : f64
      %clamped = math.clampf %zero to [%low, %high] : f64
      return %soft, %packed, %back, %clamped : !rows, !tiles, !rows, f64
    }"""
    x = np.array([[0.0, 1, 2], [5, 4, 3]])
    soft, packed, back, clamped = Compiled(daemon, ir).f(x, 7, 9)
    assert np.allclose(soft, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
    assert packed.tolist() == [[[0, 1], [2, 7]], [[5, 4], [3, 7]]] and (back == x).all() and clamped == 7


@pytest.mark.parametrize(
    "body",
    [
        "%y = tosa.add %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>",
        """%zero = arith.constant 0 : index
        cf.br ^loop(%x, %zero : tensor<4xf32>, index)
        ^loop(%old: tensor<4xf32>, %count: index):
        %y = arith.addf %old, %x : tensor<4xf32>
        %again = arith.cmpi ne, %count, %zero : index
        cf.cond_br %again, ^loop(%y, %zero : tensor<4xf32>, index), ^done
        ^done:""",
        """%sparse = sparse_tensor.convert %x : tensor<4xf32> to tensor<4xf32, #vector>
        %zeros = arith.constant dense<0.0> : tensor<4xf32>
        %y = linalg.add ins(%sparse, %x : tensor<4xf32, #vector>, tensor<4xf32>)
                        outs(%zeros : tensor<4xf32>) -> tensor<4xf32>""",
    ],
)
def test_other_ways_to_double(daemon, body):
    ir = f"{ENCODINGS}func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {{ {body}\nreturn %y : tensor<4xf32> }}"
    assert list(Compiled(daemon, ir).f(np.array([1, 0, 3, 4]))) == [2, 0, 6, 8]


def test_the_object_exports_only_the_public_functions(daemon, tmp_path):
    (tmp_path / "code.o").write_bytes(daemon.post("/compile", None, SPARSE).ok().body)
    listing = subprocess.run(["nm", "-g", tmp_path / "code.o"], capture_output=True, text=True, check=True).stdout
    defined = re.findall(r"^\w+ \w (\S+)", listing, re.MULTILINE)
    assert defined == ["accumulate", "divide", "fixed", "product", "twice_and_itself"]
    libc = ctypes.CDLL("libc.so.6")
    assert all(hasattr(libc, name) for name in re.findall(r" U (\S+)", listing) if name != "_GLOBAL_OFFSET_TABLE_")


@pytest.mark.parametrize("language", ["c", "c++"])
def test_headers_go_together(daemon, tmp_path, language):
    odd = 'func.func @"a.b\\22"(%x: f64) { return }\nfunc.func @while() { return }'
    for number, ir in enumerate([SPARSE, SQUARE.replace("@main", "@square"), UPSTREAM, odd]):
        (tmp_path / f"{number}.h").write_text(daemon.post("/compile", {"emit": "header"}, ir).ok().text)
    source = "".join(f'#include "{number}.h"\n' for number in range(4))
    command = ["cc", "-x", language, "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-"]
    subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86 CPUs")
def test_a_cpu_changes_the_code_and_no_rounding(daemon):
    baseline, newer = (
        daemon.post("/compile", {"emit": "llvm-ir", "cpu": cpu}, SQUARE).ok().text for cpu in ["", "skylake"]
    )
    assert '"target-cpu"="x86-64"' in baseline and '"target-cpu"="skylake"' in newer
    assert "define" in newer and not re.search("fmuladd|contract|llvm.fma", newer)
    for cpu in ["skylark", "i386", "native", "a b"]:
        daemon.post("/compile", {"cpu": cpu}, SQUARE).problem(400, "CPU")


def test_replies_are_cached_and_the_same(daemon):
    first, second = (daemon.post("/compile", {"filename": "cached"}, SQUARE).ok() for _ in range(2))
    assert not first.was_cached and second.was_cached
    assert daemon.post("/compile", {"filename": "cached"}, SQUARE, headers=harness.NO_STORE).ok().body == first.body
    assert not daemon.post("/compile", {"filename": "cached", "parallel": "openmp"}, SQUARE).ok().was_cached


def test_upstreams_passes_run_first(daemon):
    assert Compiled(daemon, UPSTREAM, passes="linalg-generalize-named-ops,cse").sum(np.ones(4)) == 4
    daemon.post("/compile", {"passes": "canonicalise"}, UPSTREAM).problem(400, "did you mean 'canonicalize'")


@pytest.mark.parametrize(
    ("ir", "status", "phrase"),
    [
        (FOLDABLE.replace("addi", "addii"), 422, "<input>:3:"),
        (FOLDABLE.replace("func @f", "func private @f"), 422, "no public function"),
        (FOLDABLE.replace("@f", "@malloc"), 422, "@malloc has the name of a C function"),
        ("func.func @f(%x: tensor<*xf32>) { return }", 422, "C has no counterpart of 'tensor<*xf32>'"),
        ("func.func @f(%x: i32) -> i32 {\n%y = spirv.Not %x : i32\nreturn %y : i32 }", 422, "2:6: 'spirv.Not' cannot"),
        ('func.func @f() { "mine.op"() : () -> ()\nreturn }', 501, "dialect"),
    ],
)
def test_refusals(daemon, ir, status, phrase):
    daemon.post("/compile", None, ir).problem(status, phrase)


def test_the_command(daemon, tmp_path):
    (tmp_path / "kernel.mlir").write_text(SQUARE)
    for name, start in [("kernel.o", b"\x7fELF"), ("kernel.h", b"/* Made by"), ("kernel.ll", b"; ModuleID")]:
        subprocess.run(
            [BUILD / "sinter", "compile", "kernel.mlir", "--url", daemon.url, "-o", name], cwd=tmp_path, check=True
        )
        assert (tmp_path / name).read_bytes().startswith(start)
    command = [BUILD / "sinter", "compile", "--url", daemon.url]
    failed = subprocess.run(command, input=FOLDABLE.replace("addi", "addii"), capture_output=True, text=True)
    assert failed.returncode == 1 and ":3:" in failed.stderr


def test_with_no_toolchain_it_is_501(tmp_path, monkeypatch):
    shutil.copy(BUILD / "sinterd", tmp_path)
    monkeypatch.setattr(harness, "BUILD", tmp_path)
    with harness.Daemon() as alone:
        alone.post("/compile", None, SQUARE).problem(501, "sinter-mlir")


def test_the_manual_goes_from_an_expression_to_a_program(daemon, tmp_path):
    page = (ROOT / "docs/guides/compiling.md").read_text()
    blocks = {
        kind: re.findall(rf"^```{kind}\n(.*?)^```", page, re.MULTILINE | re.DOTALL) for kind in ("sh", "c", "text")
    }
    (tmp_path / "main.c").write_text(blocks["c"][0])
    script = "\n".join(blocks["sh"]).replace("localhost:8080", f"127.0.0.1:{daemon.port}")
    environment = {"PATH": f"{BUILD}:/usr/bin:/bin", "SINTER_URL": daemon.url}
    done = subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, blocks["text"][0]), done.stderr
