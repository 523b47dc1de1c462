"""The web page as a whole, in Chromium."""

import re

import pytest
from browser import MARKUP, downloaded, wait_until, write
from harness import Daemon
from project import ROOT
from samples import FOLDABLE, assert_equal, mtx, random_matrix
from selenium.webdriver import Keys

A = random_matrix(30)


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


@pytest.mark.parametrize("page", [["--token-file", "tokens"]], indirect=True)
def test_a_token_is_asked_for_once_and_never_shown(page, run_curl, tmp_path):
    page.open("multiply")
    page.await_text("#token-reason", "needs a token")
    page.press("wrong", Keys.ENTER)
    page.await_text("#token-reason", "did not accept")
    page.press(" s3cret ", Keys.ENTER)
    page.await_text("#version", "MLIR")
    page.reload()
    page.give_file("#operand-a", write(tmp_path / "A.mtx", mtx(A)))
    assert page.multiply() == "Done"
    page.await_plots(2)
    page.press_button(".result", "Download")
    assert_equal(downloaded(tmp_path, "tensor-*.mtx"), A @ A)
    run_curl("Multiply")
    assert_equal((tmp_path / "result.mtx").read_bytes(), A @ A)
    assert "s3cret" not in page.driver.page_source


def test_the_keyboard_alone_does_both_jobs(page):
    page.open()
    page.await_text("#pass-picker", "cse")
    page.tab_to("[value=cse]")
    page.press(Keys.SPACE)
    page.tab_to("#input textarea")
    page.press("a", holding=Keys.CONTROL)
    page.press("func.func private @typed()")
    page.await_text("#output", "@typed")
    assert "passes=canonicalize'" in page.texts(".curl code")[0]
    page.tab_to("#view-output")  # so the editor is no trap
    page.press(Keys.ARROW_RIGHT)
    page.await_text("#pass-diffs", "no change")

    page.tab_to("[href='#multiply']")
    page.press(Keys.ENTER)
    page.tab_to("#multiply-example")
    page.press(Keys.ARROW_DOWN)
    page.await_text("#operand-a", "256 × 256")
    page.tab_to("#operand-a [type=file]")
    page.tab_to("#step-add")
    page.press(Keys.ENTER, "reduce:count")
    page.press(Keys.ENTER, holding=Keys.CONTROL)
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
    page.go("tensors")
    page.click("#tensor-rows tr:last-child a")
    page.press_button("#tensor-detail", "Use in an expression")
    page.compute("evaluate")
    page.click("#evaluate-section summary:not(.plan *)")
    assert_fits()
    page.go("jobs")
    page.await_text("#job-rows", "Done")
    assert_fits()
    page.click("[href='#optimize']")
    page.click("#optimize-section summary")
    page.click("label:has(#view-passes)")
    page.await_text(".diff")
    assert_fits()
    assert brightness("backgroundColor") > 200 and brightness("color") < 60
    page.use_scheme("dark")
    assert brightness("backgroundColor") < 60 and brightness("color") > 200


def test_an_error_that_is_off_a_phones_screen_is_repeated_in_view(page):
    page.open("multiply", width=340, height=500)
    page.drop("#operand-a", "wide.mtx", mtx(random_matrix(3, 4)).decode())
    said = page.await_text("#multiply-plan .error").removeprefix("error: ")
    page.await_text("#error-bar", said)
    assert page.is_in_view("#error-bar") and not page.is_in_view("#multiply-plan .error")
    page.click("#error-bar")
    wait_until(lambda: not page.texts("#error-bar"))
    assert page.is_in_view("#multiply-plan .error")


def test_every_screen_recovers_when_the_daemon_is_back(page):
    page.open()
    page.daemon.flags += ["--listen", f"127.0.0.1:{page.daemon.port}"]
    page.daemon.stop()
    assert page.optimize(FOLDABLE) == "Waiting for the daemon…"
    for section in ("tensors", "jobs", "evaluate", "multiply"):
        page.go(section)
        if section in ("evaluate", "multiply"):  # the plan's hint comes later, and must not take the message away
            page.await_text(".plan:not(.stale) .faint")
        page.await_text(".outage", "cannot be reached")
    page.drop("#operand-a", "A.mtx", mtx(A).decode())
    page.await_text("#operand-a .outage")
    page.daemon.start()
    page.await_text(".plan .formula")
    assert page.all(".message.error:not(#error-bar), .message.warning") == [] and page.multiply() == "Done"
    page.go("optimize")
    assert page.await_optimized().startswith("4 → 2")


def test_a_first_load_that_fails_is_tried_again(page):
    page.block("*/version", "*/passes", "*/optimize?*")
    page.open()
    page.await_text("#page-messages", "not answering")
    page.block()
    page.await_text("#pass-picker", "canonicalize")
    page.await_text("#optimize-status", "ops in")
    assert page.texts("#page-messages")[0] == ""
