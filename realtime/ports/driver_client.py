"""The server's end of the line to the driver. A driver that dies is replaced."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from sideman.realtime.engine.events import Ports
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

    @property
    def wanted(self) -> wire.Wanted:
        return self._setup.wanted

    def want(self, wanted: wire.Wanted) -> None:
        self._setup = msgspec.structs.replace(self._setup, wanted=wanted)
        self.send(wanted)

    def send(self, request: wire.Request) -> None:
        """Never blocks. While there is no driver, there is no port to send to either."""
        if self._transport and not self._transport.is_closing():
            self._transport.write(msgspec.json.encode(request) + b"\n")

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
        self._hear([_decoder.decode(line) for line in lines])

    def connection_lost(self, exc: Exception | None) -> None:
        self._hung_up.set()


def _start_driver(setup: wire.Setup) -> tuple[socket.socket, "subprocess.Popen[bytes]"]:
    ours, theirs = socket.socketpair()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "sideman.realtime.ports.driver.process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # where ALSA and JACK chatter
        pass_fds=() if sys.platform == "win32" else (theirs.fileno(),),
        process_group=0,  # so that it outlives a closed terminal, to end the notes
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
