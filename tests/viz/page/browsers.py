"""Drive Chromium and Firefox alike, over WebDriver BiDi. Firefox speaks it with no driver."""

import base64
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import websocket
from selenium import webdriver

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FIREFOX = shutil.which("firefox-esr")
INSTALLED = {"chromium": bool(CHROMIUM and DRIVER), "firefox": bool(FIREFOX)}
ENVIRONMENT = {**os.environ, "LD_PRELOAD": ""}  # The sanitizers are not for the browser.


@contextlib.contextmanager
def chromium(dark=False):
    options = webdriver.ChromeOptions()
    options.binary_location, options.web_socket_url = CHROMIUM, True
    flags = ["headless=new", "no-sandbox", "disable-dev-shm-usage", "disable-background-networking"]
    for flag in [*flags, f"blink-settings=preferredColorScheme={int(not dark)}"]:
        options.add_argument(f"--{flag}")
    with (
        webdriver.Chrome(options, webdriver.ChromeService(DRIVER, env=ENVIRONMENT)) as driver,
        contextlib.closing(Browser(driver.capabilities["webSocketUrl"])) as browser,
    ):
        yield browser


@contextlib.contextmanager
def firefox(dark=False):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        scheme = f'user_pref("layout.css.prefers-color-scheme.content-override", {int(not dark)});'
        Path(profile, "user.js").write_text(scheme)
        command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
        log = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env={**ENVIRONMENT, "HOME": profile}, **log) as process:
            try:
                found = (re.search(r"ws://\S+", line) for line in process.stderr)
                address = f"{next(filter(None, found))[0]}/session"
                with contextlib.closing(Browser(address, new_session=True)) as browser:
                    yield browser
            finally:
                process.terminate()


class Browser:
    """One tab. `logged` and `requested` are what its page has done since it was opened."""

    def __init__(self, address, new_session=False):
        self._socket = websocket.create_connection(address, timeout=60, suppress_origin=True)
        self._ids, self.logged, self.requested = itertools.count(1), [], []
        if new_session:
            self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self._send("session.subscribe", events=events, contexts=[self._tab])

    def close(self):
        self._socket.close()

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message.get("method") == "log.entryAdded":
                self.logged.append(message["params"]["text"])
            elif message.get("method") == "network.beforeRequestSent":
                self.requested.append(message["params"]["request"]["url"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, size=(1280, 800)):
        self._send(
            "browsingContext.navigate", context=self._tab, url="about:blank", wait="complete"
        )
        viewport = {"width": size[0], "height": size[1]}
        self._send("browsingContext.setViewport", context=self._tab, viewport=viewport)
        self.logged, self.requested = [], []
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def ask(self, expression):
        """The value of some JavaScript, in which `all(selector)` lists elements."""
        helper = "const all = (selector) => [...document.querySelectorAll(selector)];"
        source = f"(async () => {{ {helper} return JSON.stringify(await ({expression}) ) }})()"
        target = {"context": self._tab}
        answer = self._send("script.evaluate", expression=source, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"].get("value", "null"))

    def texts(self, selector):
        return self.ask(f"all({selector!r}).map((element) => element.textContent)")

    def text(self, selector):
        return self.ask(f"all({selector!r})[0].innerText")

    def _first(self, selector, start):
        return f"all({selector!r}).find((e) => e.textContent.startsWith({json.dumps(start)}))"

    def place(self, selector, start=""):
        """The rectangle of the first such element whose text begins with `start`."""
        return self.ask(f"{self._first(selector, start)}.getBoundingClientRect()")

    def middle(self, selector, start=""):
        box = self.place(selector, start)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def _perform(self, kind, name, actions, **more):
        source = {"type": kind, "id": name, "actions": actions, **more}
        self._send("input.performActions", context=self._tab, actions=[source])

    def point(self, *points, press=False, pointer="mouse"):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points]
        if press:
            moves.insert(1, {"type": "pointerDown", "button": 0})
            moves.append({"type": "pointerUp", "button": 0})
        self._perform("pointer", pointer, moves, parameters={"pointerType": pointer})

    def click(self, selector, start=""):
        self.point(self.middle(selector, start), press=True)

    def drag(self, start, dx, dy, pointer="mouse"):
        path = [(start[0] + dx * i / 4, start[1] + dy * i / 4) for i in range(5)]
        self.point(*path, press=True, pointer=pointer)

    def press(self, *keys, holding=""):
        strokes = [(kind, key) for key in "".join(keys) for kind in ("keyDown", "keyUp")]
        strokes = [("keyDown", holding), *strokes, ("keyUp", holding)] if holding else strokes
        self._perform("key", "keys", [{"type": kind, "value": key} for kind, key in strokes])

    def screenshot(self):
        shot = self._send("browsingContext.captureScreenshot", context=self._tab)
        return base64.b64decode(shot["data"])
