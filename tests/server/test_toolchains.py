"""sinter-mlir and teams' tools behind /optimize and sinter-opt, beside mlir-opt-22."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import harness
import pytest
from harness import NO_STORE, Daemon
from project import BUILD, ROOT
from samples import FOLDABLE

UPSTREAM = shutil.which("mlir-opt-22")
EXAMPLE = (BUILD / "tools/example-opt").resolve()
AFFINE = "func.func @f(%i: index) -> index { %j = affine.apply affine_map<(d) -> (d + 1)>(%i) return %j : index }\n"
WARNS = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.debug.emit_remark_at %root, "seen" : !transform.any_op
    transform.yield
  }
}"""
CRASHES = "func.func @f(%t: tensor<2xf32>) -> !shape.shape { %s = shape.shape_of %t : tensor<2xf32> -> !shape.shape return %s : !shape.shape }"  # noqa: E501
TOOLCHAINS = (f"--toolchain=plain={UPSTREAM}", f"--toolchain=example={EXAMPLE}")


@pytest.fixture(scope="module")
def daemon():
    with Daemon(*TOOLCHAINS) as started:
        yield started


def run(program, text, *flags, **variables):
    text = text.encode() if isinstance(text, str) else text
    done = subprocess.run([program, *flags], input=text, capture_output=True, env=os.environ | variables, timeout=60)
    return done.returncode, done.stdout, done.stderr


def ask(daemon, text, *flags, headers=NO_STORE, **query):
    return daemon.post("/optimize", [*query.items(), *(("flag", flag) for flag in flags)], text, headers=headers)


def transcript(daemon, text, *flags, **query):
    reply = ask(daemon, text, *flags, passes="", format="transcript", filename="<stdin>", **query).ok()
    line, rest = reply.body.split(b"\n", 1)
    status, log, output, _ = map(int, line.split())
    return status, rest[log : log + output], rest[:log]


def engine_of(reply):
    return reply.headers["Sinter-Engine"].split()[0]


def starts(daemon, engine):
    return daemon.metric(f'sinterd_toolchain_starts_total{{engine="{engine}"}}')


def test_auto_hands_over_caches_and_counts(start):
    daemon = start()
    assert engine_of(daemon.post("/optimize", body=FOLDABLE).ok()) == "sinter" and starts(daemon, "mlir-opt") == 0
    first, second = (daemon.post("/optimize", body=AFFINE).ok() for _ in range(2))
    assert first.body == second.body == run(UPSTREAM, AFFINE, "--canonicalize", "--cse")[1]
    assert (first.was_cached, second.was_cached) == (False, True) and first.headers["ETag"] == second.headers["ETag"]
    assert second.headers["Sinter-Engine"].startswith("mlir-opt 22.")
    assert daemon.metric('sinterd_engine_requests_total{engine="mlir-opt"}') == 2
    assert daemon.metric('sinterd_engine_requests_total{engine="sinter"}') == 1
    assert daemon.metric('sinterd_handovers_total{reason="dialect",name="affine"}') == 2


def test_large_equal_requests_and_jobs_are_handed_over_too(daemon):
    text = "".join(FOLDABLE.replace("@", f"@n{number}_") + "\n" for number in range(1500)) + AFFINE
    for query in ({"passes": "cse,lower-affine"}, {"flag": "--lower-affine", "engine": "mlir-opt"}):
        sent = [daemon.send("POST", "/optimize", query, text) for _ in range(4)]
        job = daemon.submit("/optimize", query, body=text + " ")
        expected = run(UPSTREAM, text, *["--cse"] * ("passes" in query), "--lower-affine")[1]
        assert [daemon.receive(connection).ok().body == expected for connection in sent] == [True] * 4
        daemon.await_job(job, "done")
        assert daemon.get(f"{job}/result").ok().body == expected
    sent = [daemon.send("POST", "/optimize", body=text) for _ in range(4)]
    assert len({(reply.ok().body, reply.headers["ETag"]) for reply in map(daemon.receive, sent)}) == 1


