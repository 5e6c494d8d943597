"""The whole interface between the server and an output, built in or plugged in."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable
from typing import Protocol, Self

from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.events import STATE_EVENTS, Event

MOST_WAITING_EVENTS = 10_000  # several minutes of busy playing
MOST_UNREAD_BYTES = 2**18  # for one client of a socket, beyond what the system buffers


class Output(Protocol):
    async def run(self, feed: "Feed") -> None:
        """Read `feed` until it ends. This has a thread and a loop to itself, so it may block."""


class EventQueue:
    """Events in order, for one task on any loop. A reader far behind skips to the present."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[Event] = deque()
        self._state: dict[type[Event], Event] = {}
        self._reader: asyncio.Future[None] | None = None
        self._ended = False

    def state(self) -> list[Event]:
        """The latest ready, status, key and chord that were read, for a receiver that is new."""
        with self._lock:
            return [self._state[kind] for kind in STATE_EVENTS if kind in self._state]

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while True:
            with self._lock:
                if self._waiting:
                    event = self._waiting.popleft()
                    if isinstance(event, STATE_EVENTS):
                        self._state[type(event)] = event
                    return event
                if self._ended:
                    raise StopAsyncIteration
                self._reader = reader = asyncio.get_running_loop().create_future()
            await reader

    def put(self, *events: Event) -> None:
        """For the server. It never blocks."""
        with self._lock:
            if len(self._waiting) >= MOST_WAITING_EVENTS:
                latest = {type(waiting): waiting for waiting in self._waiting}
                self._waiting = deque(latest[kind] for kind in STATE_EVENTS if kind in latest)
            self._waiting.extend(events)
        self._wake_reader()

    def end(self) -> None:
        """For the server. What is waiting can still be read."""
        with self._lock:
            self._ended = True
        self._wake_reader()

    def _wake_reader(self) -> None:
        with self._lock:
            reader, self._reader = self._reader, None
        if reader is not None:
            with contextlib.suppress(RuntimeError):  # the output has ended, and its loop with it
                reader.get_loop().call_soon_threadsafe(_resume, reader)


class Feed(EventQueue):
    """One output's events, and its way back. All but reading it suits any thread."""

    def __init__(
        self,
        send: Callable[[Command], None],
        warn: Callable[[str], None],
        notify: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.send = send
        self.warn = warn
        self.notify = notify


def _resume(reader: asyncio.Future[None]) -> None:
    if not reader.cancelled():
        reader.set_result(None)
