"""The Evaluate screen, in Chromium."""

import pytest
import scipy.sparse as sp
from browser import MARKUP, wait_until
from samples import assert_equal, mtx, random_matrix, read
from selenium.webdriver import Keys

A, B = random_matrix(30, seed=1), random_matrix(30, seed=2)


def test_the_examples_work_on_a_new_daemon(page):
    page.daemon.store(mtx(A), name="friends")  # an example must neither use nor replace it
    page.open("evaluate")
    page.write_expression("1 + 1")
    results = []
    for title in page.texts("#evaluate-example")[0].split("\n")[1:]:
        page.choose("#evaluate-example", title)
        assert page.compute("evaluate") == "Done"
        results.append(page.texts(".scalar") or page.entries())
    strangers, dishes, ranks, triangles = results
    assert strangers[0] == ["Ada", "Eli", "1"] and ["Ada", "Fay", "2"] in strangers
    assert [row[:2] for row in dishes[:2]] == [["curry", "ramen"], ["pizza", "tacos"]]
    assert sum(float(row[1]) for row in ranks) == pytest.approx(1)
    graph = read(page.daemon.get("/tensors/graph", {"format": "npz"}).body)
    assert triangles == [str((graph @ graph).multiply(graph).sum() // 6)]
    assert page.daemon.get("/tensors/friends").json()["shape"] == [30, 30]
    page.reload()
    page.click("#evaluate-draft")
    assert page.editor("#expression", "getValue()") == "1 + 1"


def test_names_and_functions_are_completed_and_ctrl_enter_runs_at_once(page, run_curl, tmp_path):
    page.daemon.store(mtx(A), name="links.v1")
    page.open("evaluate")
    page.tab_to("#expression textarea")
    page.press("offd")
    page.await_text(".CodeMirror-hint-active", "off the diagonal")
    page.press(Keys.ENTER, "lin")
    page.await_text(".CodeMirror-hint-active", "links.v1")
    page.press(Keys.ENTER, " @ links_v1)")
    page.press(Keys.ENTER, holding=Keys.CONTROL)
    assert page.await_end() == "Done" and page.editor("#expression", "getValue()") == "offdiag(links_v1 @ links_v1)"

    expected = sp.csr_matrix(sp.triu(A @ A, 1) + sp.tril(A @ A, -1))
    page.await_text(".plan:not(.stale) .kernel", "matrix_multiply")
    assert page.facts(".plan")["Result"] == "30 × 30, f64" and page.facts(".result")["Entries"] == str(expected.nnz)
    run_curl("Evaluate")
    assert_equal((tmp_path / "result.mtx").read_bytes(), expected)
    page.click("[aria-label='Next entries']")
    page.await_text(".entries", "9 to 16")
    row, place, value = page.entries()[0]
    assert expected[int(row), int(place)] == float(value) == expected.sorted_indices().data[8]


def test_errors_are_marked_in_place(page):
    page.daemon.store(mtx(A), name="A")
    page.open("evaluate")
    page.write_expression("# é😀\nx = A @ A\ntop(x + missing, 2)")
    page.await_text("#expression .message", "no stored tensor is named 'missing'")
    assert page.texts("#expression .marked-text") == ["missing"]
    page.drop("#evaluate-section", "missing.mtx", mtx(B).decode())
    page.await_text(".plan", "30 × 30")
    assert page.texts("#evaluate-section .error") == []
    page.write_expression("A * 2,5")
    page.await_text("#expression .message", "with a point")
    page.drop("#evaluate-section", "big.mtx", "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 4000000000")
    assert page.evaluate("big @ big") == "Failed" and "1.0 * A" in page.texts(".result .error")[0]
    assert page.evaluate("sum((big * 1.0) @ big)") == "Done" and float(page.texts(".scalar")[0]) == 16e18


def test_a_result_is_named_and_used_again_and_its_labels_stay_text(page, run_curl, tmp_path):
    page.open("evaluate")
    page.drop("#evaluate-section", "edges.csv", f"from,to,weight\n{MARKUP},b,2\nb,c,3\n")
    assert page.evaluate("edges @ edges") == "Done" and page.entries() == [[MARKUP, "c", "6"]]
    run_curl("Evaluate")
    assert f"{MARKUP},c,6" in (tmp_path / "result.csv").read_text()
    for name, complaint in [("edges", "another tensor is named edges"), ("2 hops", "starts with a letter")]:
        page.fill(".renamer input", f"{name}\n")
        page.await_text(".renamer .error", complaint)
    page.fill(".renamer input", "hops\n")
    page.await_text("#evaluate-names", "hops")
    assert page.stored_names() == ["edges", "hops"]
    assert page.daemon.get("/tensors/hops").json()["origin"]["parameters"] == {"expression": "edges @ edges"}
    page.press_button(".result", "Use in an expression")
    wait_until(lambda: page.editor("#expression", "hasFocus()"))
    page.press(" * 7")
    assert page.compute("evaluate") == "Done" and page.entries() == [[MARKUP, "c", "42"]]


def test_only_deleting_the_result_takes_it_away(page):
    for name, matrix in [("A", A), ("other", B)]:
        page.daemon.store(mtx(matrix), name=name)
    page.open("evaluate")
    page.evaluate("A @ A")
    for name, state in [("other", "Done"), (page.value(".renamer input"), "Deleted")]:
        page.visit(f"{page.daemon.url}/#tensors/{name}")
        page.await_plots(1)
        page.click("#tensor-delete")
        page.press_button("#delete-dialog", "Delete")
        wait_until(lambda: not page.texts("#tensor-detail"))
        page.go("evaluate")
        assert page.texts(".job-state") == [state] and bool(page.texts(".entries")) == (state == "Done")
