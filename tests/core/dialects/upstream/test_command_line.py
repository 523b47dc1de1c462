"""sinter-opt's flags, streams and exit statuses, beside mlir-opt-22's where it has them."""

import subprocess

import pytest
from project import BUILD

MODULE = """\
#shift = affine_map<(i) -> (i + 1)>
func.func @f(%a: i32 loc("front.py":3:4), %m: memref<4xi32, #shift>) -> i32 {
  %zero = arith.constant 0 : i32
  %b = arith.addi %a, %zero : i32 loc(#late)
  %c = arith.muli %b, %b : i32 loc(#late)
  %d = arith.muli %b, %b : i32
  %e = arith.subi %c, %d : i32
  return %e : i32
}
module @inner {
  func.func @g(%a: i32) -> i32 {
    %b = arith.andi %a, %a : i32
    return %b : i32
  }
}
#late = loc("front.py":9:1)
"""


CONSTANTS = f"""\
%three = arith.constant dense<[4, 5, 6]> : tensor<3xi16>
%splat = arith.constant dense<7> : tensor<500xi16>
%sparse = arith.constant sparse<[[0], [2], [5]], [1.0, 2.0, 3.0]> : tensor<8xf32>
%long = arith.constant dense<{list(range(101))}> : tensor<101xi8>
"""


def run(*flags, text=MODULE, program=BUILD / "sinter-opt"):
    content = text if isinstance(text, bytes) else text.encode()
    done = subprocess.run([program, *flags], input=content, capture_output=True, timeout=60)
    return done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace")


@pytest.mark.parametrize(
    "flags",
    [
        "-cse -canonicalize",
        "- --canonicalize --cse -o -",
        "--canonicalize=top-down=false",
        "--canonicalize=max-iterations=1",
        "--canonicalize=max-num-rewrites=0",
        "--pass-pipeline=builtin.module(func.func(canonicalize{region-simplify=aggressive},cse))",
        "-p builtin.module(builtin.module(any(canonicalize)))",
        "--pass-pipeline=builtin.module()",
        "--mlir-print-debuginfo",
        "--mlir-print-debuginfo --cse --canonicalize",
        "--mlir-print-debuginfo --mlir-print-local-scope",
        "--mlir-print-debuginfo --mlir-print-op-generic",
        "--mlir-print-local-scope --split-input-file",
        "--mlir-print-ir-after-all --mlir-disable-threading --cse --canonicalize",
        "--mlir-print-ir-before=cse --mlir-disable-threading -p builtin.module(func.func(canonicalize,cse))",
        "--verify-each=false --cse",
        "--mlir-print-ir-after-all --mlir-print-ir-module-scope --mlir-disable-threading -p builtin.module(any(cse))",
        "--verify-region-info --color --mlir-print-stacktrace-on-diagnostic --mlir-timing-display=list",
    ],
)
def test_same_as_upstream(flags):
    expected = run(*flags.split(), program="mlir-opt-22")
    assert expected[0] == 0
    assert run(*flags.split()) == expected


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("--split-input-file", "module {}\n// -----\nbad\n// -----\nmodule @b {}\n"),
        ("--split-input-file=//CUT --output-split-marker=//JOIN", "module {}\n//CUT\nmodule @b {}\n"),
        ("--verify-diagnostics", '// expected-error@+1 {{undeclared}}\n%a = "arith.negf"(%b) : (f32) -> f32\n'),
        ("--verify-diagnostics", '%a = "arith.negf"(%b) : (f32) -> f32 // expected-error-re {{use of {{.*}} name}}\n'),
        ("--verify-diagnostics", '%a = "arith.negf"(%b) : (f32) -> f32 // expected-error-re {{use.of}}\n'),
        (
            "--verify-diagnostics",
            "// expected-note@below {{existing}}\nfunc.func private @a()\n"
            "func.func private @a()\n// expected-error@above {{redef}}\n",
        ),
        ("--verify-diagnostics", "func.func private @a()\nfunc.func private @a() // expected-error {{redef}}\n"),
        (
            "--verify-diagnostics=only-expected",
            "func.func private @a()\nfunc.func private @a() // expected-error {{redef}}\n",
        ),
        ("--split-input-file --mlir-print-debuginfo", "\n// -----\nfunc.func private @a()\n  // -----\n"),
        ("--mlir-elide-elementsattrs-if-larger=2", CONSTANTS),
        ("--mlir-elide-elementsattrs-if-larger=3", CONSTANTS),
        ("--mlir-elide-elementsattrs-if-larger=few", CONSTANTS),
        ("--mlir-print-elementsattrs-with-hex-if-larger=2", CONSTANTS),
        ("--mlir-print-elementsattrs-with-hex-if-larger=-1", CONSTANTS),
        ("--verify-diagnostics", "module {} // expected-warning {{never}}\n"),
        ("", ""),
        ("--pass-pipeline=cse", MODULE),
        ("--pass-pipeline=func.func(cse)", MODULE),
        ("--pass-pipeline=builtin.module(cse", MODULE),
        ("--pass-pipeline=builtin.module(cse) --cse", MODULE),
        ("--canonicalize=depth=1", MODULE),
        ("no-such-file.mlir", MODULE),
    ],
)
def test_same_status_and_output(flags, text):
    assert run(*flags.split(), text=text)[:2] == run(*flags.split(), text=text, program="mlir-opt-22")[:2]


