"""Firefox for Selenium. Debian has no geckodriver, but Firefox's own protocol has WebDriver's commands."""

import json
import socket
import subprocess
from contextlib import contextmanager

from harness import eventually
from selenium import webdriver
from selenium.webdriver.remote.file_detector import UselessFileDetector

COMMANDS = {
    "newSession": "NewSession",
    "get": "Navigate",
    "getCurrentUrl": "GetCurrentURL",
    "w3cExecuteScript": "ExecuteScript",
    "clickElement": "ElementClick",
    "sendKeysToElement": "ElementSendKeys",
    "getElementProperty": "GetElementProperty",
    "printPage": "Print",
    "screenshot": "TakeScreenshot",
}


class Marionette:
    """Each message is its length, a colon, and JSON."""

    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.receive()  # the greeting

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        message = json.dumps([0, 1, f"WebDriver:{COMMANDS[command]}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        return result if isinstance(result, dict) and "value" in result else {"value": result}


@contextmanager
def start_firefox(profile, downloads):
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,  # it reaches the service by its address, and nothing else
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "fission.autostart": False,  # fewer processes
    }
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = eventually(lambda: port_file.exists() and port_file.read_text(), 120)
            with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as connection:
                options, paths = webdriver.FirefoxOptions(), UselessFileDetector()  # files need no sending
                yield webdriver.Remote(Marionette(connection), options=options, file_detector=paths)
        finally:
            process.terminate()
