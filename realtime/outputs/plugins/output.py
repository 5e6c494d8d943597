"""Outputs from other packages, each in its own process: not even a busy loop reaches the music."""

import atexit
import contextlib
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import msgspec

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.events import Notice, Warned
from sideman.realtime.outputs.command_reader import read_json
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.gate import Gate
from sideman.realtime.outputs.json_lines import write_line
from sideman.realtime.outputs.plugins import host as plugin_host

CLOSING_S = 0.8

_MESSAGES = msgspec.json.Decoder(Warned | Notice)


class Plugin:
    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        installed = sorted(entry_points(group=plugin_host.ENTRY_POINT_GROUP).names)
        if name not in installed:
            found = ", ".join(installed) or "none"
            raise SidemanError(f"There is no plug-in named {name!r} (installed: {found}).")
        self._name = name
        self._options = options

    async def run(self, feed: Feed) -> None:
        process = _start_host(self._name)
        assert process.stdin is not None and process.stdout is not None
        atexit.register(process.kill)  # in case it freezes, and this thread with it
        replies = threading.Thread(target=self._relay, args=(process.stdout, feed), daemon=True)
        replies.start()
        with contextlib.suppress(OSError), process.stdin as events:
            write_line(events.fileno(), self._options)
            async for event in feed:
                write_line(events.fileno(), event)
        replies.join(CLOSING_S)
        process.kill()
        atexit.unregister(process.kill)
        # Nobody hears this if the feed has ended, and the kill was the cause.
        if process.wait() != 0:
            raise SidemanError(f"its process ended with status {process.returncode}.")

    def _relay(self, lines: Iterable[bytes], feed: Feed) -> None:
        gate = Gate(f"the {self._name} plug-in", feed.send, feed.warn)
        for line in lines:
            gate.admit(partial(_read_reply, line, gate, feed))
        gate.release_all()


def _read_reply(line: bytes, gate: Gate, feed: Feed) -> Command | None:
    try:
        message = _MESSAGES.decode(line)
    except msgspec.DecodeError:
        return read_json(line)
    gate.ration(feed.warn if isinstance(message, Warned) else feed.notify, message.message)
    return None


def _start_host(name: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", plugin_host.__name__, name]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
