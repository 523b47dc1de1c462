"""The screens Stored tensors and Jobs, in Chromium."""

import json

from browser import AWKWARD_NAME, MARKUP, downloaded, wait_until, write
from samples import assert_equal, column, endless, mtx, random_matrix
from selenium.webdriver import Keys

A, B = random_matrix(30, seed=1), random_matrix(30, seed=2)


def await_names(page, names):
    wait_until(lambda: page.texts("#tensor-rows a") == names)


def test_tensors_are_paged_sorted_searched_renamed_and_deleted(page):
    names = [f"c{length}" for length in range(1, 22)]
    for length, name in enumerate(names, 1):
        page.daemon.store(column(length), name=name, filename=f"length{length}.mtx")
    page.open("tensors")
    await_names(page, names[:0:-1])
    assert page.texts("#tensor-total")[0].startswith("21 tensors, ")
    assert page.texts("#tensor-rows .origin")[0] == "length21.mtx"

    page.drop("#tensors-section", "bad.mtx", "nonsense")
    page.await_text("#tensor-uploads .error")
    assert page.is_in_view("#tensor-uploads .error")
    page.click("#tensors-next")
    await_names(page, ["c1"])
    page.choose("#tensor-sort", "By name")
    page.fill("#tensor-search", "c2")
    await_names(page, ["c2", "c20", "c21"])
    page.click("#tensor-rows a")
    assert page.entries() == [["0", "0", "1"], ["1", "0", "1"]]
    page.fill(".renamer input", "c2_renamed\n")
    await_names(page, ["c20", "c21", "c2_renamed"])
    page.reload()
    page.press_button("#tensor-detail", "Use as A")
    page.await_text("#operand-a", "2 entries of f64")
    page.driver.back()

    page.await_text("#tensor-detail", "length2.mtx")
    page.click("#tensor-delete")
    page.press(Keys.ENTER)  # the focus is on Keep
    page.click("#tensor-delete")
    page.daemon.get("/tensors/c2_renamed").ok()
    page.press_button("#delete-dialog", "Delete")
    await_names(page, ["c20", "c21"])
    assert not page.texts("#tensor-detail") and page.value("#operand-a select") == ""


def test_files_are_stored_under_their_names_and_each_curl_line_works(page, run_curl, tmp_path):
    page.open("tensors")
    page.give_file("#tensor-list", write(tmp_path / "bad.mtx", b"nonsense"), write(tmp_path / AWKWARD_NAME, mtx(A)))
    page.await_text("#tensor-rows .origin", MARKUP)
    page.await_text("#tensor-uploads .error")
    page.click(".upload:last-child summary")
    page.click("#tensor-rows a")
    page.await_text("#tensor-detail .origin", MARKUP)
    [listed] = json.loads(run_curl("List"))["tensors"]
    assert json.loads(run_curl("Store")) == json.loads(run_curl("Describe")) == listed
    run_curl("Download")
    assert_equal(downloaded(tmp_path, "img_src_*.mtx"), A)
    run_curl("Delete")
    page.press_button("#tensor-detail", "Download")
    page.await_text("#tensor-detail .error")


def test_names_that_a_browser_kept_for_the_first_release_carry_over(page):
    kept = {
        page.daemon.store(column(1)): "A.mtx",
        page.daemon.store(column(2)): "A.mtx",
        page.daemon.store(column(3)): "C = A plus.times A → top:10",
        page.daemon.store(column(4), name="chosen"): "older.mtx",
        "0" * 64: "deleted.mtx",
    }
    page.open("tensors")
    page.script("for (const [id, name] of Object.entries(arguments[0])) localStorage[`name ${id}`] = name", kept)
    page.reload()
    names = ["A.mtx", "A.mtx_2", "C_A_plus_times_A_top_10", "chosen"]
    wait_until(lambda: sorted(page.texts("#tensor-rows a")) == names)
    assert page.script("return localStorage.length") == 0


def test_jobs_from_anywhere_are_listed_cancelled_and_opened(page):
    page.daemon.await_job(page.daemon.submit("/multiply", {"name": "square"}, body=mtx(A)), "done")
    page.daemon.await_job(page.daemon.submit("/multiply", body=mtx(random_matrix(3, 4))), "failed")
    running = page.daemon.submit("/run", **endless())
    page.open("jobs")
    page.await_text("#job-rows li:first-child", "Running")
    page.press_button("#job-rows", "Cancel")
    page.await_text("#job-rows li:first-child", "Cancelled")
    assert page.daemon.get(running).json()["state"] == "cancelled"
    page.press_button("#job-rows", "Why")
    page.await_text("#job-rows .error")
    page.press_button("#job-rows", "Result")
    page.click("#job-rows a")
    page.await_text("#tensor-detail", "a product")
    assert page.texts("#tensor-title") == ["square"]
