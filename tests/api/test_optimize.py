"""POST /optimize."""

import json

import pytest
from samples import FOLDABLE, FOLDED, many_functions

BROKEN = "func.func @f() {\n  %x = arith.addi %y, %y : i32\n  return\n}\n"


@pytest.mark.parametrize(
    "content_type", ["text/plain", "application/x-www-form-urlencoded", "application/octet-stream"]
)
def test_text_gets_text(daemon, content_type):
    reply = daemon.post("/optimize", {"passes": "canonicalize"}, FOLDABLE, headers={"Content-Type": content_type})
    assert reply.ok().text.strip() == FOLDED and reply.headers.get_content_type() == "text/plain"


def test_part_gets_text(daemon):
    assert daemon.post("/optimize", files={"ir": FOLDABLE}, fields={"passes": "canonicalize"}).text.strip() == FOLDED


def test_json_gets_json(daemon):
    reply = daemon.post("/optimize", json_body={"ir": FOLDABLE, "passes": ["canonicalize", "cse"], "terse": True})
    answer = reply.ok().json()
    assert answer["ir"].strip() == FOLDED and answer["diagnostics"] == []
    assert answer["statistics"] == {"operations_before": 4, "operations_after": 2}


def test_format_and_accept_override_the_mirror(daemon):
    assert "ir" in daemon.post("/optimize", {"format": "json"}, FOLDABLE).json()
    assert (
        "ir"
        in daemon.post("/optimize", None, FOLDABLE, headers={"Accept": "text/plain;q=0.5, application/json"}).json()
    )
    assert daemon.post("/optimize", json_body={"ir": FOLDABLE}, headers={"Accept": "text/plain"}).text.strip() == FOLDED


def test_default_passes_empty_passes_and_pipeline(daemon):
    assert daemon.post("/optimize", None, FOLDABLE).text.strip() == FOLDED
    assert "arith.addi" in daemon.post("/optimize", {"passes": ""}, FOLDABLE).text
    assert (
        daemon.post("/optimize", {"pipeline": "builtin.module(func.func(canonicalize))"}, FOLDABLE).text.strip()
        == FOLDED
    )
    daemon.post("/optimize", {"passes": "cse", "pipeline": "builtin.module(cse)"}, FOLDABLE).problem(400, "not both")


def test_empty_body_is_an_empty_module(daemon):
    assert daemon.post("/optimize", None, b"").ok().text.split() == ["module", "{", "}"]


@pytest.mark.parametrize("count", [100, 12_000])
def test_large_input_in_every_envelope(daemon, count):
    source = many_functions(count)
    text = daemon.post("/optimize", None, source).ok().text
    assert text.count("func.func") == count and "arith" not in text
    headers = {"Cache-Control": "no-store"}
    assert daemon.post("/optimize", files={"ir": source}, headers=headers).ok().text == text
    assert daemon.post("/optimize", json_body={"ir": source}, headers=headers).ok().json()["ir"] == text


def test_bad_ir_names_its_place(daemon):
    problem = daemon.post("/optimize", files={"ir": ("kernel.mlir", BROKEN)}).problem(422, "kernel.mlir:2:")
    first = problem["diagnostics"][0]
    assert (first["severity"], first["file"], first["line"]) == ("error", "kernel.mlir", 2) and first["column"] > 1
    assert "arith.addi %y, %y" in first["rendered"] and "^" in first["rendered"]
    daemon.post("/optimize", {"filename": "other.mlir"}, BROKEN).problem(422, "other.mlir:2:")


def test_bytes_that_are_not_utf8_leave_the_problem_valid(daemon):
    reply = daemon.post("/optimize", None, b"func.func \xff\xc3(\x00\x01 \xed\xa0\x80")
    assert json.loads(reply.body.decode("utf-8"))["status"] == 422


def test_unknown_pass(daemon):
    daemon.post("/optimize", {"passes": "canonicalise"}, FOLDABLE).problem(400, "canonicalise")


def test_split_input_keeps_the_parts_that_succeed(daemon):
    problem = daemon.post("/optimize", {"split_input_file": "true"}, f"{FOLDABLE}// -----\n{BROKEN}").problem(422)
    assert FOLDED in problem["ir"]


def test_ir_dumps_are_in_the_json_reply(daemon):
    query = {"passes": "cse", "print_ir_after_all": "true"}
    assert "IR Dump After" in daemon.post("/optimize", query, json_body={"ir": FOLDABLE}).ok().json()["log"]
    assert "format=json" in daemon.post("/optimize", query, FOLDABLE).ok().headers["Sinter-Note"]


def test_passes_lists_what_optimize_takes(daemon):
    known = daemon.get("/passes").ok().json()
    assert "arith.addi" in next(row for row in known["dialects"] if row["name"] == "arith")["operations"]
    assert {"canonicalize", "cse", "graphblas-fuse"} <= {row["name"] for row in known["passes"]}
    for row in known["passes"]:
        daemon.post("/optimize", {"passes": row["name"]}, FOLDABLE).ok()
