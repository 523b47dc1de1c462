"""Guarded, sinter-mlir prints what the built-in optimizer prints wherever upstream would change a result."""

import itertools
import shutil
import subprocess
from pathlib import Path

import pytest
from project import BUILD, ROOT

LIT = ROOT / "tests/core/passes/lit"
PARTS = Path(__file__).with_name("guarded.mlir").read_text().split("// -----\n")
CASES = {part.split("func.func @")[1].split("(")[0]: (part, "--canonicalize") for part in PARTS} | {
    name: ((LIT / name).read_text(), flag)
    for name, flag in {
        "arithmetic/guarded-rewrites.mlir": "--canonicalize",
        "control/guarded-patterns.mlir": "--canonicalize",
        "arithmetic/hoisting.mlir": "--loop-invariant-code-motion",
        "control/inlined-stack.mlir": "--inline",
    }.items()
}


def offsets_of_offsets():
    forms = ["addi {x}, {c}", "subi {x}, {c}", "subi {c}, {x}"]
    constants = [-128, -100, 1, 100]
    for number, (inner, outer, first, second) in enumerate(itertools.product(forms, forms, constants, constants)):
        yield f"""func.func @f{number}(%x: i8) -> i8 {{
          %c = arith.constant {first} : i8
          %d = arith.constant {second} : i8
          %0 = arith.{inner.format(x="%x", c="%c")} overflow<nsw, nuw> : i8
          %1 = arith.{outer.format(x="%0", c="%d")} overflow<nsw, nuw> : i8
          return %1 : i8
        }}"""


def loops_with_far_bounds():
    yield "func.func private @use(i8)"
    bounds = [-128, -100, -1, 0, 100, 127]
    kinds = [("", "nsw", step) for step in (1, 127)] + [("unsigned", "nuw", step) for step in (1, 127, -128, -100)]
    for number, ((sign, flag, step), first, last) in enumerate(itertools.product(kinds, [*bounds, None], bounds)):
        lower, upper = ("%x", "%sum") if first is None else ("%first", "%last")
        yield f"""func.func @f{number}(%x: i8) {{
          %first = arith.constant {first or 0} : i8
          %last = arith.constant {last} : i8
          %step = arith.constant {step} : i8
          %sum = arith.addi %x, %last overflow<{flag}> : i8
          scf.for {sign} %i = {lower} to {upper} step %step : i8 {{ func.call @use(%i) : (i8) -> () }}
          return
        }}"""


SPARSE = "!v = tensor<2xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>\n"
READS_AROUND_A_WRITE = """func.func @f(%t: !v, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %values = sparse_tensor.values %t : !v to memref<?xi64>
  scf.for %i = %0 to %n step %1 {
    %before = tensor.extract %t[%0] : !v
    %twice = arith.addi %before, %before : i64
    memref.store %twice, %values[%0] : memref<?xi64>
    %after = tensor.extract %t[%0] : !v
    memref.store %after, %values[%1] : memref<?xi64>
  }
  return
}"""

NAMED_IN_PROPERTIES = """
"other.user"() <{names = [@outside]}> : () -> ()
func.func @f() {
  "other.user"() <{name = @inside}> : () -> ()
  return
}
func.func private @outside() { return }
func.func private @inside() { return }
func.func private @unused() { return }
"""

CASES["erased_symbols"] = (NAMED_IN_PROPERTIES, "--symbol-dce")
CASES["inlined_symbols"] = (NAMED_IN_PROPERTIES, "--inline")
CASES["offsets"] = ("\n".join(offsets_of_offsets()), "--canonicalize")
CASES["trips"] = ("\n".join(loops_with_far_bounds()), "--canonicalize")
CASES["merged_reads"] = (SPARSE + READS_AROUND_A_WRITE, "--cse")
CASES["hoisted_reads"] = (SPARSE + READS_AROUND_A_WRITE, "--loop-invariant-code-motion")


