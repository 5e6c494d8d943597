"""Plays a MIDI file into the engine, in place of a pair of hands."""

import math
from collections.abc import Iterator

from sideman.models.music.midi import Message
from sideman.models.music.performance import Messages, Performance
from sideman.realtime.engine.engine import Engine

_SOURCE = "file"
_COUNT_IN_S = 0.5
_BLOCK = 4096


def timed_messages(messages: Messages) -> Iterator[tuple[float, Message]]:
    for start in range(0, len(messages), _BLOCK):
        for row in messages[start : start + _BLOCK].tolist():
            yield row[0], row[1:]


class FilePlayer:
    def __init__(self) -> None:
        self._messages: Iterator[tuple[float, Message]] = iter(())
        self._next: Message = ()
        self._start_s = 0.0
        self.wake_s = math.inf

    @property
    def is_playing(self) -> bool:
        return self.wake_s < math.inf

    def start(self, engine: Engine, now_s: float, performance: Performance) -> None:
        self.stop(engine, now_s)
        self._messages, self._start_s = timed_messages(performance.messages()), now_s + _COUNT_IN_S
        self._fetch()

    def stop(self, engine: Engine, now_s: float) -> None:
        self.halt()
        engine.unplug(now_s, _SOURCE)

    def halt(self) -> None:
        """Play no more, and leave the keys that are down to the caller."""
        self.wake_s = math.inf

    def advance(self, engine: Engine, now_s: float) -> None:
        while (time_s := self.wake_s) <= now_s:
            message = self._next
            self._fetch()
            engine.perform(time_s, message, _SOURCE)
            if not self.is_playing:
                self.stop(engine, time_s)

    def _fetch(self) -> None:
        time_s, self._next = next(self._messages, (math.inf, ()))
        self.wake_s = self._start_s + time_s
