"""What the server and the driver say to each other, as lines of JSON."""

import time

from msgspec import Struct

from sideman.models.music.midi import Message
from sideman.realtime.engine.events import Ports
from sideman.realtime.engine.output.schedule import Order

# The one clock that is both fine-grained and shared between processes on every system.
clock_s = time.perf_counter

SCAN_INTERVAL_S = 0.25


class Wanted(Struct, frozen=True, tag=True, array_like=True):
    """The ports to be connected to. An empty choice is made unaided."""

    inputs: tuple[str, ...] = ()
    output: str = ""
    key_output: str | None = None  # for the key as controllers; empty is a virtual port alone


class Setup(Struct, frozen=True):
    api: str
    virtual: bool
    log: str
    origin_s: float  # the clock's reading at the server's time 0
    wanted: Wanted
    # What a driver that died leaves to the next: the port it played on, and how to silence it.
    last_output: str | None = None
    owed: tuple[Message, ...] = ()


class SendKey(Struct, frozen=True, tag=True, array_like=True):
    message: Message


Request = Order | Wanted | SendKey


class Heard(Struct, frozen=True, tag=True, array_like=True):
    time_s: float
    source: str
    message: Message


class Unplugged(Struct, frozen=True, tag=True, array_like=True):
    source: str


class Scanned(Struct, frozen=True, tag=True, array_like=True):
    ports: Ports
    key_output: str | None = None
    problems: tuple[str, ...] = ()
    let_go: tuple[str, ...] = ()  # idle inputs, left for other programs


class Echoed(Struct, frozen=True, tag=True, array_like=True):
    """Sideman's own output has begun to come back to it."""


Report = Heard | Unplugged | Scanned | Echoed
