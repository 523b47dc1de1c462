"""Takes the README's picture of the web page; `make screenshot` runs it."""

from browser import Page, chromium
from harness import Daemon
from project import ROOT

with Daemon() as daemon, chromium() as driver:
    page = Page(driver, daemon)
    page.open("evaluate", width=1280, height=900)
    page.choose("#evaluate-example", "Suggest new friends")
    page.compute("evaluate")
    page.await_text(".plan:not(.stale) .kernel")
    page.await_plots(1)
    page.entries()
    (ROOT / "docs" / "guides" / "web.png").write_bytes(driver.get_screenshot_as_png())
