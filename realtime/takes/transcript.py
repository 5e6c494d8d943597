"""What a sender that is never late would play of the answers."""

from collections.abc import Callable

from sideman.models.music.midi import Message
from sideman.realtime.engine.output.schedule import Hush, Order, Retime, Schedule, Send


class Transcript:
    def __init__(self, write: Callable[[float, Message], None]) -> None:
        self._write = write
        self._schedule = Schedule()
        self._now_s = 0.0

    def take(self, time_s: float, order: Order) -> None:
        is_answers = isinstance(order, Send | Hush) and order.part == "answer"
        if is_answers or isinstance(order, Retime):
            self.advance(time_s)
            for message in self._schedule.take(order):
                self._write(self._now_s, message)

    def advance(self, time_s: float) -> None:
        while (next_s := self._schedule.next_s) <= time_s:
            for message in self._schedule.due(next_s):
                self._write(max(self._now_s, next_s), message)
        self._now_s = max(self._now_s, time_s)

    def close(self, time_s: float) -> None:
        self.take(time_s, Hush("answer"))
