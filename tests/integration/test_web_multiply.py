"""The Multiply screen, and the jobs that it shares with Evaluate, in Chromium."""

import json
import re
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from browser import AWKWARD_NAME, MARKUP, downloaded, wait_until, write
from samples import assert_equal, column, mtx, npz, random_matrix
from selenium.webdriver import Keys

A, B = random_matrix(30, seed=1), random_matrix(30, seed=2)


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

    page.await_text(".plan:not(.stale) .formula", "C⟨¬Mask⟩ = A plus.times Bᵀ → select:gt:9 → apply:min:20")
    assert page.texts(".kernel code") == ["transpose", "matrix_multiply", "select", "apply"]
    products = int(A.getnnz(axis=0) @ B.getnnz(axis=0))
    assert page.facts(".plan")["Multiplications"] == f"{products:,}"
    assert MARKUP in page.texts("#operand-a .upload")[0] and not page.texts(".result")

    assert page.multiply() == "Done"
    page.await_plots(4)
    assert page.facts(".result")["Entries"] == str(expected.nnz)
    assert {"Compute", "In all"} <= page.facts(".result").keys()
    page.choose(".result select", "npz")
    page.press_button(".result", "Download")
    assert_equal(downloaded(tmp_path, "*.npz"), expected)
    run_curl("Multiply")
    assert_equal((tmp_path / "result.mtx").read_bytes(), expected)


def test_two_files_of_one_name_stay_apart(page, run_curl, tmp_path):
    page.open("multiply")
    page.drop("#operand-a", "data.mtx", mtx(A).decode())
    page.await_text("#operand-a", "stored as data:")
    page.drop("#operand-b", "data.mtx", mtx(B).decode())
    page.await_text(".plan:not(.stale) .formula", "A plus.times B")
    run_curl("Multiply")
    assert_equal((tmp_path / "result.mtx").read_bytes(), A @ B)
    assert page.stored_names() == ["data", "data_2"]
    page.daemon.delete("/tensors/data_2").ok()
    with pytest.raises(subprocess.CalledProcessError):
        run_curl("Multiply")
    assert_equal((tmp_path / "result.mtx").read_bytes(), A @ B)


def test_a_refused_file_blocks_the_product_and_reading_it_again_stores_one_tensor(page, run_curl, tmp_path):
    page.open("multiply")
    page.drop("#operand-a", "A.mtx", mtx(A).decode())
    page.await_text(".formula", "A plus.times A")
    page.drop("#operand-b", f"{MARKUP}.mtx", f"%%MatrixMarket matrix coordinate real general\n30 30 1\n1 1 {MARKUP}\n")
    page.await_text("#operand-b .error", "line 3")
    content = b"%%MatrixMarket matrix coordinate real general\n30 2 2\n0 0 5\n1 1 0\n"
    page.give_file("#operand-b", write(tmp_path / "zero.mtx", content))
    assert "index_base" not in page.await_text("#operand-b .error", "“First index: 0”")
    page.click("#multiply-run")
    page.await_text("#multiply-plan", "The file for B is not stored")
    page.click("#operand-b summary")
    page.fill("#operand-b [name=index_base]", "0\n")
    page.await_text(".plan", "30 × 2")
    page.fill("#operand-b [name=type]", "nonsense\n")
    page.await_text("#operand-b .error")
    page.fill("#operand-b [name=type]", "f32\n")
    page.fill("#operand-b [name=zeros]", "drop")
    page.press(Keys.ENTER, holding=Keys.CONTROL)
    assert page.await_end() == "Done" and "B is zero: 30 × 2, 1 entry of f32" in page.texts(".source")[0]
    assert [name for name in page.stored_names() if not name.startswith("tensor-")] == ["A", "zero"]
    assert json.loads(run_curl("Store"))["id"] == page.daemon.get("/tensors/zero").json()["id"]


def test_a_scalar_keeps_all_its_digits_and_a_vector_downloads(page, run_curl, tmp_path):
    page.open("multiply")
    page.drop("#operand-a", "one.mtx", "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 2000000001\n")
    page.click("#step-add")
    page.choose("#steps select", "reduce:plus")
    assert page.multiply() == "Done"
    page.reload()
    assert page.texts(".scalar") == [str(2000000001**2)]
    page.choose("#steps select", "reduce_rows:max")
    assert page.multiply() == "Done" and page.entries()[0][-1] == str(2000000001**2)
    page.press_button(".result", "Download")
    run_curl("Multiply")
    assert downloaded(tmp_path, "tensor-*.mtx") == (tmp_path / "result.mtx").read_bytes()


