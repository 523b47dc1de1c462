"""The page's main jobs in Firefox, and behind deploy/haproxy.cfg with TLS."""

import contextlib
import os
import re
import shutil
import ssl
import subprocess

import pytest
from browser import Page, chromium, firefox, wait_until, write
from harness import Daemon
from project import ROOT
from proxy import TOKENS, Proxy
from samples import FOLDABLE, FOLDED, assert_equal, mtx, npz, random_matrix
from selenium.webdriver import Keys

A, B = random_matrix(30, seed=1), random_matrix(30, seed=2)


@pytest.fixture(scope="module", params=[firefox, chromium])
def driver(request):
    if request.param is firefox and not (shutil.which("firefox-esr") and shutil.which("geckodriver")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("firefox-esr and geckodriver must be on PATH")
    with request.param() as started:
        started.set_window_size(1280, 1000)
        yield started


@pytest.fixture
def proxy(tmp_path):
    """The recipe as the manual has it for TLS, in front of three daemons that want a token."""
    pem, key = tmp_path / "site.pem", tmp_path / "site.pem.key"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", key]
    subprocess.run(["openssl", "req", "-x509", *new_key, *subject, "-out", pem], check=True, capture_output=True)
    recipe = shutil.copytree(ROOT / "deploy", tmp_path / "deploy") / "haproxy.cfg"
    recipe.write_text(re.sub(r'bind "\$\{SINTER_PROXY_LISTEN.*', rf"\g<0> ssl crt {pem}", recipe.read_text()))
    (tmp_path / "tokens").write_text(f"{TOKENS[0]}\n")
    with contextlib.ExitStack() as stack:
        replicas = [stack.enter_context(Daemon("--token-file", tmp_path / "tokens")) for _ in range(3)]
        started = Proxy(replicas, recipe=recipe)
        started.tls = ssl.create_default_context(cafile=pem)
        stack.enter_context(started)
        started.url = started.url.replace("http:", "https:")
        yield started


def test_the_main_jobs_work_behind_the_proxy_with_tls(driver, proxy, tmp_path):
    page = Page(driver, proxy)
    page.visit(proxy.url)
    page.await_text("#token-reason", "needs a token")
    page.fill("#token", TOKENS[0] + Keys.ENTER)
    page.await_text("#version", "MLIR")
    assert page.optimize(FOLDABLE).startswith("4 → 2") and page.editor("#output", "getValue()").strip() == FOLDED
    page.click("label:has(#view-passes)")
    page.await_text(".diff del", "arith.addi")
    page.click("#optimize-share")
    link = page.await_text(".link code")
    page.optimize("")
    page.visit(link)
    page.await_text("#input", "%sum")

    page.go("multiply")
    page.give_file("#operand-a", write(tmp_path / "A.mtx", mtx(A)))
    page.give_file("#operand-b", write(tmp_path / "B.npz", npz(B)))
    assert page.multiply() == "Done"
    page.await_plots(3)
    page.fill(".renamer input", "C" + Keys.ENTER)
    wait_until(lambda: page.stored_names() == ["A", "B", "C"])
    assert_equal(proxy.get("/tensors/C", {"format": "npz"}).body, A @ B)

    page.go("evaluate")
    page.editor("#expression", "focus()")
    page.press("su")
    page.await_text(".CodeMirror-hint-active", "sum(")
    page.press(Keys.ENTER, "C) - sum(A @ B) + 0.5")
    page.press(Keys.ENTER, holding=Keys.CONTROL)
    assert page.await_text(".scalar") == "0.5"
    assert page.evaluate("9007199254740992 + 1") == "Done"
    page.reload()
    assert page.await_text(".scalar") == str(2**53 + 1)

    page.go("jobs")
    wait_until(lambda: len(page.texts("#job-rows li")) == 3)
    page.visit(f"{proxy.url}/#tensors/C")
    page.await_text("#tensor-detail", "a = A; b = B")
    page.click("#tensor-delete")
    page.press_button("#delete-dialog", "Delete")
    wait_until(lambda: sorted(page.texts("#tensor-rows a")) == ["A", "B"])
    driver.get("about:blank")
