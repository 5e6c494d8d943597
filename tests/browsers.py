"""Chromium and Firefox behind one small interface, worked by a real mouse and keyboard.

Playwright drives only its own build of Firefox well, so that is spoken to in WebDriver BiDi.
"""

import itertools
import json
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from sideman.tools.harness.processes import PATIENCE_S, eventually, find_program, free_port
from tests.conftest import require

_CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",  # which, with no screen, is slowly emulated
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "media.cubeb.force_mock_context": True,  # a sound card, where there is none
}
_WEBDRIVER_KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "Space": " "}
_WEBDRIVER_KEYS |= {"End": "\ue010", "ArrowDown": "\ue015"}

# Keeps the page's failures, and what it asks of the real audio engine.
_WATCH = """() => {
  Object.assign(window, { failures: [], started: [] });
  addEventListener("error", ({ message }) => failures.push(message));
  addEventListener("unhandledrejection", ({ reason }) => failures.push(String(reason)));
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function (when) {
    const { currentTime, outputLatency, state } = this.context;
    const heard_s = performance.now() / 1000 + when - currentTime + outputLatency;
    started.push({ when, heard_s, hertz: this.frequency.value, state });
    return start.call(this, when);
  };
}"""
_HELPERS = """
  const $ = (selector) => document.querySelector(selector);
  const $$ = (selector) => [...document.querySelectorAll(selector)];
  const asJson = (value) => JSON.stringify(value instanceof Element || (value ?? null));
"""
# Where a finger would go, or null if the thing is hidden, covered or off the screen.
_CENTRE = """(() => {
  const target = $(given);
  target?.closest("dialog") && target.scrollIntoView({ block: "center" });
  const box = target?.getBoundingClientRect();
  if (!box?.width) return null;
  const centre = [box.x + box.width / 2, box.y + box.height * 0.7].map(Math.round);
  return target.contains(document.elementFromPoint(...centre)) ? centre : null;
})()"""


class Tab:
    is_closed = False

    def read(self, expression, given=None):
        """Its value in the page, where `$`, `$$` and `given` may be used. An element is True."""
        value = f"asJson(await ({expression}))"
        return json.loads(
            self._call(
                f"async () => {{{_HELPERS} const given = {json.dumps(given)}; return {value}}}"
            )
        )

    def sees(self, expression, given=None):
        try:
            return eventually(lambda: self.read(expression, given))
        except TimeoutError:
            state = self.read("[failures, document.body.innerText]")
            pytest.fail(f"Never true: {expression} of {given!r}, with {state}")

    def shows(self, selector, text):
        shown = "$(given[0])?.checkVisibility() && $(given[0]).innerText.replace(/\\s+/g, ' ')"
        self.sees(f"({shown} || '').includes(given[1])", [selector, text])

    def hides(self, selector):
        self.sees("!$(given).checkVisibility()", selector)

    def centre(self, selector):
        return self.sees(_CENTRE, selector)

    def click(self, selector, times=1):
        self.mouse(self.centre(selector), *["down", "up"] * times)

    def press(self, *keys):
        for key in keys:
            self.key(key, "down")
            self.key(key, "up")

    def fill(self, selector, text):
        """Type over what is there, and press Enter."""
        self.click(selector)
        self.read("$(given).select()", selector)
        self.press(*text, "Enter")

    def choose(self, selector, value):
        """No driver can point inside an open list."""
        self.sees("[...$(given[0]).options].some(own => own.value === given[1])", [selector, value])
        change = "$(given[0]).dispatchEvent(new Event('change', { bubbles: true }))"
        self.read(f"($(given[0]).value = given[1], {change})", [selector, value])

    def close(self):
        if not self.is_closed:
            failures, self.is_closed = self.read("failures"), True
            self._close()
            assert failures == []


class _ChromiumTab(Tab):
    def __init__(self, context, url):
        self.page = context.new_page()
        self._call, self._close = self.page.evaluate, self.page.close
        self.page.goto(url)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def mouse(self, *steps):
        """Each is a place to move to, "down" or "up"."""
        for step in steps:
            getattr(self.page.mouse, step)() if step in ("down", "up") else self.page.mouse.move(
                *step
            )

    def key(self, key, way):
        getattr(self.page.keyboard, way)(key)


class _FirefoxTab(Tab):
    def __init__(self, ask, profile, url):
        self._ask = ask
        self._id = ask("browsingContext.create", type="tab", userContext=profile)["context"]
        self.resize(1280, 720)
        ask("browsingContext.navigate", context=self._id, url=url, wait="complete")

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self._ask("browsingContext.setViewport", context=self._id, viewport=viewport)

    def mouse(self, *steps):
        actions = [
            {"type": f"pointer{step.title()}", "button": 0}
            if step in ("down", "up")
            else {"type": "pointerMove", "x": step[0], "y": step[1]}
            for step in steps
        ]
        self._perform("pointer", actions)

    def key(self, key, way):
        self._perform(
            "key", [{"type": f"key{way.title()}", "value": _WEBDRIVER_KEYS.get(key, key)}]
        )

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._ask("input.performActions", context=self._id, actions=[source])

    def _call(self, function):
        fields = {"functionDeclaration": function, "target": {"context": self._id}}
        reply = self._ask("script.callFunction", awaitPromise=True, **fields)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def _close(self):
        self._ask("browsingContext.close", context=self._id)


@contextmanager
def chromium():
    """Gives `window()`, a fresh profile, which in turn gives `open_tab(url)`."""

    @contextmanager
    def window():
        with browser.new_context(has_touch=True) as context:
            context.add_init_script(f"({_WATCH})()")
            yield lambda url: _ChromiumTab(context, url)

    require("chromium")
    with sync_playwright() as playwright:
        program = find_program("chromium")
        with playwright.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS) as browser:
            yield window


@contextmanager
def firefox():
    """As `chromium`."""

    def ask(method, **params):
        socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
        reply = json.loads(socket.recv(PATIENCE_S))
        assert reply["type"] == "success", reply
        return reply["result"]

    @contextmanager
    def window():
        profile = ask("browser.createUserContext")["userContext"]
        yield lambda url: _FirefoxTab(ask, profile, url)
        ask("browser.removeUserContext", userContext=profile)

    numbers = itertools.count()
    with _firefox_socket() as socket:
        ask("session.new", capabilities={})
        ask("script.addPreloadScript", functionDeclaration=_WATCH)
        yield window


@contextmanager
def _firefox_socket():
    def connected():
        with suppress(ConnectionRefusedError):
            return connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None)

    require("firefox-esr")
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = (f"user_pref({json.dumps(own)[1:-1]});" for own in _FIREFOX_PREFERENCES.items())
        Path(profile, "user.js").write_text("\n".join(lines))
        flags = ["--headless", "--profile", profile, "--remote-debugging-port", str(port)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([find_program("firefox-esr"), *flags], **quiet) as process:
            try:
                with eventually(connected) as socket:
                    yield socket
            finally:
                process.terminate()
