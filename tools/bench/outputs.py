"""How soon other apps hear of a key, and whether a crowd of sockets delays an answer."""

import selectors
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import numpy as np
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from sideman.models.keys import KEYS
from sideman.tools.bench.rig import PATIENCE_S, Broker, Served, find_program
from sideman.tools.bench.table import Table

_REST_S = 0.01  # long enough for every thread to be asleep again

_HANDSHAKE = (
    "GET /socket HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c2lkZW1hbiBiZW5jaCAwMQ==\r\n\r\n"
)


def measure(quick: bool) -> list[Table]:
    return [_key_changes(200 if quick else 2000)]


def _key_changes(count: int) -> Table:
    with ExitStack() as stack:
        broker = stack.enter_context(Broker()) if find_program("mosquitto") else None
        delays_ms = _delays_ms(broker.url, count) if broker else {}
    embedded_ms = _delays_ms("embedded:0", count)
    rows: list[list[str | float | None]] = [
        [name, *(_percentiles(delays) if delays else (None, None))]
        for name, delays in (
            ("OSC", (delays_ms or embedded_ms)["OSC"]),
            ("MQTT, through Mosquitto", delays_ms.get("MQTT")),
            ("MQTT, through the embedded broker", embedded_ms["MQTT"]),
            ("WebSocket", (delays_ms or embedded_ms)["WebSocket"]),
        )
    ]
    method = (
        f"{count} changes of key. Each is timed from a set_key command written to the server's"
        " stdin until the new key has been read from a subscriber's socket, in another process,"
        " with OSC, MQTT, the WebSocket and JSON lines all on."
    )
    return Table("A key change reaches other apps", method, ["Receiver", "p50 ms", "p99 ms"], rows)


def _delays_ms(mqtt_url: str, count: int) -> dict[str, list[float]]:
    with socket.socket(type=socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        flags = ("--osc", osc.getsockname()[1], "--mqtt", mqtt_url, "--web-port", 0)
        with (
            Served("--api", "none", *flags) as server,
            _subscriber(server.ready["mqtt_url"]) as mqtt,
            _web_socket(server.ready["page_url"]) as page,
        ):
            receivers = {"OSC": osc, "MQTT": mqtt, "WebSocket": page}
            changes = [_time_change(server, number, receivers) for number in range(count + 1)]
    # The first waits for the server's own connection to the broker.
    return {name: [change[name] for change in changes[1:]] for name in receivers}


def _time_change(
    server: Served, number: int, receivers: Mapping[str, socket.socket]
) -> dict[str, float]:
    key = str(KEYS[number % len(KEYS)])
    marks = (f'"key":"{key}","tonic"'.encode(), f",sisfs\0\0{key}\0".encode())
    delays_ms = {}
    with selectors.DefaultSelector() as waiting:
        for name, receiver in receivers.items():
            waiting.register(receiver, selectors.EVENT_READ, name)
        time.sleep(_REST_S)
        sent_s = time.perf_counter()
        server.command("set_key", key=key)
        while waiting.get_map():
            if not (readable := waiting.select(PATIENCE_S)):
                raise TimeoutError(f"{key} reached only {[*delays_ms]}")
            for found, _ in readable:
                received = receivers[found.data].recv(2**16)
                if any(mark in received for mark in marks):
                    delays_ms[found.data] = 1000 * (time.perf_counter() - sent_s)
                    waiting.unregister(found.fileobj)
    return delays_ms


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


def _web_socket(page_url: str) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", urlsplit(page_url).port), PATIENCE_S)
    connection.sendall(_HANDSHAKE.encode())
    if not connection.recv(2**16).startswith(b"HTTP/1.1 101"):
        raise ConnectionError("The page's socket did not open")
    return connection


def _percentiles(delays_ms: list[float]) -> list[float]:
    return [round(float(value), 2) for value in np.percentile(delays_ms, (50, 99))]
