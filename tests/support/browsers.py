"""The product's pages in a real browser that is offline: Chromium through Playwright, or Firefox through Marionette."""

import shutil
import socket
from contextlib import contextmanager

from tests.support import need

SECONDS = 900
UNTIL = """selector => new Promise(resolve => {
  const look = () => document.querySelector(selector) ? resolve() : setTimeout(look, 10);
  look();
})"""


class Reader:
    """What a reader does. A browser's class has `open`, `choose`, `click` and `run`."""

    def start(self, bundle, key):
        self.choose(bundle)
        self.run("text => { const box = document.getElementById('key'); box.value = text; }", key)
        self.click("form button")

    def verify(self, bundle, key):
        self.start(bundle, key)
        return self.verdict()

    def verdict(self):
        self.wait("[role=status][data-verdict]")
        return self.run("() => document.querySelector('[role=status]').dataset.verdict")

    def wait(self, selector):
        self.run(UNTIL, selector)

    def text(self, selector="main"):
        return self.run("selector => document.querySelector(selector).textContent", selector)

    def rows(self):
        """Of its tables: each row's keys, then its numbers."""
        parts = "row => [...row.querySelectorAll('bdi, a')].map(part => part.textContent)"
        return self.run(f"() => [...document.querySelectorAll('tbody tr')].map({parts})")


class Chromium(Reader):
    def __init__(self, page):
        self.page = page
        self.faults = []
        """Errors, dialogs, breaches of the policy, and requests for anything but the page and its worker."""
        page.on("pageerror", self.faults.append)
        page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("request", lambda each: each.url.startswith(("file:", "blob:")) or self.faults.append(each.url))

    def open(self, url):
        self.page.goto("about:blank")
        self.page.goto(url)

    def choose(self, path):
        self.page.set_input_files("input[type=file]", path)

    def click(self, selector):
        self.page.locator(selector).first.click()

    def run(self, function, argument=None):
        return self.page.evaluate(function, argument)


class Firefox(Reader):
    def __init__(self, driver):
        self.driver = driver
        self.faults = []
        """Marionette reports none. A dialog would fail its next command."""

    def open(self, url):
        self.driver.navigate("about:blank")
        self.driver.navigate(url)

    def choose(self, path):
        self.driver.find_element("css selector", "input[type=file]").send_keys(str(path))

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def type(self, keys):
        """Into whatever has the focus."""
        self.driver.actions.sequence("key", "keyboard").send_keys(keys.replace("\n", "\ue006")).perform()

    def until(self, holds):
        from marionette_driver.wait import Wait

        Wait(self.driver, timeout=SECONDS).until(lambda _: holds())

    def run(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    need("Chromium is not installed", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield Chromium(browser.new_page(offline=True))


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    need("Firefox is not installed", "firefox-esr")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    driver = Marionette(
        bin=shutil.which("firefox-esr"),
        port=port,
        headless=True,
        app_args=["--offline"],
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        socket_timeout=SECONDS,
    )
    try:
        driver.start_session()
        driver.timeout.script = SECONDS
        yield Firefox(driver)
    finally:
        driver.quit(in_app=False)
        driver.cleanup()