def test_an_unknown_dialect_has_a_status_of_its_own():
    assert run(text='"x.y"() : () -> ()')[:2] == (7, "")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--canonicalise", "did you mean '--canonicalize'?"),
        ("--pass-pipeline=builtin.module(cze)", "did you mean 'cse'?"),
        ("--canonicalize=topdown=true", "did you mean 'top-down'?"),
        ("--canonicalize=max-iterations=many", "must be an integer, not 'many'"),
        ("--syntax=2019", "must be auto, current or 2022"),
    ],
)
def test_wrong_flag_is_named(flag, message):
    status, output, errors = run(flag)
    assert (status, output) == (1, "")
    assert message in errors


def test_diagnostic_has_place_source_line_and_caret():
    assert run(text="module {\n\t%a = arith.negf %b : f32\n}\n")[2] == (
        "<stdin>:2:18: error: use of undeclared SSA value name\n\t%a = arith.negf %b : f32\n\t                ^\n"
    )


def test_unknown_custom_form_points_to_generic_form():
    errors = run("--allow-unregistered-dialect", text="linalg.fill")[2]
    assert "'linalg.fill'" in errors and "in generic form" in errors


def test_failed_run_leaves_the_output_file_alone(tmp_path):
    target = tmp_path / "out.mlir"
    assert run("-o", target, text="bad")[0] == 1 and not target.exists()
    assert run("-o", target)[:2] == (0, "") and target.read_text() == run()[1]


def test_files_as_windows_saves_them():
    assert run(text=b"\xef\xbb\xbf" + MODULE.replace("\n", "\r\n").encode()) == run()
    assert "save the file as UTF-8" in run(text=MODULE.encode("utf-16"))[2]


def test_timing_names_each_pass():
    errors = run("--mlir-timing", "--cse", "--canonicalize")[2]
    assert all(f"%)  {name}\n" in errors for name in ["Parser", "CSE", "Canonicalizer", "Output", "Total"])


def test_nesting_is_bounded():
    nest = lambda depth: '"x.y"() ({' * depth + "}) : () -> ()" * depth  # noqa: E731
    assert run("--allow-unregistered-dialect", "--canonicalize", "--cse", text=nest(500))[0] == 0
    status, _, errors = run("--allow-unregistered-dialect", text=nest(200_000))
    assert status == 1 and "deeper than the limit of 512" in errors


def test_cycle_of_uses_in_a_graph_region_ends():
    text = "%one = arith.constant 1 : i32\n%a = arith.addi %b, %one : i32\n%b = arith.addi %a, %one : i32\n"
    assert run("--allow-unregistered-dialect", "--canonicalize", text=text + '"x.use"(%a) : (i32) -> ()')[0] == 0
