"""What a sender that is never late would play of Sideman's parts, each on a synth of its own."""

from collections.abc import Callable

from sideman.models.music.midi import Message
from sideman.realtime.engine.output.schedule import (
    TRACK_NAMES,
    Hush,
    Order,
    PartName,
    Reset,
    Schedule,
)


class Transcript:
    def __init__(self, write: Callable[[PartName, float, Message], None]) -> None:
        self._write = write
        self._schedules = {part: Schedule() for part in TRACK_NAMES}
        self._now_s = 0.0

    def take(self, time_s: float, order: Order) -> None:
        if not isinstance(order, Reset) and order.part in self._schedules:
            self.advance(time_s)
            for message in self._schedules[order.part].take(order):
                self._write(order.part, self._now_s, message)

    def advance(self, time_s: float) -> None:
        for part, schedule in self._schedules.items():
            while (next_s := schedule.next_s) <= time_s:
                for message in schedule.due(next_s):
                    self._write(part, max(self._now_s, next_s), message)
        self._now_s = max(self._now_s, time_s)

    def close(self, time_s: float) -> None:
        for part in self._schedules:
            self.take(time_s, Hush(part))
