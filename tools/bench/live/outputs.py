"""How soon other apps hear of a key, and whether a crowd of sockets delays an answer."""

import selectors
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from sideman.models.music.keys import KEYS
from sideman.realtime.outputs.addresses import LOOPBACK
from sideman.realtime.outputs.osc.packets import write_message
from sideman.tools.bench.live import gig
from sideman.tools.bench.live.gig import Floats, percentiles_ms
from sideman.tools.bench.live.stage import time_cues
from sideman.tools.bench.table import Size, Table
from sideman.tools.harness.processes import (
    PATIENCE_S,
    Mosquitto,
    Served,
    find_program,
    open_web_socket,
)

_SOCKETS = 20
_REST_S = 0.01  # long enough for every thread to be asleep again
_COLUMNS = ["p50 (ms)", "p99 (ms)", "Worst (ms)"]


def measure(size: Size) -> list[Table]:
    crowd = [_crowd(size.pick(2, 100, 400))] if gig.can_run() else []
    return [_key_changes(size.pick(2, 300, 2000)), _round_trips(size.pick(2, 100, 500)), *crowd]


def _key_changes(count: int) -> Table:
    with _clients("embedded:0") as clients:
        embedded_s = usual_s = _delays_s(clients, "stdin", count)
    delays_s = {"MQTT, through the embedded broker": embedded_s["MQTT"]}
    if find_program("mosquitto"):
        with Mosquitto() as broker, _clients(broker.url) as clients:
            usual_s = _delays_s(clients, "stdin", count)
        delays_s["MQTT, through Mosquitto"] = usual_s["MQTT"]
    delays_s |= {name: usual_s[name] for name in ("OSC", "WebSocket")}
    return Table(
        "A key change reaches other apps",
        f"{count} changes, with OSC, MQTT, the WebSocket and JSON lines all on. Each is timed from"
        " a set_key command written to the server's stdin until another process has read the new"
        " key from its socket, so the command's own way in is included.",
        ["Receiver", *_COLUMNS],
        [[name, *percentiles_ms(own_s)] for name, own_s in delays_s.items()],
    )


def _round_trips(count: int) -> Table:
    with _clients("embedded:0") as clients:
        trips_s = {name: _delays_s(clients, name, count)[name] for name in clients.receivers}
    return Table(
        "A command and its event",
        f"The same, but with each of {count} commands sent by the receiver itself."
        " MQTT goes through the embedded broker.",
        ["Interface", *_COLUMNS],
        [[name, *percentiles_ms(own_s)] for name, own_s in trips_s.items()],
    )


class _Clients(NamedTuple):
    key_setters: Mapping[str, Callable[[str], object]]
    receivers: Mapping[str, socket.socket]  # bare, so that no client library's time is counted


@contextmanager
def _clients(mqtt_url: str) -> Iterator[_Clients]:
    with ExitStack() as stack:
        osc = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        osc.bind((LOOPBACK, 0))
        flags = ("--osc", osc.getsockname()[1], "--osc-in", 0, "--mqtt", mqtt_url, "--web-port", 0)
        home = {"SIDEMAN_HOME": stack.enter_context(TemporaryDirectory())}
        server = stack.enter_context(Served("--api", "none", *flags, environment=home))
        page = stack.enter_context(open_web_socket(server.ready["page_url"]))
        mqtt = paho.Client(CallbackAPIVersion.VERSION2)
        mqtt.connect(LOOPBACK, urlsplit(server.ready["mqtt_url"]).port or 0, keepalive=0)
        mqtt.subscribe("sideman/key")
        subscriber = mqtt.socket()
        assert isinstance(subscriber, socket.socket)
        stack.enter_context(subscriber)
        for connection in (page, subscriber):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        osc_in = (LOOPBACK, server.ready["osc_port"])
        key_setters: dict[str, Callable[[str], object]] = {
            "stdin": lambda key: server.command("set_key", key=key),
            "OSC": lambda key: osc.sendto(write_message("/sideman/set_key", [key]), osc_in),
            "MQTT": lambda key: mqtt.publish("sideman/set_key/set", key),
            "WebSocket": lambda key: page.sendall(_frame(f'{{"type":"set_key","key":"{key}"}}')),
        }
        yield _Clients(key_setters, {"OSC": osc, "MQTT": subscriber, "WebSocket": page})


def _frame(text: str) -> bytes:
    """A short WebSocket text frame, whose mask of zeros changes nothing."""
    return bytes((0x81, 0x80 | len(text), 0, 0, 0, 0)) + text.encode()


def _delays_s(clients: _Clients, sender: str, count: int) -> dict[str, Floats]:
    _time_change(clients, "stdin", "F# minor")  # it waits for the broker to be connected
    changes = [_time_change(clients, sender, str(key)) for key in islice(cycle(KEYS[:12]), count)]
    return {name: np.array([change[name] for change in changes]) for name in clients.receivers}


def _time_change(clients: _Clients, sender: str, key: str) -> dict[str, float]:
    receivers = clients.receivers
    receivers["WebSocket"].sendall(gig.PONG)
    as_json, as_osc = f'"key":"{key}","tonic"'.encode(), f",sisfs\0\0{key}\0".encode()
    delays_s: dict[str, float] = {}
    with selectors.DefaultSelector() as waiting:
        for name, receiver in receivers.items():
            waiting.register(receiver, selectors.EVENT_READ, name)
        time.sleep(_REST_S)
        sent_s = time.perf_counter()
        clients.key_setters[sender](key)
        while waiting.get_map():
            if not (readable := waiting.select(PATIENCE_S)):
                raise TimeoutError(f"{key} reached only {[*delays_s]}")
            for found, _ in readable:
                received = _receive(receivers[found.data])
                if as_json in received or as_osc in received:
                    delays_s[found.data] = time.perf_counter() - sent_s
                    waiting.unregister(found.fileobj)
    return delays_s


def _crowd(count: int) -> Table:
    with gig.gig(sockets=0) as stage, ExitStack() as stack, ThreadPoolExecutor(1) as thread:
        url = stage.served.ready["page_url"]
        stalled, *lively = (stack.enter_context(open_web_socket(url)) for _ in range(_SOCKETS))
        timing = thread.submit(time_cues, stage, count)
        with selectors.DefaultSelector() as waiting:
            for connection in lively:
                waiting.register(connection, selectors.EVENT_READ, connection)
            while not timing.done():
                for connection in (stalled, *lively):
                    connection.sendall(gig.PONG)
                until_s = time.monotonic() + 2
                while time.monotonic() < until_s:
                    for found, _ in waiting.select(0.1):
                        _receive(found.data)
        cues_s = timing.result()
    return Table(
        "Cue latency beside a crowd of sockets",
        f"As under live timing, but with {_SOCKETS} WebSockets open: one is never read, and"
        f" another process reads the rest. {count} cues.",
        ["Path", *_COLUMNS],
        [["Pedal cue's arrival to first note sent", *percentiles_ms(cues_s)]],
    )


def _receive(connection: socket.socket) -> bytes:
    if not (received := connection.recv(2**16)):
        raise ConnectionError("The server closed a socket that was being timed")
    return received
