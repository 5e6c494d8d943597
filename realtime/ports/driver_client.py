"""The server's end of the line to the driver. A driver that dies is replaced."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from sideman.realtime.engine.events import Ports
from sideman.realtime.engine.output.schedule import Schedule
from sideman.realtime.ports import wire

_SOONEST_RESTART_S, _LATEST_RESTART_S = 0.1, 4.0
_SETTLED_S = 2.0
_EXIT_S = 2.0

_decoder: msgspec.json.Decoder[wire.Report] = msgspec.json.Decoder(wire.Report)


class MidiLink(asyncio.Protocol):
    """Belongs to the server's loop, where `hear` is called with each batch of reports."""

    def __init__(self, setup: wire.Setup, hear: Callable[[Sequence[wire.Report]], None]) -> None:
        self._setup, self._hear = setup, hear
        self._transport: asyncio.Transport | None = None
        self._unread = b""
        self._hung_up = asyncio.Event()
        self._shadow = Schedule()  # follows the driver's, to know what it leaves if it is killed

    @property
    def wanted(self) -> wire.Wanted:
        return self._setup.wanted

    def want(self, wanted: wire.Wanted) -> None:
        self._setup = replace(self._setup, wanted=wanted)
        self.send(wanted)

    def send(self, request: wire.Request) -> None:
        """Never blocks. While there is no driver, there is no port to send to either."""
        if self._transport and not self._transport.is_closing():
            self._transport.write(msgspec.json.encode(request) + b"\n")
            if not isinstance(request, wire.Wanted | wire.SendKey):
                self._catch_up()
                self._shadow.take(request)

    async def run(self) -> None:
        """When cancelled, it waits until the driver has ended every note."""
        restart_s = _SOONEST_RESTART_S
        while True:
            started_s = wire.clock_s()
            ours, process = _start_driver(self._setup)
            self._unread = b""
            self._hung_up.clear()
            try:
                loop = asyncio.get_running_loop()
                self._transport, _ = await loop.create_connection(lambda: self, sock=ours)
                await self._hung_up.wait()
                self._catch_up()
                owed = dict.fromkeys([*self._setup.owed, *self._shadow.close()])
                self._setup, self._shadow = replace(self._setup, owed=tuple(owed)), Schedule()
                self._hear([wire.Scanned(Ports())])
            finally:
                if self._transport:
                    self._transport.abort()
                await asyncio.to_thread(_reap, process)
            died_young = wire.clock_s() - started_s < _SETTLED_S
            restart_s = min(2 * restart_s, _LATEST_RESTART_S) if died_young else _SOONEST_RESTART_S
            await asyncio.sleep(restart_s)

    def data_received(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        reports = [_decoder.decode(line) for line in lines]
        for report in reports:
            if isinstance(report, wire.Scanned) and report.ports.api:
                self._setup = replace(self._setup, last_output=report.ports.output, owed=())
        self._hear(reports)

    def connection_lost(self, exc: Exception | None) -> None:
        self._hung_up.set()

    def _catch_up(self) -> None:
        now_s = wire.clock_s() - self._setup.origin_s
        while (due_s := self._shadow.next_s) <= now_s:
            self._shadow.due(due_s)


def _start_driver(setup: wire.Setup) -> tuple[socket.socket, "subprocess.Popen[bytes]"]:
    ours, theirs = socket.socketpair()
    # Apart from the server's terminal, it outlives that being closed, and ends the notes.
    apart: dict[str, Any]
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}  # a hidden console of its own
        for end in (ours, theirs):  # these are TCP, and Nagle's algorithm would hold notes back
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    else:
        apart = {"process_group": 0, "pass_fds": (theirs.fileno(),)}
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "sideman.realtime.ports.driver.process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # where ALSA and JACK chatter
        **apart,
    )
    assert process.stdin and process.stdout
    with theirs, process.stdout, process.stdin:
        if sys.platform == "win32":
            # In a virtual environment, `process` is only a launcher for the one that matters.
            handle = theirs.share(int(process.stdout.readline()))
        else:
            handle = str(theirs.fileno()).encode()
        process.stdin.write(msgspec.json.encode(setup) + b"\n" + handle)
    return ours, process


def _reap(process: "subprocess.Popen[bytes]") -> None:
    """One that is held up by a stalled JACK may yet end its notes, and will end itself."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_S)
