"""The Optimize screen, in Chromium."""

import re
import subprocess

import pytest
from browser import AWKWARD_NAME, MARKUP, downloaded, wait_until, write
from samples import FOLDABLE, FOLDED, many_functions


def test_output_follows_the_text_and_the_pass_picker(page, run_curl, tmp_path):
    page.open()
    assert re.fullmatch(r"4 → 2 ops in [\d.]+ ms, by sinter [\d.]+", page.optimize(FOLDABLE))
    assert page.editor("#output", "getValue()").strip() == FOLDED
    assert page.texts("#input .cm-operation") == ["func.func", "arith.constant", "arith.addi", "return"]
    assert page.texts("#pass-picker button") == [each["name"] for each in page.daemon.get("/passes").json()["passes"]]

    page.fill("#passes", "builtin.module(func.func(cse,cse),canonicalize{top-down=false max-iterations=2})")
    assert page.texts("#pass-picker [aria-pressed=true]") == ["canonicalize"]
    assert page.await_optimized().startswith("4 → 2")
    assert run_curl("Optimize").decode().strip() == FOLDED
    page.click("#ir-save")
    assert downloaded(tmp_path, "input.mlir") == FOLDABLE.encode()

    page.click("#pass-picker [value=canonicalize]")
    page.click("#pass-picker [value=inline]")
    page.reload()
    assert page.one("#passes").get_property("value") == "builtin.module(func.func(cse,cse),inline)"
    assert page.editor("#input", "getValue()") == FOLDABLE

    page.fill("#passes", "canonicalise")
    page.await_text("#optimize-messages", "canonicalise")
    assert page.all("#output.stale")


def test_errors_are_marked_where_they_are(page):
    page.open()
    assert page.optimize('func.func @f() {\n  func.return {a = "é😀"} %missing : i32\n}') == "Failed"
    assert page.texts("#input .marked-text") == ["%missing"]
    assert page.texts("#input .message") == ["error: use of undeclared SSA value name"]
    page.click("#optimize-messages button")
    assert (
        page.editor(
            "#input", "getRange({line: 1, ch: 0}, document.querySelector('.CodeMirror').CodeMirror.getCursor())"
        )
        == '  func.return {a = "é😀"} '
    )

    page.optimize('%0 = arith.constant 1 : i32\n"arith.addi"(%0) : (i32) -> () loc("other.mlir":1:1)')
    assert page.texts("#optimize-messages p")[0].startswith("other.mlir:1:1: error")
    assert page.texts("#input .message, #input .marked-text") == []


def test_each_example_does_what_it_says(page):
    page.open()
    outputs, remarks = [], []
    for title in page.texts("#optimize-example")[0].split("\n")[1:]:
        page.choose("#optimize-example", title)
        assert page.await_optimized() != "Failed"
        outputs.append(page.editor("#output", "getValue()"))
        remarks.append(page.texts("#input .message"))
    fold, capped, fuse, unfused, hoist, remainders = outputs
    assert "matrix_multiply_generic" in capped and "graphblas.apply" not in capped
    assert fold.count("arith.muli") == 1 and fuse.count("graphblas.fused ") == 1 and "fused" not in unfused
    assert hoist.index("arith.mulf") < hoist.index("scf.for") and "call" not in hoist
    assert "remui %arg0, %c8" in remainders
    assert [len(each) for each in remarks] == [0, 0, 0, 1, 0, 0] and "remark: not fused" in remarks[3][0]


def test_each_pass_has_a_diff_in_which_renumbering_is_not_noise(page):
    page.open()
    page.fill("#passes", "cse,symbol-dce,func.func(canonicalize)")
    page.click("label:has(#view-passes)")
    page.optimize("""func.func @f(%x: i32) -> i32 {
      %a = arith.muli %x, %x : i32
      %b = arith.muli %x, %x : i32
      %c = arith.subi %a, %b : i32
      return %c : i32
    }
    func.func private @unused()
    func.func @g() { return }""")
    wait_until(lambda: len(page.texts(".diff")) == 3)
    assert page.texts(".pass summary b") == ["cse", "symbol-dce", "canonicalize", "canonicalize"]
    assert page.texts(".pass summary code")[-2:] == ["@f", "@g"]
    assert page.texts(".pass summary span")[::3] == ["1 removed, 2 with other values", "no change"]
    lines = [text.strip() for text in page.texts(".pass:first-child :is(del, ins, .renamed)")]
    assert lines == ["%1 = arith.muli %arg0, %arg0 : i32", "%1 = arith.subi %0, %0 : i32", "return %1 : i32"]


def test_the_diff_of_many_functions_comes_and_says_that_it_is_cut(page):
    page.open()
    page.click("label:has(#view-passes)")
    page.optimize(many_functions(2000))
    page.await_text(".diff .skipped", "only the first 2,000 lines")
    wait_until(lambda: page.texts(".pass summary span") == ["4,000 removed, 2,000 with other values", "no change"])