# After each, a plain run must be as if it had not been.
RUNS = [
    (AFFINE, "--lower-affine", "--convert-to-llvm", "--canonicalize=top-down=false"),
    (AFFINE, "--pass-pipeline=builtin.module(func.func(lower-affine))", "--verify-each=false"),
    (AFFINE, "--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-local-scope"),
    ('"team.op"() : () -> ()', "--allow-unregistered-dialect"),
    (f"{AFFINE}// ---\nnonsense\n// ---\n", "--split-input-file=// ---", "--output-split-marker=// =="),
    ("// expected-error@+1 {{is unknown}}\narith.addii", "--verify-diagnostics", "--split-input-file"),
    (AFFINE, "--emit-bytecode"),
    (AFFINE, "--cse", "--mlir-print-ir-after-all", "--mlir-print-value-users"),
    (WARNS, "--transform-interpreter", "--test-transform-dialect-erase-schedule"),
    ("llvm.func @f(!llvm.struct<\"name\", (i32)>)",),
    ("llvm.func @f(!llvm.struct<\"name\", (f32)>)",),
]  # fmt: skip
WITNESSES = [
    f"{AFFINE}// -----\n// expected-error {{{{none}}}}\n",
    'func.func @f() { "func.return"() {a = #team.a} : () -> () }',
]


def test_a_resident_is_upstream_to_the_byte_and_forgets_each_request(start):
    daemon = start()
    witnessed = [run(UPSTREAM, text)[1:] for text in WITNESSES]
    for text, *flags in RUNS:
        assert transcript(daemon, text, *flags, engine="mlir-opt") == run(UPSTREAM, text, *flags), flags
        assert [transcript(daemon, text, engine="mlir-opt")[1:] for text in WITNESSES] == witnessed, flags
    # For --version and --help-hidden; the resident; and one for the flags that belong to a process.
    assert starts(daemon, "mlir-opt") == 4


STRINGS = """func.func @f(%c: i1) {
  cf.assert %c, "a"  cf.assert %c, "b"  cf.assert %c, "c"
  vector.print str "x"  vector.print str "y"
  return
}"""
CONFLICTS = """func.func @f(%t: tensor<2xf32>, %x: f32, %i: index) -> (tensor<2xf32>, tensor<2xf32>, f32) {
  %constant = arith.constant dense<1.0> : tensor<2xf32>
  %u = tensor.insert %x into %t[%i] : tensor<2xf32>
  %v = tensor.insert %x into %constant[%i] : tensor<2xf32>
  %y = tensor.extract %t[%i] : tensor<2xf32>
  return %u, %v, %y : tensor<2xf32>, tensor<2xf32>, f32
}"""


@pytest.mark.parametrize("engine", ["auto", "mlir-opt", "example"])
@pytest.mark.parametrize(
    ("text", "flag"),
    [
        (STRINGS, "--convert-cf-to-llvm"),
        (STRINGS, "--convert-vector-to-llvm"),
        (CONFLICTS, "--one-shot-bufferize=test-analysis-only print-conflicts bufferize-function-boundaries"),
        (CONFLICTS, "--one-shot-bufferize=test-analysis-only print-conflicts"),
    ],
    ids=["assertions", "prints", "conflicts", "constants"],
)
def test_what_mlir_numbers_across_a_process_starts_again(daemon, engine, text, flag):
    expected = run(UPSTREAM, text, flag)
    assert expected[0] == 0 and b"_0" in expected[1]
    assert [transcript(daemon, text, flag, engine=engine) for _ in range(3)] == [expected] * 3


def transforming(*words):
    return f"""module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !transform.any_op) {{
        %f = transform.structured.match ops{{["func.func"]}} in %root : (!transform.any_op) -> !transform.any_op
        {" ".join(words)} : !transform.any_op
        transform.yield
      }}
    }}"""


PACKS = """func.func @f(%s: tensor<2x3x8xf32>, %d: tensor<2x3x1x8xf32>) -> tensor<2x3x1x8xf32> {
  %0 = linalg.pack %s outer_dims_perm = [0, 1, 2] inner_dims_pos = [2] inner_tiles = [8] into %d
    : tensor<2x3x8xf32> -> tensor<2x3x1x8xf32>
  return %0 : tensor<2x3x1x8xf32>
}""" + transforming("transform.apply_patterns to %f { transform.apply_patterns.linalg.decompose_pack_unpack }")
NAMES_A_DIALECT = transforming(
    'transform.apply_conversion_patterns to %f { transform.apply_conversion_patterns.dialect_to_llvm "omp" }',
    "with type_converter { transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter }",
)


def test_a_pattern_that_remembers_starts_again(daemon):
    expected = run(UPSTREAM, PACKS, "--transform-interpreter")
    assert expected[0] == 0 and b"linalg.pack " not in expected[1]
    assert [transcript(daemon, PACKS, "--transform-interpreter") for _ in range(3)] == [expected] * 3


def blob(digits):
    return f"""memref.global @g : memref<1xi8> = dense_resource<blob>
    {{-# dialect_resources: {{builtin: {{blob: "0x01000000{digits}"}}}},
         external_resources: {{team: {{a: true}}}} #-}}"""


