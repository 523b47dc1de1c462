"""Takes the README's picture of the web page; `make screenshot` runs it."""

from browser import Page, chromium
from harness import Daemon
from project import ROOT

with Daemon() as daemon, chromium() as driver:
    page = Page(driver, daemon)
    page.open("multiply", width=1280, height=850)
    page.choose("#product-example", "Most friends in common")
    page.multiply()
    page.await_plots(2)
    (ROOT / "docs" / "guides" / "web.png").write_bytes(driver.get_screenshot_as_png())
