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
from contextlib import suppress

import mido
import msgspec

from sideman.models.music.midi import Message
from sideman.realtime.engine.events import Ports
from sideman.realtime.ports import names, wire
from sideman.realtime.ports.driver.alsa import AlsaPatchbay
from sideman.realtime.ports.driver.choice import UnaidedChoice
from sideman.realtime.ports.driver.connections import Connections, Patch
from sideman.realtime.ports.driver.echo import EchoGuard
from sideman.realtime.ports.driver.jack import JackPatchbay
from sideman.realtime.ports.driver.log import MessageLog
from sideman.realtime.ports.driver.patchbay import STALLED_S
from sideman.realtime.ports.driver.port import MidiSystem, Port
from sideman.realtime.ports.driver.priority import PORTS_PRIORITY, hurry
from sideman.realtime.ports.driver.sender import Sender
from sideman.realtime.ports.systems import first_running, list_ports

_RETRY_S = 0.5
_MOST_RETRIES = 1000  # each leaks a little inside rtmidi, so a new process then takes over
_LONGEST_SYSEX = 16  # bytes: resets and tunings are shorter, and dumps are of no use
_FROZEN_S = 2.0
_HUNG_S = 12.0  # JACK itself stalls for up to five seconds when one of its clients is killed


class Driver:
    def __init__(self, connection: socket.socket, setup: wire.Setup) -> None:
        self._connection, self._setup, self._wanted = connection, setup, setup.wanted
        self._unsent = bytearray()
        self._reporting = threading.Lock()
        self._rescan = threading.Event()
        self._is_ending = False
        self._woken, self._waker = socket.socketpair()
        self._echoes = EchoGuard(self._accept, self._reject, self._wake)
        self._has_warned = False
        self._system = MidiSystem("")
        self._choice = UnaidedChoice(is_frugal=False)
        self._output: str | None = None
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
            if api := first_running(self._setup.api):
                self._hold_ports(api)
                return
            self.report(wire.Scanned(Ports()))
            if not self._rest(_RETRY_S):
                return

    def _hold_ports(self, api: str) -> None:
        others, virtual = list_ports(api), self._setup.virtual
        self._system = system = open_system(api)
        self._choice = UnaidedChoice(system.has_exclusive_ports, self._setup.last_output)
        inlet = system.new_port("Sideman In", virtual, self._hear)
        outlet = system.new_port("Sideman Out", virtual)
        if self._wanted.key_output is not None:
            self._key_outlet = system.new_port("Sideman Key", virtual=True)
        connections = Connections(
            system,
            self._choice,
            Patch(inlet, self._unplug),
            Patch(outlet, unplugging=self._sender.changing_port),
            Patch(self._key_outlet) if self._key_outlet else None,
            {*others.available_inputs, *others.available_outputs},
        )
        gc.freeze()
        try:
            scanned = connections.scan(self._wanted)
            for message in self._setup.owed:
                outlet.send(message)
            self._outlet = outlet
            while True:
                self._output = scanned.ports.output
                self.report(scanned)
                self._log.flush()
                if not (self._rest(wire.SCAN_INTERVAL_S) and system.is_alive):
                    break
                if system.stalled_s < STALLED_S:
                    scanned = connections.scan(self._wanted)
                elif system.stalled_s > _FROZEN_S:
                    scanned = wire.Scanned(Ports())
        finally:
            # The ports of a dead JACK hang when they are written to, and crash when closed.
            if system.is_alive:
                self._sender.close()
                for port in filter(None, (inlet, outlet, self._key_outlet)):
                    port.close()
                system.close()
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
        hurry(PORTS_PRIORITY, with_new_threads=True)  # macOS and Windows rank each thread anew
        try:
            while True:
                probes, held_s = self._echoes.advance(self._now_s())
                for probe in probes:
                    self._send(probe, is_thru=True)
                wait_s = min(self._sender.send_due(), held_s, _RETRY_S)
                ready = select.select([self._connection, self._woken], [], [], wait_s)[0]
                if self._woken in ready:
                    self._woken.recv(1 << 10)
                if self._connection not in ready:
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
                if self._key_outlet and self._system.is_alive and not self._is_ending:
                    self._key_outlet.send(message)
            case _:
                self._sender.take(request)

    def _send(self, message: Message, is_thru: bool) -> None:
        if self._outlet and self._system.is_alive:
            self._echoes.sent(self._now_s(), message, is_thru)
            self._outlet.send(message)
            self._log.add(self._now_s(), "out", message)

    def _hear(self, source: str, message: Message) -> None:
        time_s = self._now_s()
        self._log.add(time_s, "in", message)
        if len(message) > _LONGEST_SYSEX:
            return
        try:
            mido.Message.from_bytes(message)
        except (ValueError, IndexError):
            return  # JACK passes on whatever bytes a program writes
        self._echoes.hear(time_s, source, message)

    def _accept(self, time_s: float, source: str, message: Message) -> None:
        self.report(wire.Heard(time_s, source, message))
        self._choice.hear(source, message)

    def _reject(self, source: str) -> None:
        if self._has_warned:
            return
        # The far end of a bus brings nothing but echoes, and that is no fault of the player's.
        is_far_end = names.device_of(source) == names.device_of(self._output or "")
        if not (source and is_far_end and source not in self._choice.used):
            self._has_warned = True
            self.report(wire.Echoed())

    def _wake(self) -> None:
        self._waker.send(b"!")

    def _unplug(self, source: str) -> None:
        self._echoes.unplug(source)
        self.report(wire.Unplugged(source))

    def report(self, report: wire.Report) -> None:
        """Never blocks, as this may be JACK's audio thread. What is left goes with the next."""
        with self._reporting, suppress(OSError):
            self._unsent += msgspec.json.encode(report) + b"\n"
            del self._unsent[: self._connection.send(self._unsent)]


def open_system(api: str) -> MidiSystem:
    if api == "alsa":
        return AlsaPatchbay()
    return JackPatchbay() if api == "jack" else MidiSystem(api)


def _end_if_hung() -> None:
    """Exit unless called again soon. rtmidi hangs holding the GIL; this timer needs none."""
    faulthandler.dump_traceback_later(_HUNG_S, exit=True)


def main() -> None:
    if sys.platform == "win32":
        print(os.getpid(), flush=True)
    setup = msgspec.json.decode(sys.stdin.buffer.readline(), type=wire.Setup)
    if sys.platform == "win32":
        connection = socket.fromshare(sys.stdin.buffer.read())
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
