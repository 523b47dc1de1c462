"""What random chains do not reach: dense tensors, views, calls, lifetimes, the loops' shape, and refusals."""

import pytest
from core.execute.programs import first_error, output_of, sinter_opt
from core.passes.lower.random_chains import ENCODINGS
from harness import Daemon
from samples import SQUARE, npz, random_matrix

TYPES = f"{ENCODINGS}!matrix = tensor<?x?xf64, #csr>\n!vector = tensor<?xi64, #vector>\n"
ANCHOR = "func.func private @anchor(%a: !matrix) { return }\n"

FUNCTIONS = {
    "dense": """func.func @f(%a: tensor<?x3xi32>, %at: index, %x: i32) -> (tensor<?x3xi32>, tensor<?x3xi32>, tensor<?x3x1xi32>) {
      %zero = arith.constant 0 : index
      %rows = tensor.dim %a, %zero : tensor<?x3xi32>
      %made = tensor.generate %rows { ^bb0(%i: index, %j: index):
        %element = tensor.extract %a[%i, %zero] : tensor<?x3xi32>
        %column = arith.index_cast %j : index to i32
        %quotient = arith.divsi %element, %x : i32
        %sum = arith.addi %quotient, %column : i32
        tensor.yield %sum : i32 } : tensor<?x3xi32>
      %changed = tensor.insert %x into %made[%zero, %zero] : tensor<?x3xi32>
      %pair = tensor.from_elements %x, %x : tensor<2xi32>
      %listed = arith.constant sparse<[[1], [1]], [7, 8]> : tensor<2xi32>
      %sum = arith.xori %pair, %listed : tensor<2xi32>
      %sliced = tensor.insert_slice %sum into %a[0, 0] [1, 2] [1, 2] : tensor<2xi32> into tensor<?x3xi32>
      %both = arith.subi %sliced, %made : tensor<?x3xi32>
      %deep = tensor.expand_shape %both [[0], [1, 2]] output_shape [%rows, 3, 1] : tensor<?x3xi32> into tensor<?x3x1xi32>
      graphblas.print %deep, %at {strings = ["deep ", " at ", "."]} : tensor<?x3x1xi32>, index
      return %made, %changed, %deep : tensor<?x3xi32>, tensor<?x3xi32>, tensor<?x3x1xi32> }""",  # noqa: E501
    "views": """func.func @f(%v: !vector, %x: i64) -> i64 {
      %zero = arith.constant 0 : index
      %alias = graphblas.apply %v {apply_operator = "identity"} : (!vector) to !vector
      %values = sparse_tensor.values %alias : !vector to memref<?xi64>
      %places = sparse_tensor.coordinates %v {level = 0 : index} : !vector to memref<?xi64>
      %first = memref.load %places[%zero] : memref<?xi64>
      memref.copy %places, %values : memref<?xi64> to memref<?xi64>
      memref.store %x, %values[%zero] : memref<?xi64>
      return %first : i64 }""",
    "calls": """func.func private @same(%v: !vector) -> !vector { return %v : !vector }
      func.func @double(%v: !vector) {
        graphblas.update %v -> %v {accumulate_operator = "plus"} : !vector -> !vector
        return }
      func.func @f(%v: !vector, %kept: !vector) -> !vector {
        %alias = call @same(%v) : (!vector) -> !vector
        call @double(%alias) : (!vector) -> ()
        return %kept : !vector }""",
    "coordinates": """func.func @f(%a: !matrix) -> !matrix {
      %rows = graphblas.num_rows %a : !matrix
      %places, %values = graphblas.to_coo %a : !matrix to tensor<?x?xindex>, tensor<?xf64>
      %count = graphblas.num_vals %a : !matrix
      %one = arith.constant 1 : index
      %swapped = tensor.generate %count { ^bb0(%i: index, %j: index):
        %other = arith.subi %one, %j : index
        %place = tensor.extract %places[%i, %other] : tensor<?x?xindex>
        tensor.yield %place : index } : tensor<?x2xindex>
      %b = graphblas.from_coo %swapped, %values[%rows, %rows] : tensor<?x2xindex>, tensor<?xf64> to !matrix
      return %b : !matrix }""",
    "regions with effects and tensors": """func.func @f(%a: tensor<?x?xf32, #csc>, %v: !vector) -> tensor<?x?xf32, #csc> {
      %b = graphblas.apply_generic %a : tensor<?x?xf32, #csc> to tensor<?x?xf32, #csc> {
      ^bb0(%x: f32, %row: index, %column: index):
        %top = graphblas.top_k %v, %row : !vector, index to !vector
        graphblas.print %x, %column, %top {strings = []} : f32, index, !vector
        graphblas.yield transform_out %x : f32 }
      return %b : tensor<?x?xf32, #csc> }""",  # noqa: E501
    "functions of complex numbers": """!complex = tensor<?xcomplex<f64>, #vector>
      func.func @f(%z: !complex) -> !complex {
        %tangent = graphblas.apply %z {apply_operator = "tan"} : (!complex) to !complex
        graphblas.print %tangent {strings = []} : !complex
        return %tangent : !complex }""",
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_validates(name):
    done = sinter_opt(TYPES + FUNCTIONS[name], "--graphblas-lower", "--validate")
    assert done.returncode == 0 and "not validated" not in done.stderr, done.stderr
    assert "tensor<" not in done.stdout
    assert output_of(done.stdout) == done.stdout


def test_only_an_argument_that_may_change_comes_back():
    signature = next(
        line for line in output_of(TYPES + FUNCTIONS["calls"], "--graphblas-lower").splitlines() if "@f(" in line
    )
    assert signature.count("sinter.argument") == signature.count("sinter.argument = 0") == 1


def test_a_fused_chain_is_one_loop_nest():
    text = f"""{TYPES}func.func @f(%a: !matrix, %k: index) -> f64 {{
      %c = graphblas.matrix_multiply %a, %a {{semiring = "plus_times"}} : (!matrix, !matrix) to !matrix
      %top = graphblas.top_k %c, %k : !matrix, index to !matrix
      %sum = graphblas.reduce_to_scalar %top {{aggregator = "plus"}} : !matrix to f64
      return %sum : f64 }}"""
    apart, fused = (output_of(text, *passes, "--graphblas-lower") for passes in ([], ["--graphblas-fuse"]))
    assert [lowered.count("\n      scf.parallel") for lowered in (apart, fused)] == [3, 1]
    assert [lowered.count("call @sinter.release") for lowered in (apart, fused)] == [3, 1]


def test_a_module_with_nothing_sparse_stays():
    text = "func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> { return %a : tensor<2xi32> }"
    assert output_of(text, "--graphblas-lower") == output_of(text)


@pytest.mark.parametrize(
    ("op", "fits", "wraps"),
    [
        ("arith.addi", 27, 28),
        ("arith.muli", 1, 2),
        ("arith.subi", -27, -28),
        ("arith.shli", 0, 1),
        ("math.ipowi", 1, 2),
    ],
)
def test_scalar_integers_stay_exact(op, fits, wraps):
    def program(right):
        return f"""module attributes {{graphblas.exact_integers}} {{
          func.func @f(%x: i8, %y: i8) -> i8 {{ %z = {op} %x, %y : i8\nreturn %z : i8 }}
          func.func @main() -> i8 {{ %x = arith.constant 100 : i8\n%y = arith.constant {right} : i8
            %z = call @f(%x, %y) : (i8, i8) -> i8\nreturn %z : i8 }} }}"""

    assert output_of(program(fits), "--graphblas-lower", "--run=main") == output_of(program(fits), "--run=main")
    assert "assertion failed: integer overflow" in first_error(program(wraps), "--graphblas-lower", "--run=main")


def test_a_structure_broken_through_a_view_is_refused():
    text = f"""{TYPES}func.func @main() {{
      %zero = arith.constant 0 : index
      %far = arith.constant 99 : i64
      %dense = arith.constant dense<[1, 2]> : tensor<2xi64>
      %v = sparse_tensor.convert %dense : tensor<2xi64> to !vector
      %places = sparse_tensor.coordinates %v {{level = 0 : index}} : !vector to memref<?xi64>
      memref.store %far, %places[%zero] : memref<?xi64>
      graphblas.print %v {{strings = []}} : !vector
      return }}"""
    assert "coordinates do not ascend" in first_error(text, "--graphblas-lower", "--run=main")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            """func.func @f(%a: !matrix, %p: f64, %generator: !llvm.ptr) -> !matrix {
            %b = graphblas.select %a, %p, %generator {selector = "probability"} : !matrix, f64, !llvm.ptr to !matrix
            return %b : !matrix }""",
            "'graphblas.select' op cannot be lowered: \"probability\"",
        ),
        (
            """func.func private @random_double(!llvm.ptr) -> f64
            func.func @f(%g: !llvm.ptr) -> f64 {
            %x = call @random_double(%g) : (!llvm.ptr) -> f64\nreturn %x : f64 }""",
            "'func.call' op cannot be lowered: @random_double",
        ),
        (
            """func.func @f(%a: !matrix) -> memref<?xf64> { %view = sparse_tensor.values %a : !matrix to memref<?xf64>
            return %view : memref<?xf64> }""",
            "'func.return' op cannot be lowered: a view",
        ),
        ("func.func @f(%a: tensor<*xf64>) { return }", "'tensor<*xf64>' has no rank"),
    ],
)
def test_what_cannot_be_lowered_is_named(function, message):
    assert message in first_error(TYPES + ANCHOR + function, "--graphblas-lower")


def test_run_takes_and_gives_tensors_after_lowering():
    files = {"program": SQUARE, "arg0": npz(random_matrix(20))}
    with Daemon() as daemon:
        usual, lowered = (
            daemon.post("/run", {"passes": passes, "format": "mtx"}, files=files).ok().text
            for passes in ("", "graphblas-lower")
        )
    assert lowered == usual
