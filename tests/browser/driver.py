"""Drives the page in a headless browser, by what a user sees."""

import base64
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from harness import eventually
from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.remote.webelement import WebElement

FLAGS = """--headless --disable-quic --no-first-run --disable-background-networking --disable-component-update
--disable-sync --disable-dev-shm-usage --disable-gpu --window-size=1400,1000""".split()

# Only a failing test waits so long, or one on a machine that is very busy.
PATIENCE_SECONDS = 90
PASSING = (ElementClickInterceptedException, ElementNotInteractableException, StaleElementReferenceException)

BUSY = ", ".join(
    [
        "[aria-busy=true]",
        ".working",
        ".plot:not([data-drawn], .paper-only *)",
        "dialog:not([open])",
        "dialog .primary:disabled",
    ]
)

# The browser's own event would come later, and the last view could go on drawing until then.
GO = """
document.querySelector("main").replaceChildren();
history.pushState(null, "", arguments[0]);
dispatchEvent(new HashChangeEvent("hashchange"));
"""

LAST = "return document.evaluate(`(${arguments[0]})[last()]`, document).iterateNext()"

DROP = """
const transfer = new DataTransfer();
for (const [name, content] of arguments[0])
  transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
for (let i = 0; i < arguments[1]; i++)
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer: transfer, bubbles: true }));
"""

# A drawn plot's traces, by their names or else their types.
TRACES = """
const [selector, having] = arguments;
const named = (plot) => Object.fromEntries(plot.data.map((trace) => [trace.name ?? trace.type, trace]));
const found = [...document.querySelectorAll(selector)].map(named).find((all) => !having || having in all);
return JSON.parse(JSON.stringify(found ?? null));
"""


def numbers(text):
    return [float(number) for number in re.findall(r"[-+]?\d+(?:\.\d+)?(?:e-?\d+)?", text.replace("−", "-"))]


def csv_text(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def start_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    chromium = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    chromium.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
    )
    return chromium


def soon(condition):
    """The first true value of condition(), which is tried again if the view changed under it."""

    def attempt():
        with suppress(*PASSING):
            return condition()

    return eventually(attempt, PATIENCE_SECONDS)


