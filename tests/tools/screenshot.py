"""Takes the README's picture of the web page; `make screenshot` runs it."""

import io

from browser import Page, chromium
from harness import Daemon
from PIL import Image
from project import ROOT

with Daemon() as daemon, chromium() as driver:
    page = Page(driver, daemon)
    page.open("multiply", width=1280, height=800)
    page.choose("#product-example", "Most friends in common")
    page.multiply()
    page.await_plots(2)
    picture = Image.open(io.BytesIO(driver.get_screenshot_as_png())).convert("RGB")
picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(
    ROOT / "docs" / "web.png", optimize=True
)