def test_messages_speak_of_the_controls(page):
    page.open("multiply")
    page.drop("#operand-a", "large.mtx", "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 4000000000\n")
    page.await_text("#multiply-plan", "“Integer overflow: wrap”")
    page.choose("#overflow", "wrap")
    assert page.multiply() == "Done" and page.entries() == [["0", "0", str(16 * 10**18 - 2**64)]]
    page.click("#step-add")
    page.fill("#steps input", "2,5")
    page.await_text("#multiply-plan .error", "has a comma")


@pytest.mark.parametrize("page", [["--max-result", "1M"]], indirect=True)
def test_a_plan_over_a_limit_says_so_and_what_would_help(page):
    page.open("multiply")
    page.drop("#operand-a", "column.mtx", column(1000).decode())
    page.click("#operand-b [type=checkbox]")
    assert "“top” step" in page.await_text(".plan .warning", "allows 1.0 MiB")
    assert page.multiply() == "Failed"
    assert "then=" not in page.await_text(".result .error", "the limit is 1.0 MiB")
    page.click("#step-add")
    page.choose("#steps select", "top")
    page.await_text(".plan .formula", "top:10")
    assert not page.texts(".plan .warning")


def test_a_job_outlasts_a_second_enter_and_a_reload_and_can_be_cancelled(page):
    page.open("multiply")
    page.drop("#operand-a", "column.mtx", column(300_000).decode())
    page.click("#operand-b [type=checkbox]")
    page.click("#step-add")
    page.choose("#steps select", "top")
    page.one("#multiply-run").send_keys(Keys.ENTER)
    page.await_text(".job-state", "Running")
    page.press(Keys.ENTER)
    page.reload()
    wait_until(lambda: 0 < page.value("#multiply-result progress") < 1)
    assert [job["state"] for job in page.daemon.get("/jobs").json()["jobs"]] == ["running"]
    assert page.value("#operand-a select") == "column" and page.value("#steps select") == "top"
    page.press_button(".result", "Cancel")
    assert page.await_end() == "Cancelled" and page.stored_names() == ["column"]


def finish_unseen(page):
    """Starts A times A, and lets it finish while the page cannot ask about it."""
    page.open("multiply")
    page.drop("#operand-a", "A.mtx", mtx(A).decode())
    page.block("*/jobs/*")
    page.click("#multiply-run")
    page.await_text(".job-state", "Waiting for the daemon")
    wait_until(lambda: page.daemon.get("/jobs", {"state": "done"}).json()["jobs"])


def test_polling_outlasts_a_restart_and_the_result_says_what_it_came_from(page):
    finish_unseen(page)
    page.drop("#operand-a", "B.mtx", mtx(B).decode())
    page.await_text("#operand-a", "stored as B")
    page.daemon.flags += ["--listen", f"127.0.0.1:{page.daemon.port}"]
    page.daemon.stop()
    page.block()
    page.daemon.start()
    assert page.await_end() == "Done" and page.facts(".result")["Entries"] == str((A @ A).nnz)
    page.await_text(".result .note", "the form has changed")
    assert "A is A:" in page.texts(".source")[0]


def test_a_cancel_that_comes_too_late_says_done(page):
    finish_unseen(page)
    page.press_button(".result", "Cancel")
    page.block()
    assert page.await_end().startswith("Done") and page.value(".renamer input") in page.stored_names()


def test_the_examples_run_and_triangles_agree_with_scipy(page, tmp_path):
    page.open("multiply")
    for title in page.texts("#multiply-example")[0].split("\n")[1:]:
        page.choose("#multiply-example", title)
        assert page.multiply() == "Done"
    stored = page.daemon.get(f"/tensors/{page.one('#operand-a select').get_property('value')}", {"format": "npz"})
    lower = sp.load_npz(write(tmp_path / "lower.npz", stored.body))
    graph = lower + lower.T
    page.click("#step-add")
    page.choose("#multiply-example", "Square a Laplacian")
    page.press_button("#multiply-section", "Bring back my draft")
    assert len(page.all("#steps li")) == 2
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
