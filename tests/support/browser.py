"""Drives the web page in headless Chromium or Firefox."""

import contextlib
import functools
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    StaleElementReferenceException,
    TimeoutException,
)
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking"]
FLAGS += ["disable-component-update", "disable-sync", "disable-dev-shm-usage"]
# No updates, telemetry or look-ups: the page is at an address, and Firefox needs nothing else.
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}

MARKUP = "<img src=x onerror=alert(1)><b id=planted>"
AWKWARD_NAME = f'{MARKUP} it\'s "$(touch planted)" `touch planted`;type=a,b\\.mtx'


IGNORE_A_MISS = """const [element] = arguments;
window.hasMissed = false;
window.judgeClick = (event) => {
  window.hasMissed = !element.contains(event.target);
  if (hasMissed) event.preventDefault(), event.stopImmediatePropagation();
};
addEventListener("click", judgeClick, { capture: true, once: true });"""
END_OF_CLICK = """removeEventListener("click", window.judgeClick, true);
return window.hasMissed;"""


def wait_until(condition):
    """Slower than the harness's, since each look at the page costs the browser milliseconds."""
    waiting = WebDriverWait(None, timeout=30, poll_frequency=0.05, ignored_exceptions=[StaleElementReferenceException])
    return waiting.until(lambda _: condition())


def retried_if_redrawn(action):
    """The page may replace or move an element between the look for it and its use, which then has no effect."""

    @functools.wraps(action)
    def retrying(*arguments):
        for _ in range(5):
            with contextlib.suppress(StaleElementReferenceException, ElementClickInterceptedException):
                return action(*arguments)
        return action(*arguments)

    return retrying


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["no-sandbox"] * (os.geteuid() == 0):  # it will not start as root otherwise
        options.add_argument(f"--{flag}")
    options.accept_insecure_certs = True
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@contextlib.contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.accept_insecure_certs = True
    options.add_argument("-headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    service = FirefoxService(shutil.which("geckodriver"), log_path=os.devnull)
    with webdriver.Firefox(service=service, options=options) as driver:
        yield driver


def write(path, content):
    path.write_bytes(content)
    return path


def downloaded(folder, pattern):
    return wait_until(lambda: [file.read_bytes() for file in folder.glob(pattern) if file.stat().st_size])[0]


class Page:
    def __init__(self, driver, daemon):
        self.driver, self.daemon = driver, daemon
        self.script = driver.execute_script

    def open(self, section="optimize", width=1280, height=800, scheme="light"):
        self.driver.get("about:blank")
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.use_scheme(scheme)
        self.visit(f"{self.daemon.url}/#{section}")

    def visit(self, url):
        self.driver.get(url)
        self.await_started()

    def reload(self):
        self.driver.refresh()
        self.await_started()

    def await_started(self):
        wait_until(lambda: self.texts("#version")[0] or self.texts("#token-dialog, #page-messages .message"))

    def go(self, section):
        self.click(f"nav [href='#{section}']")
        self.await_text(f"#{section}-section")

    def block(self, *patterns):
        """Requests for these URLs fail as they do offline, until the next call."""
        self.driver.execute_cdp_cmd("Network.enable", {})
        self.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": patterns})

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

    @retried_if_redrawn
    def value(self, selector):
        return self.one(selector).get_property("value")

    @retried_if_redrawn
    def is_in_view(self, selector):
        box = "arguments[0].getBoundingClientRect()"
        fits = f"{box}.height > 0 && {box}.top >= 0 && {box}.bottom <= innerHeight"
        return self.script(f"return {fits}", self.one(selector))

    def await_text(self, selector, phrase=""):
        try:
            return wait_until(lambda: [text for text in self.texts(selector) if phrase in text])[0]
        except TimeoutException:
            raise AssertionError(f"no {phrase!r} in {selector}; the page says {self.texts('body')[0]!r}") from None

    def click_on(self, element):
        """WebDriver aims and then clicks, and what loads in between can put something else at that place."""
        self.script(IGNORE_A_MISS, element)
        try:
            element.click()
        finally:
            has_missed = self.script(END_OF_CLICK)
        if has_missed:
            raise ElementClickInterceptedException("it moved")

    @retried_if_redrawn
    def click(self, selector):
        wait_until(lambda: self.one(selector).is_enabled())
        self.click_on(self.one(selector))

    @retried_if_redrawn
    def press_button(self, within, label):
        self.await_text(f"{within} button", label)
        self.click_on(next(button for button in self.all(f"{within} button") if button.text == label))

    def press(self, *keys, holding=None):
        actions = ActionChains(self.driver, duration=0)
        (actions.key_down(holding).send_keys(*keys).key_up(holding) if holding else actions.send_keys(*keys)).perform()

    def tab_to(self, selector):
        for _ in range(60):
            if self.script("return document.activeElement.matches(arguments[0])", selector):
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab never reaches {selector}")

    @retried_if_redrawn
    def choose(self, selector, label):
        """With both of the events that a user's choice fires; WebDriver's own click leaves out `input`."""
        self.script(
            """const [menu, label] = arguments;
            [...menu.options].find(each => each.text === label).selected = true;
            for (const type of ["input", "change"]) menu.dispatchEvent(new Event(type, {bubbles: true}));""",
            self.one(selector),
            label,
        )

    @retried_if_redrawn
    def fill(self, selector, text):
        self.one(selector).send_keys(Keys.CONTROL, "a")
        self.one(selector).send_keys(Keys.DELETE, text)

    def give_file(self, within, *paths):
        self.one(f"{within} input[type=file]").send_keys("\n".join(map(str, paths)))

    @retried_if_redrawn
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

    def compute(self, section):
        """Presses the screen's button, and gives the state that the job ends in."""
        run = f"JSON.parse(sessionStorage['{section} run'] ?? '{{}}').job"
        before = self.script(f"return {run}")
        self.click(f"#{section}-run")
        try:
            wait_until(lambda: self.script(f"return {run}") != before)
        except TimeoutException:
            raise AssertionError(f"no job started; the page says {self.texts('body')[0]!r}") from None
        return self.await_end()

    def await_end(self):
        return wait_until(lambda: self.texts(".job-state") and not self.texts(".job") and self.texts(".job-state")[0])

    def multiply(self):
        return self.compute("multiply")

    def write_expression(self, expression):
        self.editor("#expression", "setValue(arguments[0])", expression)

    def evaluate(self, expression):
        self.write_expression(expression)
        return self.compute("evaluate")

    def entries(self):
        self.await_text(".entries tbody tr")
        return [row.split("\t") for row in self.texts(".entries tbody tr")]

    def stored_names(self):
        return sorted(each["name"] for each in self.daemon.get("/tensors").ok().json()["tensors"])

    def facts(self, within):
        return dict(zip(self.texts(f"{within} dt"), self.texts(f"{within} dd"), strict=True))

    def await_plots(self, count):
        drawn = "[...document.querySelectorAll('.spy')].filter(each => each.checkVisibility() && each.naturalWidth)"
        wait_until(lambda: self.script(f"return {drawn}.length") == count)

    def complaints(self):
        """Uncaught errors and breaches of the content security policy since the last call. A 4xx is not one."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]
