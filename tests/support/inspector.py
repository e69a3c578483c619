"""The inspector's page as a reader uses it. Each step waits for what it needs."""

from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By

from tests.support.processes import wait_until

KEY = "inspector-test-key"
TABS = ("memory", "events", "versions", "runs", "recall")
_PATIENCE_SECONDS = 60


def event(event_id):
    """The selector of an event's card."""
    return f".event[data-key='{event_id}']"


class Page:
    def __init__(self, browser, url, key=KEY, **place):
        self.browser = browser
        browser.get(f"{url}/health")
        self.run("sessionStorage.clear(); arguments[0] && sessionStorage.setItem('key', arguments[0])", key)
        browser.get(f"{url}/#{urlencode(place)}")

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def go(self, **place):
        self.run("location.hash = arguments[0]", urlencode(place))

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def until(self, predicate, what="the page"):
        try:
            return wait_until(predicate, _PATIENCE_SECONDS, what)
        except TimeoutError as error:
            error.add_note(self.run("return document.body.innerText.slice(0, 3000)"))
            raise

    def wait_for(self, selector, text=""):
        """The texts of the matching elements that hold `text`, once there are any."""
        return self.until(lambda: [found for found in self.texts(selector) if text in found], f"{selector} {text}")

    def wait_for_no(self, selector, text=""):
        self.until(lambda: not any(text in found for found in self.texts(selector)), f"no {selector} {text}")

    def control(self, label, within="main"):
        """The first button or link whose text starts with `label`."""
        script = """return [...document.querySelectorAll(`${arguments[1]} :is(button, a)`)]
            .find((node) => node.textContent.startsWith(arguments[0]))"""
        return self.until(lambda: self.run(script, label, within), f"{label} in {within}")

    def press(self, label, within="main"):
        """Press a button or a link with the Enter key, which works wherever the page has scrolled to."""

        def pressed():
            with suppress(StaleElementReferenceException):
                self.control(label, within).send_keys("\n")
                return True

        self.until(pressed)

    def answer(self, label):
        """Press a button of the open question, and wait for the question to close."""
        self.press(label, "#question[open]")
        self.wait_for_no("#question[open]")

    def field(self, selector):
        return self.until(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def type(self, selector, text):
        field = self.field(selector)
        field.clear()
        field.send_keys(text)

    def focused(self):
        return self.browser.switch_to.active_element

    @contextmanager
    def on_a_phone(self):
        phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        try:
            yield
        finally:
            self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
