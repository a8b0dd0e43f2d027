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
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select

FLAGS = """--headless --disable-quic --no-first-run --disable-background-networking --disable-component-update
--disable-sync --disable-dev-shm-usage --disable-gpu --window-size=1400,1000""".split()

DROP = """
const transfer = new DataTransfer();
for (const [name, content] of arguments[0])
  transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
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


class Page:
    def __init__(self, browser, url, downloads):
        self.browser, self.url, self.downloads = browser, url, Path(downloads)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def open(self, address):
        """Loads the page afresh, as a pasted address does."""
        self.browser.get("about:blank")
        self.browser.get(f"{self.url}/{address}")

    def find(self, selector):
        return eventually(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector))[0]

    def go(self, address):
        self.run("document.querySelector('main').replaceChildren(); location.hash = arguments[0]", address)

    def point_at(self, x, y):
        """Moves the mouse to a place in the first plot, given in its axes' units."""
        script = """
        const plot = document.querySelector(".plot");
        plot.scrollIntoView({ block: "center" });
        const { xaxis, yaxis } = plot._fullLayout, { left, top } = plot.getBoundingClientRect();
        const [x, y] = arguments;
        return [left + xaxis._offset + xaxis.l2p(x), top + yaxis._offset + yaxis.l2p(y)];"""
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(*map(round, self.run(script, x, y)))
        actions.perform()

    def text(self, selector="body"):
        return self.run("return document.querySelector(arguments[0])?.textContent ?? ''", selector).replace(
            "\xa0", " "
        )

    def shows(self, words, selector="body"):
        with suppress(AssertionError):
            eventually(lambda: words in self.text(selector))
        assert words in self.text(selector), self.text()[:2000]

    def settled(self):
        """Waits until the view has been drawn for what its fields now hold."""
        busy = "[aria-busy=true], .working, .plot:not([data-drawn], .paper-only *)"
        eventually(lambda: not self.run("return !!document.querySelector(arguments[0])", busy))

    def figure(self, term):
        """The numbers of a headline figure: its value, then those in its note."""
        script = """
        const terms = [...document.querySelectorAll(".stats dt")];
        const term = terms.find((dt) => dt.textContent.startsWith(arguments[0]));
        return term && [...term.nextSibling.children].map((part) => part.textContent).join(" ");"""
        self.settled()
        with suppress(AssertionError):
            return numbers(eventually(lambda: self.run(script, term)).replace("95 % interval", ""))
        raise AssertionError(f"{term} is not among {self.text()[:2000]}")

    def click(self, caption):
        """The last link or button that starts so: a dialog comes after the page."""
        path = f"//*[self::a or self::button][starts-with(normalize-space(), '{caption}')]"

        def clicked():
            with suppress(IndexError, StaleElementReferenceException):  # the view is still being replaced
                self.browser.find_elements(By.XPATH, path)[-1].click()
                return True

        eventually(clicked)

    def choose(self, name, caption):
        Select(self.find(f"select[name='{name}']")).select_by_visible_text(caption)

    def pick(self, name, value):
        self.find(f"select[name='{name}'] option[value='{value}']").click()

    def type(self, name, text):
        """In place of what the field holds."""
        control = self.find(f"input[name='{name}']")
        self.run("arguments[0].focus(); arguments[0].select()", control)
        control.send_keys(Keys.DELETE + text)

    def enter(self, values):
        """Types into the fields beside an answer, each of which acts at once."""
        for name, text in values.items():
            self.type(name, f"{text}{Keys.ENTER}")
        self.settled()

    def unfold(self, summary):
        path = f"//details[not(@open)]/summary[starts-with(., '{summary}')]"
        eventually(lambda: self.browser.find_elements(By.XPATH, path))[0].click()

    def attach(self, selector, name, text):
        """Chooses a file of that name and text in a file field."""
        path = self.downloads.parent / name
        path.write_text(text)
        self.find(selector).send_keys(str(path))

    def drop(self, *files):
        """Each file is a path, or a name and its text."""
        pairs = [(file.name, file.read_text()) if isinstance(file, Path) else file for file in files]
        self.run(DROP, [(name, base64.b64encode(text.encode()).decode()) for name, text in pairs])

    def traces(self, having):
        """Of the plot that has a trace of that name or type."""
        return eventually(lambda: self.run(TRACES, ".plot[data-drawn]", having))

    def plot(self, title):
        """Its traces."""
        return eventually(
            lambda: self.run(TRACES, f".plot[data-drawn][aria-label='{title}']:not(.paper-only *)", None)
        )

    def rows(self, selector="tbody"):
        """The texts in the first table."""
        script = "return [...arguments[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.run(script, self.find(selector))

    def shown_id(self, kind, other_than=None):
        """The id in the address, once that is of this kind."""

        def current():
            parts = self.browser.current_url.partition("#/")[2].split("/")
            return len(parts) > 1 and parts[0] == kind and parts[1] != other_than and parts[1]

        return eventually(current)

    def model(self, api, other_than=None):
        """The document of the model that is shown, once it has been drawn."""
        model = api.wait(f"/v1/models/{self.shown_id('models', other_than and other_than['id'])}")
        self.find(f".tabs a[href*='{model['id']}']")
        self.settled()
        return model

    def printed(self):
        """The text of the view as it is printed on A4, and its PDF file."""
        a4 = PrintOptions()
        a4.page_width, a4.page_height, a4.shrink_to_fit = 21.0, 29.7, False
        path = self.downloads / "printed.pdf"
        path.write_bytes(base64.b64decode(self.browser.print_page(a4)))
        return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True), path

    def download(self, caption, extension):
        for old in self.downloads.iterdir():
            old.unlink()
        self.click(caption)
        return eventually(
            lambda: [path for path in self.downloads.glob(f"*.{extension}") if path.stat().st_size]
        )[0]

    def errors(self):
        """What the console has logged as errors since the last call, breaches of the policy among them."""
        return [entry["message"] for entry in self.browser.get_log("browser")]

    def refusals(self, *statuses):
        """The console may have logged answers with these statuses, and nothing else."""
        assert [
            error for error in self.errors() if not any(str(status) in error for status in statuses)
        ] == []
