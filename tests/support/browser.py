"""Drives the web page in headless Chromium."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking"]
FLAGS += ["disable-component-update", "disable-sync", "disable-dev-shm-usage"]


def wait_until(condition):
    """Slower than the harness's, since each look at the page costs the browser milliseconds."""
    return WebDriverWait(None, timeout=30, poll_frequency=0.05).until(lambda _: condition())


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["no-sandbox"] * (os.geteuid() == 0):  # it will not start as root otherwise
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver, daemon):
        self.driver, self.daemon = driver, daemon
        self.script = driver.execute_script

    def open(self, section="optimize", width=1280, height=800, scheme="light"):
        self.driver.get("about:blank")
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.use_scheme(scheme)
        self.driver.get(f"{self.daemon.url}/#{section}")

    def use_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return wait_until(lambda: self.all(selector))[0]

    def texts(self, selector):
        """Of the matching elements that are on show."""
        shown = "[...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"
        return self.script(f"return {shown}.map(each => each.innerText)", selector)

    def await_text(self, selector, phrase=""):
        try:
            return wait_until(lambda: [text for text in self.texts(selector) if phrase in text])[0]
        except TimeoutException:
            raise AssertionError(f"no {phrase!r} in {selector}; the page says {self.texts('body')[0]}") from None

    def click(self, selector):
        wait_until(lambda: self.one(selector).is_enabled())
        self.one(selector).click()

    def press_button(self, within, label):
        self.await_text(f"{within} button", label)
        next(button for button in self.all(f"{within} button") if button.text == label).click()

    def choose(self, selector, label):
        """With both of the events that a user's choice fires; WebDriver's own click leaves out `input`."""
        self.script(
            """const [menu, label] = arguments;
            [...menu.options].find(each => each.text === label).selected = true;
            for (const type of ["input", "change"]) menu.dispatchEvent(new Event(type, {bubbles: true}));""",
            self.one(selector),
            label,
        )

    def fill(self, selector, text):
        self.one(selector).clear()
        self.one(selector).send_keys(text)

    def give_file(self, within, *paths):
        self.one(f"{within} input[type=file]").send_keys("\n".join(map(str, paths)))

    def drop(self, selector, name, content):
        self.script(
            """const [zone, name, content] = arguments, dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([content], name));
            zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));""",
            self.one(selector),
            name,
            content,
        )

    def editor(self, pane, call, *arguments):
        return self.script(f"return document.querySelector('{pane} .CodeMirror').CodeMirror.{call}", *arguments)

    def optimize(self, ir):
        """Gives the status that it ends with."""
        self.editor("#input", "setValue(arguments[0])", ir)
        return self.await_optimized()

    def await_optimized(self):
        return wait_until(lambda: (status := self.texts("#optimize-status")[0]) not in ("", "Working…") and status)

    def multiply(self):
        """Gives the state that it ends in."""
        self.click("#multiply-run")
        return wait_until(lambda: not self.texts("#job") and self.texts("#job-state")[0])

    def facts(self, within):
        return dict(zip(self.texts(f"{within} dt"), self.texts(f"{within} dd"), strict=True))

    def await_plots(self, count):
        drawn = "[...document.querySelectorAll('.spy')].filter(each => each.checkVisibility() && each.naturalWidth)"
        wait_until(lambda: self.script(f"return {drawn}.length") == count)

    def complaints(self):
        """Uncaught errors and breaches of the content security policy since the last call. A 4xx is not one."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]
