"""The web page, in Chromium. Every test also fails on an uncaught error or a breach of the content security policy."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from browser import Page, chromium, wait_until
from harness import Daemon
from project import ROOT
from samples import FOLDABLE, FOLDED, assert_equal, column, many_functions, mtx, npz, random_matrix
from scripted import scripted
from selenium.webdriver import ActionChains, Keys

MARKUP = "<img src=x onerror=alert(1)><b id=planted>"
AWKWARD_NAME = f'{MARKUP} it\'s "$(touch planted)" `touch planted`;type=a,b\\.mtx'
A, B = random_matrix(30, seed=1), random_matrix(30, seed=2)


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def page(driver, tmp_path, request):
    """On a daemon of its own, and so on an origin of its own. Downloads go to `tmp_path`."""
    (tmp_path / "tokens").write_text("s3cret\n")
    flags = ["--token-file", tmp_path / "tokens"] if getattr(request, "param", "") == "token" else []
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    with Daemon(*flags) as daemon:
        page = Page(driver, daemon)
        try:
            yield page
            fetched = page.script("return performance.getEntriesByType('resource').map(each => each.name)")
            assert [url for url in fetched if not url.removeprefix("blob:").startswith(daemon.url)] == []
            assert page.all("#planted, img[src=x]") == [] and not (tmp_path / "planted").exists()
        finally:
            driver.get("about:blank")
            complaints = page.complaints()
        assert complaints == []


@pytest.fixture
def run_curl(page, tmp_path):
    """Runs the line that the page shows for an action, in a real shell."""

    def run(action):
        shown = wait_until(
            lambda: dict(zip(page.texts(".curl span"), page.texts(".curl code"), strict=False)).get(action)
        )
        with scripted() as (proxy, _):  # it answers nothing, so a line that goes through it fails
            environment = {"PATH": os.environ["PATH"], "SINTER_TOKEN": "s3cret", "http_proxy": proxy}
            return subprocess.run(
                ["sh", "-c", shown], cwd=tmp_path, env=environment, capture_output=True, check=True
            ).stdout

    return run


def write(path, content):
    path.write_bytes(content)
    return path


def downloaded(folder, pattern):
    return wait_until(lambda: [file.read_bytes() for file in folder.glob(pattern) if file.stat().st_size])[0]


def press(page, *keys, holding=None):
    actions = ActionChains(page.driver, duration=0)
    (actions.key_down(holding).send_keys(*keys).key_up(holding) if holding else actions.send_keys(*keys)).perform()


def tab_to(page, selector):
    for _ in range(40):
        if page.script("return document.activeElement.matches(arguments[0])", selector):
            return
        press(page, Keys.TAB)
    pytest.fail(f"Tab never reaches {selector}")


def test_every_file_is_served_and_the_licences_with_them():
    with Daemon() as daemon:
        for file in (ROOT / "api" / "web").iterdir():
            assert file.suffix == ".ts" or daemon.get(f"/web/{file.name}").ok().body == file.read_bytes()
        assert "Marijn Haverbeke" in daemon.get("/web/codemirror_licence.txt").ok().text
        assert "Redistributions in binary form" in daemon.get("/web/jsdiff_licence.txt").ok().text


def test_the_policy_stops_markup_and_inline_style(page):
    page.open()
    assert page.script("try { document.body.innerHTML = arguments[0] } catch (error) { return error.name }", MARKUP)
    page.script("document.body.setAttribute('style', 'color: red')")
    assert "style-src" in " ".join(page.complaints())


# Optimize.


def test_output_follows_the_text_and_the_pass_picker(page, run_curl, tmp_path):
    page.open()
    assert re.fullmatch(r"4 → 2 ops in [\d.]+ ms", page.optimize(FOLDABLE))
    assert page.editor("#output", "getValue()").strip() == FOLDED
    assert page.texts("#input .cm-operation") == ["func.func", "arith.constant", "arith.addi", "return"]
    assert page.texts("#pass-picker button") == [each["name"] for each in page.daemon.get("/passes").json()["passes"]]

    page.fill("#passes", "builtin.module(func.func(cse,cse),canonicalize{top-down=false max-iterations=2})")
    assert page.texts("#pass-picker [aria-pressed=true]") == ["canonicalize"]
    assert page.await_optimized().startswith("4 → 2")
    page.click("#ir-save")
    assert downloaded(tmp_path, "input.mlir") == FOLDABLE.encode()
    assert run_curl("Optimize").decode().strip() == FOLDED

    page.click("#pass-picker [value=canonicalize]")
    page.click("#pass-picker [value=inline]")
    page.driver.refresh()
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
    for title in page.texts("#ir-example")[0].split("\n")[1:]:
        page.choose("#ir-example", title)
        assert page.await_optimized() != "Failed"
        outputs.append(page.editor("#output", "getValue()"))
        remarks.append(page.texts("#input .message"))
    fold, fuse, unfused, hoist, remainders = outputs
    assert fold.count("arith.muli") == 1 and fuse.count("graphblas.fused ") == 1 and "fused" not in unfused
    assert hoist.index("arith.mulf") < hoist.index("scf.for") and "call" not in hoist
    assert "remui %arg0, %c8" in remainders
    assert [len(each) for each in remarks] == [0, 0, 1, 0, 0] and "remark: not fused" in remarks[2][0]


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


def test_a_long_diff_is_cut_and_says_so(page):
    page.open()
    page.click("label:has(#view-passes)")
    page.optimize(many_functions(450))
    page.await_text(".diff .skipped", "only the first 2,000 lines")
    assert page.texts(".pass summary span") == ["900 removed, 450 with other values", "no change"]


def test_markup_in_ir_and_in_its_name_stays_text(page, run_curl, tmp_path):
    page.open()
    page.click("label:has(#view-passes)")
    ir = FOLDABLE.replace("-> i32 {", f'-> i32 attributes {{a = "{MARKUP}"}} {{')
    page.give_file(
        "#optimize-section", write(tmp_path / AWKWARD_NAME, b"\xef\xbb\xbf" + ir.replace("\n", "\r\n").encode())
    )
    page.await_text(".diff", MARKUP)
    assert page.editor("#input", "getValue()") == ir and MARKUP in json.loads(run_curl("Optimize"))["ir"]
    page.optimize(f'func.func @f() {{\n  call @"{MARKUP}"() : () -> ()\n  return\n}}')
    page.await_text("#input .message", MARKUP)
    page.await_text("#optimize-messages", MARKUP)
    page.give_file("#optimize-section", write(tmp_path / "latin.mlir", b"// \xe9"))
    page.await_text("#optimize-messages", "latin.mlir cannot be read as UTF-8")


# Multiply.


def test_a_product_from_files_equals_scipys_by_page_and_by_curl(page, run_curl, tmp_path):
    mask = random_matrix(30, per_row=10, seed=3)
    full = (A @ B.T).toarray() * (mask.toarray() == 0)
    expected = sp.csr_matrix(np.minimum(full * (full > 9), 20))
    page.daemon.store(mtx(mask))
    page.open("multiply")
    page.await_text("#operand-mask select", "30 × 30")
    page.one("#operand-mask option:last-child").click()
    page.give_file("#operand-a", write(tmp_path / AWKWARD_NAME, mtx(A)))
    page.give_file("#operand-b", write(tmp_path / "-", npz(B)))
    for operand in ("b", "mask"):
        page.click(f"#operand-{operand} [type=checkbox]")
    page.click("#step-add")
    page.choose("#steps select", "apply:min")
    page.fill("#steps input", "20")
    page.click("#step-add")
    page.fill("#steps li:last-child input", "9")
    page.press_button("#steps li:last-child", "↑")

    page.await_text(".formula", "C⟨¬M⟩ = A plus.times Bᵀ → select:gt:9 → apply:min:20")
    assert page.texts(".kernel code") == ["transpose", "matrix_multiply", "select", "apply"]
    products = int(A.getnnz(axis=0) @ B.getnnz(axis=0))
    assert page.facts("#plan")["Multiplications"] == f"{products:,}"
    assert json.loads(run_curl("Plan"))["products"] == products
    assert page.texts("#operand-a select")[0].count(MARKUP) == 1 and not page.texts("#result-card")

    assert page.multiply() == "Done"
    page.await_plots(4)
    assert page.facts("#result")["Entries"] == str(expected.nnz)
    assert {"Compute", "In all"} <= page.facts("#result").keys()
    page.choose("#result select", "npz")
    page.press_button("#result", "Download")
    assert_equal(downloaded(tmp_path, "*.npz"), expected)
    run_curl("Multiply")
    assert_equal((tmp_path / "C.mtx").read_bytes(), expected)

    page.choose("#semiring-add", "max")
    assert not page.texts("#result-card"), "a result is shown beside settings that did not make it"


def test_a_refused_file_blocks_the_product_until_it_is_read_another_way(page, run_curl, tmp_path):
    page.open("multiply")
    page.drop("#operand-a", "A.mtx", mtx(A).decode())
    page.await_text(".formula", "A plus.times A")
    page.drop("#operand-b", f"{MARKUP}.mtx", f"%%MatrixMarket matrix coordinate real general\n30 30 1\n1 1 {MARKUP}\n")
    page.await_text("#operand-b .error", ":3")
    page.give_file(
        "#operand-b", write(tmp_path / "zero.mtx", b"%%MatrixMarket matrix coordinate real general\n30 2 1\n0 0 5\n")
    )
    page.await_text("#operand-b .error", "index_base")
    assert not page.one("#multiply-run").is_enabled()
    page.click("#operand-b summary")
    page.fill("#operand-b [name=index_base]", "0\n")
    page.await_text("#plan", "30 × 2")
    write(tmp_path / "A.mtx", mtx(A))
    assert json.loads(run_curl("Plan"))["shape"] == [30, 2] == json.loads(run_curl("Store B"))["shape"]
    page.click("#operand-b [type=checkbox]")
    page.await_text("#plan-messages .error")
    assert not page.one("#multiply-run").is_enabled()


def test_a_scalar_keeps_all_its_digits_and_a_vector_downloads(page, run_curl, tmp_path):
    page.open("multiply")
    content = "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 2000000001\n"
    page.give_file("#operand-a", write(tmp_path / "one.mtx", content.encode()))
    page.click("#step-add")
    page.choose("#steps select", "reduce:plus")
    assert page.multiply() == "Done" and page.texts(".scalar") == [str(2000000001**2)]
    page.choose("#steps select", "reduce_rows:max")
    assert page.multiply() == "Done"
    page.await_plots(2)
    page.press_button("#result", "Download")
    run_curl("Multiply")
    assert downloaded(tmp_path, "??????????.mtx") == (tmp_path / "C.mtx").read_bytes()
    assert str(2000000001**2) in (tmp_path / "C.mtx").read_text()
    page.daemon.delete(f"/tensors/{page.one('#operand-a select').get_property('value')}").ok()
    assert page.multiply() == "Failed" and "tensor" in page.texts("#result-messages")[0]


def test_overflow_and_zeros_are_the_users_choice(page, run_curl, tmp_path):
    page.open("multiply")
    content = "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 1 4000000000\n2 2 0\n"
    page.give_file("#operand-a", write(tmp_path / "large.mtx", content.encode()))
    page.await_text("#plan-messages", "overflow=wrap")
    page.choose("#overflow", "wrap")
    page.click("#operand-a summary")
    page.fill("#operand-a [name=zeros]", "drop\n")
    page.await_text("#operand-a", "1 entries")
    assert page.multiply() == "Done"
    run_curl("Multiply")
    (tmp_path / "large.mtx").write_text("no longer a matrix")
    with pytest.raises(subprocess.CalledProcessError):
        run_curl("Multiply")  # and the error does not replace the product
    assert (tmp_path / "C.mtx").read_text().endswith(f"\n2 2 1\n1 1 {16 * 10**18 - 2**64}\n")


def test_a_long_product_shows_progress_and_can_be_cancelled(page):
    page.open("multiply")
    page.drop("#operand-a", "column.mtx", column(100_000).decode())
    page.click("#operand-b [type=checkbox]")
    page.click("#step-add")
    page.choose("#steps select", "top")
    page.click("#multiply-run")
    wait_until(lambda: 0 < page.one("#job-progress").get_property("value") < 1)
    assert not page.one("#step-add").is_enabled()
    job = re.search(r"/jobs/\w+", page.texts("#job-curl code")[0])[0]
    assert page.daemon.get(job).json()["state"] == "running"
    press(page, Keys.ENTER)  # the focus is on Cancel
    page.await_text("#job-state", "Cancelled")
    wait_until(lambda: page.daemon.get(job).status == 404)
    assert page.script("return document.activeElement.id") == "multiply-run"


def test_the_examples_run_and_triangles_agree_with_scipy(page, tmp_path):
    page.open("multiply")
    for title in page.texts("#product-example")[0].split("\n")[1:]:
        page.choose("#product-example", title)
        assert page.multiply() == "Done"
    stored = page.daemon.get(f"/tensors/{page.one('#operand-a select').get_property('value')}", {"format": "npz"})
    lower = sp.load_npz(write(tmp_path / "lower.npz", stored.body))
    graph = lower + lower.T
    assert page.texts(".scalar") == [str((graph @ graph).multiply(graph).sum() // 6)]


def test_the_menus_offer_what_the_daemon_takes(page):
    """The daemon lists its choices when it refuses a name."""

    def choices(pattern, **query):
        detail = page.daemon.post("/multiply", query, mtx(A)).problem(400)["detail"]
        listed = set(re.findall(r"\w+", re.search(pattern, detail)[1].replace("or, with a constant,", "")))
        return listed - {"fmin", "fmax", "une", "infinite"}  # on /multiply, other names for min, max, ne and isinf

    def offered(selector):
        return set(page.script("return [...arguments[0].options].map(each => each.value)", page.one(selector))) - {""}

    page.open("multiply")
    assert offered("#semiring-add") == choices("ADD is one of (.*) and MULTIPLY", semiring="x_x")
    assert offered("#semiring-multiply") == choices("MULTIPLY is one of (.*)", semiring="x_x")
    assert offered("#value-type") == choices("the types are (.*)", type="x")
    page.click("#step-add")
    kinds = choices("the steps are (.*)", then="x") - {"top"}
    steps = {f"{kind}:{name}" for kind in kinds for name in choices(" takes (.*)", then=f"{kind}:x")}
    assert offered("#steps select") == steps | {"top"}


# Stored tensors.


def test_tensors_are_listed_in_pages_viewed_and_deleted(page):
    ids = sorted(page.daemon.store(column(length)) for length in range(1, 22))
    page.open("tensors")
    page.await_text("#tensor-page", "Page 1")
    assert page.texts("#tensor-rows button") == [each[:10] for each in ids[:20]]
    page.click("#tensors-next")
    page.await_text("#tensor-page", "Page 2")
    assert page.texts("#tensor-rows button") == [ids[20][:10]] and not page.one("#tensors-next").is_enabled()
    page.click("#tensor-rows button")
    page.await_plots(1)
    page.press_button("#tensor-detail", "Use as A")
    page.await_text("#operand-a", "entries of f64")
    page.driver.back()

    page.press_button("#tensor-detail", "Delete")
    press(page, Keys.ENTER)  # the focus is on Keep
    page.press_button("#tensor-detail", "Delete")
    page.daemon.get(f"/tensors/{ids[20]}").ok()
    page.press_button("#delete-dialog", "Delete")
    page.await_text("#tensor-page", "Page 1")
    page.daemon.get(f"/tensors/{ids[20]}").problem(404)
    assert not page.texts("#tensor-detail") and page.one("#operand-a select").get_property("value") == ""


def test_files_are_stored_under_their_names_and_each_curl_line_works(page, run_curl, tmp_path):
    page.open("tensors")
    page.give_file("#tensor-list", write(tmp_path / "bad.mtx", b"nonsense"), write(tmp_path / AWKWARD_NAME, mtx(A)))
    page.await_text("#tensor-rows", AWKWARD_NAME)
    assert page.texts("#tensor-messages p")[0].startswith("bad.mtx: error")
    assert page.texts("#tensor-detail h2") == [AWKWARD_NAME]
    assert (
        json.loads(run_curl("Store")) == json.loads(run_curl("Describe")) == json.loads(run_curl("List"))["tensors"][0]
    )
    run_curl("Download")
    assert_equal(downloaded(tmp_path, "??????????.mtx"), A)
    run_curl("Draw")
    assert (tmp_path / "spy.svg").read_text().startswith("<svg")
    run_curl("Delete")
    page.press_button("#tensor-detail", "Download")
    page.await_text("#tensor-detail .error")


# The whole page.


@pytest.mark.parametrize("page", ["token"], indirect=True)
def test_a_token_is_asked_for_once_and_never_shown(page, run_curl, tmp_path):
    page.open("multiply")
    page.await_text("#token-reason", "needs a token")
    press(page, "wrong", Keys.ENTER)
    page.await_text("#token-reason", "did not accept")
    press(page, " s3cret ", Keys.ENTER)
    page.await_text("#version", "MLIR")
    page.driver.refresh()
    page.give_file("#operand-a", write(tmp_path / "A.mtx", mtx(A)))
    assert page.multiply() == "Done"
    page.await_plots(2)
    page.press_button("#result", "Download")
    assert_equal(downloaded(tmp_path, "??????????.mtx"), A @ A)
    run_curl("Multiply")
    assert_equal((tmp_path / "C.mtx").read_bytes(), A @ A)
    assert "s3cret" not in page.driver.page_source


def test_the_keyboard_alone_does_both_jobs(page):
    page.open()
    page.await_text("#pass-picker", "cse")
    tab_to(page, "[value=cse]")
    press(page, Keys.SPACE)
    tab_to(page, "#input textarea")
    press(page, "a", holding=Keys.CONTROL)
    press(page, "func.func private @typed()")
    page.await_text("#output", "@typed")
    assert "passes=canonicalize'" in page.texts(".curl code")[0]
    tab_to(page, "#view-output")  # so the editor is no trap
    press(page, Keys.ARROW_RIGHT)
    page.await_text("#pass-diffs", "no change")

    tab_to(page, "[href='#multiply']")
    press(page, Keys.ENTER)
    tab_to(page, "#product-example")
    press(page, Keys.ARROW_DOWN)
    tab_to(page, "#operand-a [type=file]")
    tab_to(page, "#step-add")
    press(page, Keys.ENTER, "reduce:count")
    page.await_text(".formula", "reduce:count")
    press(page, Keys.ENTER, holding=Keys.CONTROL)
    side = 16  # a point of the grid reaches those within two steps
    reached = sum((side - abs(x)) * (side - abs(y)) for x in range(-2, 3) for y in range(-2, 3) if abs(x) + abs(y) <= 2)
    assert page.await_text(".scalar") == str(reached)


def test_it_fits_a_phone_and_follows_the_colour_scheme(page):
    def assert_fits():
        assert (
            page.script("const {scrollWidth, clientWidth} = document.documentElement; return scrollWidth - clientWidth")
            == 0
        )

    def brightness(colour):
        return sum(map(int, re.findall(r"\d+", page.script(f"return getComputedStyle(document.body).{colour}")))) / 3

    page.open("multiply", width=340)
    page.drop("#operand-a", "long" * 40 + ".mtx", mtx(A).decode())
    page.click("#step-add")
    page.multiply()
    assert_fits()
    page.click("[href='#tensors']")
    page.press_button("#tensor-rows", "long" * 40 + ".mtx")
    assert_fits()
    page.click("[href='#optimize']")
    page.click("#optimize-section summary")
    page.click("label:has(#view-passes)")
    page.await_text(".diff")
    assert_fits()
    assert brightness("backgroundColor") > 200 and brightness("color") < 60
    page.use_scheme("dark")
    assert brightness("backgroundColor") < 60 and brightness("color") > 200


def test_a_daemon_that_has_gone_is_reported(page):
    page.open()
    page.await_optimized()
    page.daemon.stop()
    assert page.optimize(FOLDABLE) == "Failed" and "cannot be reached" in page.texts("#optimize-messages")[0]
