"""The process that holds the ports. It ends when the server does, or the MIDI system.

Its main thread scans, another sends, and the MIDI system's own threads stamp what arrives.
"""

import faulthandler
import gc
import os
import select
import signal
import socket
import sys
import threading
from contextlib import nullcontext, suppress

import mido
import msgspec

from sideman.models.music.midi import Message
from sideman.realtime.engine.events import Ports
from sideman.realtime.ports import wire
from sideman.realtime.ports.driver.connections import Connections, Patch
from sideman.realtime.ports.driver.echo import EchoGuard
from sideman.realtime.ports.driver.jack import JackPlug
from sideman.realtime.ports.driver.log import MessageLog
from sideman.realtime.ports.driver.port import Port
from sideman.realtime.ports.driver.priority import PORTS_PRIORITY, hurry
from sideman.realtime.ports.driver.sender import Sender
from sideman.realtime.ports.systems import first_running, list_ports

_RETRY_S = 0.5
_MOST_RETRIES = 1000  # each leaks a little inside rtmidi, so a new process then takes over
_HUNG_S = 12.0  # JACK itself stalls for up to five seconds when one of its clients is killed


class Driver:
    def __init__(self, connection: socket.socket, setup: wire.Setup) -> None:
        self._connection, self._setup, self._wanted = connection, setup, setup.wanted
        self._unsent = bytearray()
        self._reporting = threading.Lock()
        self._rescan = threading.Event()
        self._is_ending = False
        self._echoes = EchoGuard()
        self._log = MessageLog(setup.log)
        self._sender = Sender(self._send, self._now_s)
        self._outlet: Port | None = None
        self._key_outlet: Port | None = None

    def end(self) -> None:
        self._is_ending = True

    def run(self) -> None:
        _end_if_hung()
        threading.Thread(target=self._serve_requests, daemon=True).start()
        for _ in range(_MOST_RETRIES):
            if running := first_running(self._setup.api):
                self._hold_ports(*running)
                return
            self.report(wire.Scanned(Ports()))
            if not self._rest(_RETRY_S):
                return

    def _hold_ports(self, name: str, api: int) -> None:
        others = list_ports(name)
        make_plug, virtual = JackPlug if name == "jack" else Port, self._setup.virtual
        inlet = make_plug(api, "Sideman In", virtual, self._hear)
        self._outlet = outlet = make_plug(api, "Sideman Out", virtual)
        if self._wanted.key_output is not None:
            self._key_outlet = make_plug(api, "Sideman Key", virtual=True)
        connections = Connections(
            name,
            Patch(inlet, lambda source: self.report(wire.Unplugged(source)), nullcontext),
            Patch(outlet, lambda _: None, self._sender.changing_port),
            self._key_outlet,
            {*others.available_inputs, *others.available_outputs},
        )
        gc.freeze()
        try:
            while inlet.is_alive:
                self.report(connections.scan(self._wanted))
                self._log.flush()
                if not self._rest(wire.SCAN_INTERVAL_S):
                    break
        finally:
            # The ports of a dead JACK hang when they are written to, and crash when closed.
            if inlet.is_alive:
                self._sender.close()
                for plug in filter(None, (inlet, outlet, self._key_outlet)):
                    plug.close()
            self._log.flush()

    def _rest(self, wait_s: float) -> bool:
        _end_if_hung()
        if not self._is_ending:
            self._rescan.wait(wait_s)
        self._rescan.clear()
        return not self._is_ending

    def _now_s(self) -> float:
        return wire.clock_s() - self._setup.origin_s

    def _serve_requests(self) -> None:
        decoder: msgspec.json.Decoder[wire.Request] = msgspec.json.Decoder(wire.Request)
        unread = b""
        try:
            while True:
                wait_s = min(self._sender.send_due(), _RETRY_S)
                if not select.select([self._connection], [], [], wait_s)[0]:
                    continue
                if not (received := self._connection.recv(1 << 16)):
                    return
                *lines, unread = (unread + received).split(b"\n")
                for line in lines:
                    self._obey(decoder.decode(line))
        finally:
            self.end()
            self._rescan.set()

    def _obey(self, request: wire.Request) -> None:
        match request:
            case wire.Wanted():
                self._wanted = request
                self._rescan.set()
            case wire.SendKey(message):
                if self._key_outlet and not self._is_ending:
                    self._key_outlet.send(message)
            case _:
                self._sender.take(request)

    def _send(self, message: Message, is_thru: bool) -> None:
        if self._outlet and self._outlet.is_alive:
            self._echoes.sent(self._now_s(), message, is_thru)
            self._outlet.send(message)
            self._log.add(self._now_s(), "out", message)

    def _hear(self, event: tuple[list[int], float], source: str) -> None:
        time_s, message = self._now_s(), tuple(event[0])
        self._log.add(time_s, "in", message)
        try:
            mido.Message.from_bytes(message)
        except (ValueError, IndexError):
            return  # JACK passes on whatever bytes a program writes
        had_echoed = self._echoes.has_echoed
        if not self._echoes.is_echo(time_s, message):
            self.report(wire.Heard(time_s, source, message))
        elif self._echoes.has_echoed and not had_echoed:
            self.report(wire.Echoed())

    def report(self, report: wire.Report) -> None:
        """Never blocks, as this may be JACK's audio thread. What is left goes with the next."""
        with self._reporting, suppress(OSError):
            self._unsent += msgspec.json.encode(report) + b"\n"
            del self._unsent[: self._connection.send(self._unsent)]


def _end_if_hung() -> None:
    """Exit unless called again soon. rtmidi hangs holding the GIL; this timer needs none."""
    faulthandler.dump_traceback_later(_HUNG_S, exit=True)


def main() -> None:
    if sys.platform == "win32":
        print(os.getpid(), flush=True)
    setup = msgspec.json.decode(sys.stdin.buffer.readline(), type=wire.Setup)
    if sys.platform == "win32":
        connection = socket.fromshare(sys.stdin.buffer.read())
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    else:
        connection = socket.socket(fileno=int(sys.stdin.buffer.read()))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    connection.setblocking(False)
    hurry(PORTS_PRIORITY, with_new_threads=True)
    driver = Driver(connection, setup)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears it too, and hangs up
    signal.signal(signal.SIGTERM, lambda *_: driver.end())
    try:
        driver.run()
    except Exception as error:
        driver.report(wire.Scanned(Ports(), problems=(f"The MIDI ports failed: {error!r}.",)))
    finally:
        os._exit(0)  # without the destructors of ports that may be dead


if __name__ == "__main__":
    main()