def test_markup_in_ir_and_in_its_name_stays_text(page, run_curl, tmp_path):
    page.open()
    page.click("label:has(#view-passes)")
    ir = "// $(touch planted) `touch planted` \\\n"
    ir += FOLDABLE.replace("-> i32 {", f'-> i32 attributes {{a = "{MARKUP}"}} {{')
    page.give_file(
        "#optimize-section", write(tmp_path / AWKWARD_NAME, b"\xef\xbb\xbf" + ir.replace("\n", "\r\n").encode())
    )
    page.await_text(".diff", MARKUP)
    assert page.editor("#input", "getValue()") == ir
    dumps = run_curl("Optimize").decode()
    assert dumps.startswith("// -----// IR Dump Before") and MARKUP in dumps
    page.optimize(f'func.func @f() {{\n  call @"{MARKUP}"() : () -> ()\n  return\n}}')
    page.await_text("#input .message", MARKUP)
    page.await_text("#optimize-messages", MARKUP)
    with pytest.raises(subprocess.CalledProcessError):
        run_curl("Optimize")
    page.give_file("#optimize-section", write(tmp_path / "latin.mlir", b"// \xe9"))
    page.await_text("#optimize-notices", "latin.mlir cannot be read as UTF-8")


def test_the_diff_marks_the_op_that_was_folded_among_others_like_it(page):
    page.open("optimize/passes")
    page.fill("#passes", "canonicalize")
    page.optimize("""func.func @f(%a: i32, %x: i32, %y: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %b = arith.addi %a, %zero : i32
      %c = arith.addi %b, %x : i32
      %d = arith.addi %c, %y : i32
      return %d : i32
    }""")
    page.await_text(".diff", "@f(")
    removed = [text.strip() for text in page.texts(".diff del")]
    assert removed == ["%c0_i32 = arith.constant 0 : i32", "%0 = arith.addi %arg0, %c0_i32 : i32"]
    assert page.texts(".diff ins") == []


def test_a_reload_back_and_an_example_lose_nothing(page):
    page.open()
    page.click("#optimize-section summary")
    page.click("[name=print_op_generic]")
    page.choose("#syntax", "current")
    page.choose("#engine", "sinter")
    page.optimize(FOLDABLE)
    page.click("label:has(#view-passes)")
    page.reload()
    assert page.one("#view-passes").is_selected() and page.driver.current_url.endswith("#optimize/passes")
    page.driver.back()
    wait_until(page.one("#view-output").is_selected)
    page.await_text("#output", '"func.return"')

    page.choose("#optimize-example", "Merge two remainders")
    page.choose("#optimize-example", "Fuse a sparse chain")
    page.reload()
    page.click("#optimize-draft")
    assert page.editor("#input", "getValue()") == FOLDABLE and page.one("[name=print_op_generic]").is_selected()
    assert (page.value("#syntax"), page.value("#engine")) == ("current", "sinter") and not page.texts("#optimize-draft")


def test_a_draft_too_large_for_session_storage_survives_a_reload(page):
    page.open()
    page.editor("#input", "setValue(('// ' + 'x'.repeat(996) + '\\n').repeat(6000))")
    page.await_text(".curl code", "too long to show")
    wait_until(lambda: page.script("return sessionStorage['key of optimize']"))
    page.reload()
    assert page.editor("#input", "getValue().length") == 6_000_000


def test_a_link_opens_the_same_ir_and_options_with_nothing_kept(page):
    page.open("optimize/lowered")
    page.fill("#passes", "cse")
    page.choose("#syntax", "2022")
    page.optimize(f"// é😀\n{FOLDABLE}")
    page.click("#optimize-share")
    link = page.await_text(".link code")
    page.script("sessionStorage.clear()")
    page.driver.get("about:blank")
    page.visit(link)
    page.await_text("#input", "é😀")
    assert (page.value("#passes"), page.value("#syntax")) == ("cse", "2022") and page.one("#view-lowered").is_selected()
    page.visit(link[:-20])
    page.await_text("#optimize-notices", "cut short")


def test_an_engine_is_chosen_and_its_passes_are_searched(page, run_curl):
    page.open()
    if page.daemon.post("/optimize", {"engine": "mlir-opt"}, FOLDABLE).status == 501:
        pytest.skip("there is no toolchain")
    page.choose("#engine", "mlir-opt")
    page.await_text("#pass-picker", "more to search")
    page.fill("#pass-search", "arith to llvm")
    page.click("#pass-picker [value=convert-arith-to-llvm]")
    assert "by mlir-opt" in page.await_optimized()
    assert "llvm.mul" in page.editor("#output", "getValue()") and b"llvm.mul" in run_curl("Optimize")


def test_the_lowered_and_compiled_forms_are_shown_and_saved(page, run_curl, tmp_path):
    page.open("optimize/lowered")
    page.choose("#optimize-example", "Fuse multiply and apply")
    assert page.await_optimized() != "Failed"
    lowered = page.editor("#output", "getValue()")
    assert "scf.parallel" in lowered and "graphblas.matrix_multiply" not in lowered
    if page.daemon.post("/compile", None, FOLDABLE).status == 501:
        pytest.skip("there is no toolchain")
    page.click("label:has(#view-header)")
    wait_until(lambda: "int capped(" in page.editor("#output", "getValue()"))
    assert run_curl("Compile").decode() == page.editor("#output", "getValue()")
    page.click("label:has(#view-llvm-ir)")
    wait_until(lambda: re.search(r"define .*@capped", page.editor("#output", "getValue()")))
    page.click("#object-save")
    assert downloaded(tmp_path, "compiled.o").startswith(b"\x7fELF")