@pytest.mark.parametrize(
    "flags",
    [
        ("--lower-affine", "--convert-to-llvm", "--canonicalize"),
        (
            "--pass-pipeline=builtin.module(func.func(lower-affine))",
            "--mlir-print-op-generic",
            "--mlir-print-debuginfo",
        ),
        ("--pass-pipeline=func.func(lower-affine)",),
        ("--transform-interpreter", "--allow-unregistered-dialect"),
        ("--lower-affine", "--split-input-file"),
        ("--convert-scf-to-openmp",),
    ],
)
def test_a_context_that_is_made_ahead_changes_no_answer(daemon, flags):
    """Equal flags, one request after another, are what makes sinter-mlir prepare one."""
    texts = [AFFINE, AFFINE, blob("07"), blob("09"), "team.op", '"team.op"() : () -> ()', "arith.addii", "", WARNS]
    texts += [text for text, *own_flags in RUNS if not own_flags] + WITNESSES + [NAMES_A_DIALECT]
    for text in texts:
        status, output, errors = transcript(daemon, text, *flags)
        expected = run(UPSTREAM, text, *flags)
        assert (min(status, 1), output, errors) == expected, text


def test_parameters_become_flags(daemon):
    text = f"{AFFINE}// ==\n{AFFINE}"
    flags = "--lower-affine", "--canonicalize=top-down=false", "--split-input-file=// ==", "--mlir-print-op-generic"
    query = {"input_split_marker": "// ==", "print_op_generic": "true"}
    for passes in (
        "lower-affine, canonicalize{top-down=false}",
        "func.func(lower-affine),canonicalize{top-down=false}",
    ):
        assert ask(daemon, text, passes=passes, **query).ok().body == run(UPSTREAM, text, *flags)[1]
    listed = {"ir": AFFINE, "flag": ["--lower-affine", "--canonicalize=disable-patterns=a,b"]}
    assert "arith.addi" in daemon.post("/optimize", json_body=listed).ok().json()["ir"]


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_bytecode_goes_in_and_out(daemon, engine):
    encoded = ask(daemon, FOLDABLE, "--emit-bytecode", passes="", engine=engine).ok()
    assert encoded.headers["Content-Type"] == "application/octet-stream"
    assert ask(daemon, encoded.body, passes="", engine=engine).ok().body == run(UPSTREAM, FOLDABLE)[1]
    ask(daemon, FOLDABLE, "--emit-bytecode", format="json", engine=engine).problem(400, "bytecode")


@pytest.mark.parametrize("engine", ["mlir-opt", "plain"])
def test_diagnostics_and_locations_have_the_inputs_name(daemon, engine):
    problem = ask(daemon, "\n  arith.addii", engine=engine, filename="a:b.mlir").problem(422, "a:b.mlir:2:3: custom op")
    assert problem["diagnostics"][0]["rendered"].endswith("is unknown\n  arith.addii\n  ^\n")
    located = ask(daemon, AFFINE, engine=engine, filename='q"s.mlir', print_debuginfo="true").ok().text
    assert 'loc("q\\22s.mlir":1:1)' in located and "stdin" not in located
    reply = ask(daemon, WARNS, passes="transform-interpreter", engine=engine).ok()
    assert reply.headers["Sinter-Note"] == "<input>:1:1: seen"


def test_refusals_say_what_would_serve(daemon):
    ask(daemon, AFFINE + "team.op").problem(501, "team", "--toolchain")
    ask(daemon, "team.op", passes="", engine="example").problem(501, "team", "--toolchain")
    ask(daemon, AFFINE, engine="sinter").problem(501, "affine", "mlir-opt")
    ask(daemon, AFFINE, engine="circt-opt").problem(501, "circt-opt", "example", "--toolchain")
    ask(daemon, AFFINE, engine=UPSTREAM).problem(400)
    ask(daemon, AFFINE, passes="count-operations").problem(501, "engine=example")
    ask(daemon, AFFINE, passes="graphblas-fuse", engine="plain").problem(501, "engine=sinter")
    ask(daemon, AFFINE, validate="true", engine="plain").problem(501, "validate")
    ask(daemon, AFFINE, passes="lower-afine").problem(400, "did you mean 'lower-affine'")
    ask(daemon, AFFINE, pipeline="any(func.func(cze))", engine="plain").problem(400, "did you mean 'cse'")
    ask(daemon, AFFINE, "--emit-bytecod", engine="plain").problem(400, "did you mean '--emit-bytecode'")