class Page:
    """Whatever acts on the page, or reads an answer from it, first waits until it has settled."""

    def __init__(self, browser, url, downloads):
        self.browser, self.url, self.downloads = browser, url, Path(downloads)
        self.expected_errors = []

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def open(self, address):
        """Loads the page afresh, as a pasted address does."""
        self.leave()
        self.browser.get(f"{self.url}/{address}")

    def leave(self):
        """A page must be left before its server stops, or it logs whatever it still asks for."""
        self.browser.get("about:blank")

    def go(self, address):
        self.run(GO, address)

    def when_settled(self, script, *arguments):
        """The script's first true value while the view shows what its fields now hold."""
        guarded = f"if (document.querySelector({BUSY!r})) return null; {script}"
        with suppress(AssertionError):
            return soon(lambda: self.run(guarded, *arguments))
        busy = self.run(f"return document.querySelector({BUSY!r})?.outerHTML.slice(0, 200)")
        raise AssertionError(f"Waited for {arguments}. Busy: {busy}. Shown: {self.text()[:2000]}")

    def settled(self):
        self.when_settled("return true")

    def find(self, selector):
        return self.when_settled("return document.querySelector(arguments[0])", selector)

    def use(self, path, action):
        """Acts on the last element of that XPath: a dialog comes after the page."""
        soon(lambda: action(self.when_settled(LAST, path)) or True)

    def hover(self, x, y, words):
        """Points at a place in the first plot, in its axes' units, until its label has the words."""
        script = """
        const plot = document.querySelector(".plot");
        plot.scrollIntoView({ block: "center" });
        const { xaxis, yaxis } = plot._fullLayout, { left, top } = plot.getBoundingClientRect();
        const [x, y] = arguments;
        return [left + xaxis._offset + xaxis.l2p(x), top + yaxis._offset + yaxis.l2p(y)];"""

        def label():  # a plot that is drawn again loses its label
            actions = ActionBuilder(self.browser, duration=0)
            actions.pointer_action.move_to_location(*map(round, self.when_settled(script, x, y)))
            actions.perform()
            return words in (text := self.text(".hoverlayer")) and text

        return soon(label)

    def text(self, selector="body"):
        return self.run("return document.querySelector(arguments[0])?.textContent ?? ''", selector).replace(
            "\xa0", " "
        )

    def shows(self, words, selector="body"):
        script = """
        const [words, selector] = arguments;
        return document.querySelector(selector)?.textContent.replaceAll("\\xa0", " ").includes(words);"""
        self.when_settled(script, words, selector)

    def remarks(self, words):
        """A remark goes away by itself, so this does not wait for the view."""
        script = "return [...document.querySelectorAll('.toast')].map((toast) => toast.textContent).join()"
        soon(lambda: words in self.run(script))

    def figure(self, term):
        """The numbers of a headline figure: its value, then those in its note."""
        script = """
        const terms = [...document.querySelectorAll(".stats dt")];
        const term = terms.find((dt) => dt.textContent.startsWith(arguments[0]));
        return term && [...term.nextSibling.children].map((part) => part.textContent).join(" ");"""
        return numbers(self.when_settled(script, term).replace("95 % interval", ""))

    def click(self, caption):
        self.use(
            f"//*[self::a or self::button][starts-with(normalize-space(), '{caption}')]", WebElement.click
        )

    def choose(self, name, caption):
        self.use(f"//select[@name='{name}']/option[.='{caption}']", WebElement.click)

    def pick(self, name, value):
        self.use(f"//select[@name='{name}']/option[@value='{value}']", WebElement.click)

    def type(self, name, text):
        """In place of what the field holds."""

        def overwrite(control):
            self.run("arguments[0].focus(); arguments[0].select()", control)
            control.send_keys(Keys.DELETE + text)

        self.use(f"//input[@name='{name}']", overwrite)

    def enter(self, values):
        """Types into the fields beside an answer, each of which acts at once."""
        for name, text in values.items():
            self.type(name, f"{text}{Keys.ENTER}")

    def unfold(self, summary):
        self.use(f"//details[not(@open)]/summary[starts-with(., '{summary}')]", WebElement.click)

    def attach(self, selector, name, text):
        """Chooses a file of that name and text in a file field."""
        path = self.downloads.parent / name
        path.write_text(text)
        self.find(selector).send_keys(str(path))

    def drop(self, *files, times=1):
        """Each file is a path, or a name and its text."""
        pairs = [(file.name, file.read_text()) if isinstance(file, Path) else file for file in files]
        encoded = [(name, base64.b64encode(text.encode()).decode()) for name, text in pairs]
        self.settled()
        self.run(DROP, encoded, times)

    def traces(self, having):
        """Of the plot that has a trace of that name or type."""
        return self.when_settled(TRACES, ".plot[data-drawn]", having)

    def plot(self, title):
        """Its traces."""
        return self.when_settled(TRACES, f".plot[data-drawn][aria-label='{title}']:not(.paper-only *)", None)

    def rows(self, selector="tbody"):
        """The texts in the first table."""
        script = """
        const table = document.querySelector(arguments[0]);
        return table && [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));"""
        return self.when_settled(script, selector)

    def shown_id(self, kind, other_than=None):
        """The id in the address, once that is of this kind."""

        def current():
            parts = self.browser.current_url.partition("#/")[2].split("/")
            return len(parts) > 1 and parts[0] == kind and parts[1] != other_than and parts[1]

        return soon(current)

    def model(self, api, other_than=None):
        """The document of the model that is shown, once it has been drawn."""
        model = api.wait(f"/v1/models/{self.shown_id('models', other_than and other_than['id'])}")
        self.find(f".tabs a[href*='{model['id']}']")
        return model

    def printed(self):
        """The text of the view as it is printed on A4, and its PDF file."""
        self.settled()
        a4 = PrintOptions()
        a4.page_width, a4.page_height, a4.shrink_to_fit = 21.0, 29.7, False
        path = self.downloads / "printed.pdf"
        path.write_bytes(base64.b64decode(self.browser.print_page(a4)))
        return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True), path

    def download(self, caption, extension):
        for old in self.downloads.iterdir():
            old.unlink()
        self.click(caption)
        return soon(lambda: [path for path in self.downloads.glob(f"*.{extension}") if path.stat().st_size])[
            0
        ]

    def allow(self, *errors):
        """Lets the console log these at any time in the test. Each is an answer's status, or a text."""
        self.expected_errors += [
            f"status of {error}" if isinstance(error, int) else error for error in errors
        ]

    def errors(self):
        """The console's other errors since the last call, breaches of the policy among them."""
        logged = [entry["message"] for entry in self.browser.get_log("browser")]
        return [error for error in logged if not any(words in error for words in self.expected_errors)]