def output(program, text, *flags):
    command = [BUILD / program, "--allow-unregistered-dialect", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    return done.stdout if done.returncode == 0 else done.stderr


@pytest.mark.parametrize("name", CASES)
def test_the_engines_agree_where_upstream_differs(name):
    text, flag = CASES[name]
    right = output("sinter-opt", text, flag, "--engine=sinter")
    assert right.startswith(("module", "#"))
    assert output("sinter-mlir", text, flag, "--sinter-guard-rewrites") == right
    assert output("sinter-mlir", text, flag) != right


def test_only_auto_is_guarded_and_one_process_serves_both(daemon):
    text = CASES["unsigned_casts"][0] + "func.func private @other(!llvm.ptr)\nllvm.func @g()"
    for engine, casts in [("auto", 2), ("mlir-opt", 0), ("auto", 2)]:
        reply = daemon.post("/optimize", {"engine": engine}, text, headers={"Cache-Control": "no-store"}).ok()
        assert reply.headers["Sinter-Engine"].startswith("mlir-opt") and reply.text.count("index_castui") == casts
        assert output("sinter-opt", text, "--canonicalize", "--cse", f"--engine={engine}") == reply.text
    assert daemon.metric("sinterd_toolchain_idle_processes") == 1


def test_a_sparse_tensor_is_a_value_again_in_the_next_request(daemon):
    text = (
        SPARSE
        + """func.func @f(%dense: tensor<2xi64>) -> (!v, !v) {
      %a = sparse_tensor.convert %dense : tensor<2xi64> to !v
      %b = sparse_tensor.convert %dense : tensor<2xi64> to !v
      bufferization.dealloc_tensor RELEASED
      return %a, %b : !v, !v
    }"""
    )
    for released, conversions in [("%a : !v", 2), ("%dense : tensor<2xi64>", 1)]:
        reply = daemon.post("/optimize", body=text.replace("RELEASED", released)).ok()
        assert reply.text.count("sparse_tensor.convert") == conversions


def test_a_filled_tensor_that_is_written_is_read_again():
    text = (
        SPARSE
        + """func.func @f(%t: !v, %x: i64, %y: i64, %i: index) -> i64 {
      %filled = linalg.fill ins(%x : i64) outs(%t : !v) -> !v
      %values = sparse_tensor.values %filled : !v to memref<?xi64>
      memref.store %y, %values[%i] : memref<?xi64>
      %entry = tensor.extract %filled[%i] : !v
      return %entry : i64
    }"""
    )
    assert "tensor.extract" in output("sinter-opt", text, "--canonicalize")
    assert "tensor.extract" not in output("sinter-mlir", text, "--canonicalize")


@pytest.mark.parametrize(("trips", "is_hoisted"), [("%n", False), ("4", True)])
def test_remainders_and_stores_stay_in_an_affine_loop_that_may_not_run(trips, is_hoisted):
    text = f"""func.func @f(%x: index, %n: index, %out: memref<?xindex>) {{
      affine.for %i = 0 to {trips} {{
        %square = arith.muli %x, %x : index
        %rest = arith.remui %square, %n : index
        %sum = arith.addi %rest, %x : index
        %product = arith.muli %sum, %i : index
        affine.store %x, %out[0] : memref<?xindex>
      }}
      return
    }}"""
    result = output("sinter-opt", text, "--affine-loop-invariant-code-motion")
    assert result.startswith("module") and result.index("arith.muli") < result.index("affine.for")
    for op in "arith.remui", "arith.addi", "affine.store":
        assert (result.index(op) < result.index("affine.for")) == is_hoisted


@pytest.mark.parametrize("case", ["300", "256", "-129", "0x100", "300 // why\n", "255", "-128", "0xff", "0200"])
def test_a_case_must_fit_its_flag_in_a_module_that_is_handed_over(case):
    text = f"""func.func @f(%flag: i8, %i: index) {{
      %j = affine.apply affine_map<(d) -> (d + 1)>(%i)
      cf.switch %flag : i8, [default: ^a, 1: ^a, // 999: ^a
                             {case}: ^a] {{note = "\\" 999: ^a"}}
    ^a:
      return
    }}"""
    fits = case in ("255", "-128", "0xff", "0200")
    assert ("cf.switch %arg0" if fits else "does not fit the flag's 8 bits") in output("sinter-opt", text)
    assert output("sinter-mlir", text).startswith("#map")


def test_a_clamp_keeps_its_bounds_whether_or_not_it_is_expanded():
    text = """func.func @f(%x: f32, %low: f32, %high: f32) -> f32 {
      %y = math.clampf %x to [%low, %high] : f32
      return %y : f32
    }"""
    expanded = output("sinter-opt", text, "--math-expand-ops")
    assert "minimumf %arg0, %arg2" in expanded and "maximumf %0, %arg1" in expanded
    assert "clampf %arg0 to [%arg1, %arg2]" in output("sinter-opt", text, "--math-expand-ops=ops=tanh")
    assert "minimumf %arg0, %arg1" in output("sinter-mlir", text, "--math-expand-ops")


LARGEST = 2**63 - 1


def applying(*expressions):
    """Each takes the one before it as `d`."""
    lines = [
        f"%{at + 1} = affine.apply affine_map<(d)[e] -> ({text})>(%{at})[%e]" for at, text in enumerate(expressions)
    ]
    return f"func.func @f(%0: index, %e: index) -> index {{ {' '.join(lines)} return %{len(lines)} : index }}"


@pytest.mark.parametrize(
    "expressions",
    [
        [f"(d + {LARGEST} + 5) floordiv 4"],
        [f"(d - {LARGEST} - 5) mod 3"],
        [f"(d * {2**62} * 4) ceildiv 8"],
        [f"(d * {2**62} + d * {2**62}) floordiv 8"],
        [f"((d floordiv 2048) * {2**62} * 4) floordiv 8"],
        [f"((d mod 1009) * {2**62} * 4) floordiv 8"],
        [f"(d mod (64 - e) + {LARGEST} + 5) floordiv 4"],
        [f"d + {LARGEST}", "(d + 5) floordiv 4"],
        [f"d * {2**62}", "(d * 2) floordiv 8"],
    ],
)
def test_affine_constants_that_would_wrap_are_refused(daemon, expressions, tmp_path):
    daemon.post("/optimize", None, applying(*expressions)).problem(422, "must fit 64 bits")
    command = [BUILD / "sinter-opt", "--canonicalize", "-o", tmp_path / "out"]
    done = subprocess.run(command, input=applying(*expressions), capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "must fit 64 bits" in done.stderr and not (tmp_path / "out").exists()


def test_an_affine_expression_is_not_flattened_where_that_would_wrap():
    assert str(2**62) in output("sinter-opt", applying(f"((d * {2**62} + e) * 4) floordiv 8"), "--canonicalize")


@pytest.mark.parametrize(
    "expressions",
    [
        [f"(d + {LARGEST - 5} + 5) floordiv 4"],
        [f"d + {LARGEST}", "(d - 5) mod 3"],
        [f"((d * {2**60} + e) * 4) floordiv 8"],
        [f"d * {2**61}", "(d * 2) ceildiv 8"],
    ],
)
def test_affine_constants_that_fit_are_merged_as_upstream_does(expressions):
    text = applying(*expressions)
    assert output("sinter-opt", text, "--canonicalize") == output(shutil.which("mlir-opt-22"), text, "--canonicalize")