@pytest.mark.parametrize("engine", ["mlir-opt", "plain"])
def test_a_request_names_no_file(daemon, engine, tmp_path):
    private, target = tmp_path / "private", tmp_path / "target"
    private.write_text("a private line\n")
    names = "o irdl-file load-pass-plugin log-actions-to mlir-print-ir-tree-dir mlir-pass-pipeline-crash-reproducer"
    for name in names.split():
        ask(daemon, AFFINE, f"--{name}={target}", engine=engine).problem(400, "file or a plug-in")
    for flag in (str(private), f"@{private}", "--", f"--cse\0{private}", "--sinter-guard-rewrites"):
        ask(daemon, AFFINE, flag, engine=engine).problem(400)
    ask(daemon, AFFINE, passes=f"o{{{target}}}", engine=engine).problem(400)
    ask(daemon, AFFINE, passes=f"snapshot-op-locations{{filename={target}}}", engine=engine).problem(422)
    reply = ask(daemon, f'func.func @f() -> i32 {{ return loc("{private}":1:1) }}', engine=engine)
    assert reply.status == 422 and "private line" not in reply.text and not target.exists()


def test_the_example_is_resident_with_its_own_pass_and_flag(daemon):
    def counted(*flags):
        return ask(daemon, AFFINE, "--count-operations", *flags, engine="example").ok().text

    assert "example.count = 4" in counted() and "other.count = 4" in counted("--count-attribute=other.count")
    before = starts(daemon, "example")
    assert "example.count = 4" in counted() and "other.count = 4" in counted("--count-attribute=other.count")
    assert starts(daemon, "example") == before
    assert run(EXAMPLE, AFFINE, "--count-operations")[1].decode() == counted()
    engines = {engine["name"]: engine for engine in daemon.get("/passes").ok().json()["engines"]}
    assert [engines[name]["resident"] for name in ("mlir-opt", "plain", "example")] == [True, False, True]
    passes = {name: {one["name"]: one for one in engines[name]["passes"]} for name in ("mlir-opt", "plain", "example")}
    assert set(passes["example"]) - set(passes["plain"]) == {"count-operations"}
    assert passes["mlir-opt"] == passes["plain"]
    assert "top-down" in [option["name"] for option in passes["plain"]["canonicalize"]["options"]]
    assert {"acc-loop-tiling", "tosa-to-linalg-pipeline"} <= set(passes["plain"]) and "top-down" not in passes["plain"]


def test_a_resident_is_replaced_when_it_dies_or_leaves_a_file(start):
    daemon = start()
    ask(daemon, CRASHES, engine="mlir-opt").problem(502, "crashed", "Stack dump")
    ask(daemon, AFFINE).ok()
    lists = Path(f"/proc/{daemon.process.pid}/task").glob("*/children")
    (resident,) = [int(child) for listed in lists for child in listed.read_text().split()]
    os.kill(resident, signal.SIGKILL)
    ask(daemon, AFFINE).ok()
    before = starts(daemon, "mlir-opt")
    assert (
        "left.mlir" in ask(daemon, AFFINE, passes="snapshot-op-locations{filename=left.mlir}", print_debuginfo="1").text
    )
    assert "affine" not in ask(daemon, 'func.func @f() -> i32 { return loc("left.mlir":3:1) }', engine="mlir-opt").text
    assert starts(daemon, "mlir-opt") == before + 1


LEAKING = """#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "server/toolchains/sinter-resident.h"
int main(void) {
    SinterResidentRequest request;
    for (char byte = SINTER_RESIDENT_READY; write(3, &byte, 1) == 1 && read(3, &request, sizeof request) > 0; byte = 0)
        memset(malloc(40 << 20), 1, 40 << 20);
}"""


def test_a_resident_is_replaced_when_it_has_grown(start, tmp_path):
    subprocess.run(["cc", "-xc", "-", f"-I{ROOT}", "-o", tmp_path / "tool"], input=LEAKING.encode(), check=True)
    daemon = start(f"--toolchain=leaking={tmp_path}/tool")
    for kept in (1, 0, 1):
        ask(daemon, "", passes="", engine="leaking").ok()
        assert daemon.metric("sinterd_toolchain_idle_processes") == kept


