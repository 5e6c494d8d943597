"""One JSON event a line on stdout, and one JSON command a line from a pipe on stdin."""

import codecs
import contextlib
import os
import threading
from functools import partial
from typing import BinaryIO

import msgspec

from sideman.realtime.outputs.command_reader import MAX_MESSAGE_BYTES, read_json
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.gate import Gate


class JsonLines:
    """It takes descriptors: Python aborts if it exits while a thread is stuck in `sys.stdout`."""

    def __init__(self, events_fd: int, commands_fd: int) -> None:
        self._events_fd = events_fd
        self._commands_fd = commands_fd

    async def run(self, feed: Feed) -> None:
        # A background job that reads its terminal is suspended.
        if not os.isatty(self._commands_fd):
            threading.Thread(target=self._take_commands, args=(feed,), daemon=True).start()
        with contextlib.suppress(BrokenPipeError):  # the reader has had enough
            async for event in feed:
                write_line(self._events_fd, event)

    def _take_commands(self, feed: Feed) -> None:
        gate = Gate("standard input", feed.send, feed.warn)
        # Under nohup, or as a service, stdin may be closed or unreadable.
        with contextlib.suppress(OSError), open(self._commands_fd, "rb", closefd=False) as lines:
            while line := _read_line(lines):
                if not line.isspace():
                    gate.admit(
                        partial(read_json, line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n"))
                    )
        gate.release_all()


def write_line(fd: int, value: object) -> None:
    line = msgspec.json.encode(value) + b"\n"
    while line:
        line = line[os.write(fd, line) :]


def _read_line(lines: BinaryIO) -> bytes:
    """Of an oversized line, only enough to refuse it."""
    line = part = lines.readline(2 * MAX_MESSAGE_BYTES)
    while part and not part.endswith(b"\n"):
        part = lines.readline(MAX_MESSAGE_BYTES)
    return line
