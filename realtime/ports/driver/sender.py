"""The one sender, which owns every sounding note and keeps absolute deadlines."""

import threading
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager

from sideman.models.music.midi import Message
from sideman.realtime.engine.output.schedule import PARTS, Order, Schedule, Send

_FLUSH_S = 0.1  # JACK sends at its next period, and drops what a closed port had queued


class Sender:
    """Any thread may call it. `send` is told of each message whether it is the player's own."""

    def __init__(self, send: Callable[[Message, bool], None], now_s: Callable[[], float]) -> None:
        self._send, self._now_s = send, now_s
        self._schedule = Schedule()
        self._lock = threading.Lock()
        self._is_closed = False

    def take(self, order: Order) -> None:
        with self._lock:
            self._send_all(self._schedule.take(order))
            thru = order.messages if isinstance(order, Send) and order.part == "thru" else []
            self._send_all(self._schedule.due(self._now_s()), [message for _, message in thru])

    def send_due(self) -> float:
        """Returns how long it is until more is due."""
        with self._lock:
            self._send_all(self._schedule.due(self._now_s()))
            return max(0.0, self._schedule.next_s - self._now_s())

    @contextmanager
    def changing_port(self) -> Iterator[None]:
        """End each note on the port where it began, and begin no more until the change is made."""
        with self._lock:
            self._send_all(self._schedule.end_sounding(*PARTS))
            time.sleep(_FLUSH_S)
            yield

    def close(self) -> None:
        with self._lock:
            self._send_all(self._schedule.close())
            self._is_closed = True
            time.sleep(_FLUSH_S)

    def _send_all(self, messages: Iterable[Message], thru: Container[Message] = ()) -> None:
        if not self._is_closed:
            for message in messages:
                self._send(message, message in thru)