def test_a_rebuilt_tool_or_library_never_gets_the_older_answer(start, tmp_path):
    def build(output, source, *flags):
        subprocess.run(["cc", "-xc", "-", "-o", tmp_path / output, *flags], input=source.encode(), check=True)

    def build_library(word):
        build("libword.so", f'const char *word(void) {{ return "{word}"; }}', "-shared", "-fPIC")

    def build_tool(form):
        source = f'#include <stdio.h>\nconst char *word(void);\nint main(void) {{ printf("{form}", word()); }}'
        build("tool", source, f"-L{tmp_path}", "-lword", "-Wl,-rpath,$ORIGIN")

    def answer():
        reply = ask(daemon, "", engine="own", headers={}).ok()
        return reply.text, reply.was_cached

    build_library("one")
    build_tool("%s")
    daemon = start(environment={**os.environ, "SINTERD_TOOLCHAIN": f"own={tmp_path}/tool,plain={UPSTREAM}"})
    assert [answer(), answer()] == [("one", False), ("one", True)]
    build_library("two")
    assert answer() == ("two", False)
    build_tool("%s!")
    assert answer() == ("two!", False)
    (tmp_path / "tool").touch()
    assert answer() == ("two!", True)
    (tmp_path / "libword.so").unlink()
    ask(daemon, "", engine="own").problem(501, "libword.so")


def test_a_folder_is_readable_and_in_the_key(start, tmp_path):
    (tmp_path / "share").mkdir()
    (tmp_path / "share/word").write_text("one\n")
    (tmp_path / "tool").write_text(f'#!/usr/bin/env sh\nread word <{tmp_path}/share/word; echo "$word"\n')
    (tmp_path / "tool").chmod(0o755)
    daemon = start(f"--toolchain=own={tmp_path}/tool:{tmp_path}/share")
    assert ask(daemon, "", engine="own", headers={}).ok().text == "one\n"
    (tmp_path / "share/word").write_text("two\n")
    assert ask(daemon, "", engine="own", headers={}).ok().text == "two\n"


@pytest.mark.parametrize(
    ("given", "words"),
    [("opt", "NAME=PATH"), ("a b=/bin/sh", "NAME=PATH"), ("auto=/bin/sh", "already"), ("a=/none", "cannot run")],
)
def test_a_wrong_toolchain_stops_the_start(tmp_path, given, words):
    status, _, errors = run(BUILD / "sinterd", "", "--listen=127.0.0.1:0", f"--data={tmp_path}", f"--toolchain={given}")
    assert status == 2 and words in errors.decode()


def test_without_sinter_mlir(start, tmp_path, monkeypatch):
    for program in ("sinterd", "sinter-opt"):
        shutil.copy(BUILD / program, tmp_path)
    monkeypatch.setattr(harness, "BUILD", tmp_path)
    daemon = start()
    for engine in ("auto", "mlir-opt"):
        ask(daemon, AFFINE, engine=engine).problem(501, "sinter-mlir", "not installed")
        status, _, errors = run(tmp_path / "sinter-opt", AFFINE, f"--engine={engine}")
        assert status == 7 and b"sinter-mlir" in errors
    assert "not installed" in daemon.get("/version").ok().json()["engines"][1]["reason"]
    assert b"LLVM" not in run("ldd", "", BUILD / "sinterd", BUILD / "sinter-opt")[1]


@pytest.mark.parametrize("has_daemon", [False, True])
def test_sinter_opt_hands_over(daemon, has_daemon, tmp_path):
    def ours(text, *flags, **variables):
        return run(BUILD / "sinter-opt", text, *flags, SINTER_URL=daemon.url * has_daemon, **variables)

    (tmp_path / "in.mlir").write_text(AFFINE)
    for text, *flags in [
        (AFFINE, "--canonicalize", "-lower-affine", "--cse", "--convert-to-llvm"),
        (FOLDABLE, "--emit-bytecode", "--canonicalize"),
        (AFFINE + "arith.addii", "--cse"),
        ("", tmp_path / "in.mlir", "--mlir-print-debuginfo"),
        (AFFINE, "--pass-pipeline=builtin.module(\nlower-affine)", "--mlir-print-ir-after=lower-affine"),
    ]:
        assert ours(text, *flags) == run(UPSTREAM, text, *flags), flags
    assert ours(AFFINE, "-o", tmp_path / "out") == (0, b"", b"")
    assert (tmp_path / "out").read_bytes() == run(UPSTREAM, AFFINE)[1]
    assert ours(AFFINE + "team.op")[0] == ours(AFFINE, "--engine=sinter")[0] == 7
    assert ours(AFFINE, "--lower-afine")[0] == 1
    status, output, _ = ours(AFFINE, "--count-operations", SINTER_ENGINE="example")
    assert (status, b"example.count" in output) == ((0, True) if has_daemon else (7, False))
