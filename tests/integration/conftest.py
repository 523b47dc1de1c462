"""For the web page. Every test also fails on an uncaught error or a breach of the content security policy."""

import os
import subprocess

import pytest
from browser import Page, chromium, wait_until
from harness import Daemon
from scripted import scripted


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def page(driver, tmp_path, request):
    """On a daemon, and so an origin, of its own; a parameter gives its flags. Downloads go to `tmp_path`."""
    (tmp_path / "tokens").write_text("s3cret\n")
    flags = [tmp_path / flag if flag == "tokens" else flag for flag in getattr(request, "param", [])]
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    with Daemon(*flags) as daemon:
        page = Page(driver, daemon)
        try:
            yield page
            fetched = page.script("return performance.getEntriesByType('resource').map(each => each.name)")
            assert [url for url in fetched if not url.removeprefix("blob:").startswith(daemon.url)] == []
            assert page.all("#planted, img[src=x]") == [] and not (tmp_path / "planted").exists()
        finally:
            page.block()
            driver.get("about:blank")
            complaints = page.complaints()
        assert complaints == []


@pytest.fixture
def run_curl(page, tmp_path):
    """Runs the line that the page shows for an action, in a real shell."""

    def run(action):
        boxes = "[...document.querySelectorAll('.curl:not(.stale *)')].filter(each => each.checkVisibility())"
        lines = f"return {boxes}.map(box => [box.firstChild.textContent, box.querySelector('code').textContent])"
        shown = wait_until(lambda: dict(page.script(lines)).get(action))
        with scripted() as (proxy, _):  # it answers nothing, so a line that goes through it fails
            environment = {"PATH": os.environ["PATH"], "SINTER_TOKEN": "s3cret", "http_proxy": proxy}
            return subprocess.run(
                ["sh", "-c", shown], cwd=tmp_path, env=environment, capture_output=True, check=True
            ).stdout

    return run
