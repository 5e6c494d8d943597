"""How soon other apps hear of a key, and whether a crowd of sockets delays an answer."""

import selectors
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from sideman.models.keys import KEYS
from sideman.tools.bench import gig
from sideman.tools.bench.gig import Floats, percentiles_ms
from sideman.tools.bench.rig import PATIENCE_S, Broker, Served, find_program, open_web_socket
from sideman.tools.bench.stage import time_cues
from sideman.tools.bench.table import Table

_SOCKETS = 20
_REST_S = 0.01  # long enough for every thread to be asleep again
_PONG = bytes.fromhex("8a8000000000")  # without one now and then, the server hangs up
_COLUMNS = ["p50 (ms)", "p99 (ms)", "Worst (ms)"]


def measure(quick: bool) -> list[Table]:
    crowd = [_crowd(100 if quick else 400)] if gig.can_run() else []
    return [_key_changes(300 if quick else 2000), *crowd]


def _key_changes(count: int) -> Table:
    embedded_s = usual_s = _delays_s("embedded:0", count)
    delays_s = {"MQTT, through the embedded broker": embedded_s["MQTT"]}
    if find_program("mosquitto"):
        with Broker() as broker:
            usual_s = _delays_s(broker.url, count)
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


def _delays_s(mqtt_url: str, count: int) -> dict[str, Floats]:
    with socket.socket(type=socket.SOCK_DGRAM) as osc, TemporaryDirectory() as home:
        osc.bind(("127.0.0.1", 0))
        flags = ("--osc", osc.getsockname()[1], "--mqtt", mqtt_url, "--web-port", 0)
        with (
            Served("--api", "none", *flags, environment={"SIDEMAN_HOME": home}) as server,
            _subscriber(server.ready["mqtt_url"]) as mqtt,
            open_web_socket(server.ready["page_url"]) as page,
        ):
            receivers = {"OSC": osc, "MQTT": mqtt, "WebSocket": page}
            changes = []
            for number in range(count + 1):  # the first waits for the broker to be connected
                page.sendall(_PONG)
                changes.append(_time_change(server, str(KEYS[number % len(KEYS)]), receivers))
    return {name: np.array([change[name] for change in changes[1:]]) for name in receivers}


def _time_change(
    server: Served, key: str, receivers: Mapping[str, socket.socket]
) -> dict[str, float]:
    as_json, as_osc = f'"key":"{key}","tonic"'.encode(), f",sisfs\0\0{key}\0".encode()
    delays_s: dict[str, float] = {}
    with selectors.DefaultSelector() as waiting:
        for name, receiver in receivers.items():
            waiting.register(receiver, selectors.EVENT_READ, name)
        time.sleep(_REST_S)
        sent_s = time.perf_counter()
        server.command("set_key", key=key)
        while waiting.get_map():
            if not (readable := waiting.select(PATIENCE_S)):
                raise TimeoutError(f"{key} reached only {[*delays_s]}")
            for found, _ in readable:
                received = _receive(receivers[found.data])
                if as_json in received or as_osc in received:
                    delays_s[found.data] = time.perf_counter() - sent_s
                    waiting.unregister(found.fileobj)
    return delays_s


@contextmanager
def _subscriber(url: str) -> Iterator[socket.socket]:
    """The bare socket, so that no client library's time is counted."""
    client = paho.Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", urlsplit(url).port or 0, keepalive=0)
    client.subscribe("sideman/key")
    connection = client.socket()
    assert isinstance(connection, socket.socket)
    with connection:
        yield connection


def _crowd(count: int) -> Table:
    with gig.gig(sockets=0) as stage, ExitStack() as stack, ThreadPoolExecutor(1) as thread:
        url = stage.served.ready["page_url"]
        stalled, *lively = (stack.enter_context(open_web_socket(url)) for _ in range(_SOCKETS))
        timing = thread.submit(time_cues, stage, count)
        with selectors.DefaultSelector() as waiting:
            for connection in lively:
                waiting.register(connection, selectors.EVENT_READ, connection)
            while not timing.done():
                _keep_open([stalled, *lively])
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


def _keep_open(connections: Sequence[socket.socket]) -> None:
    for connection in connections:
        connection.sendall(_PONG)


def _receive(connection: socket.socket) -> bytes:
    if not (received := connection.recv(2**16)):
        raise ConnectionError("The server closed a socket that was being timed")
    return received
