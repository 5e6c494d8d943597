"""MIDI in, beats and keys out. Live playing and whole files take the same path."""

import math
from abc import ABC, abstractmethod
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np

from sideman.models.listening.key.framing import Framer
from sideman.models.listening.key.reading import NO_KEY, KeyReading, KeyTimeline
from sideman.models.listening.key.tracker import KeyTracker
from sideman.models.listening.time.tracker import TimeTracker
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import MESSAGE, Messages, Performance
from sideman.models.music.scales import SCALES, Scale
from sideman.models.music.timeline import Beat
from sideman.models.rnn.network import Network

News = TypeVar("News")

_NO_MESSAGES = np.empty(0, MESSAGE)
_EVEN_ODDS = np.full(len(KEYS), 1 / len(KEYS))


class _Listening(ABC, Generic[News]):
    """Every method that takes a time returns what is worth publishing by then, in order."""

    def __init__(self, network: Network, time_network: Network) -> None:
        self.time = TimeTracker(time_network)
        self._framer = Framer()
        self._tracker = KeyTracker(network)
        self._message = np.zeros(1, MESSAGE)
        self._heard = KeyReading(0.0, None, 0.0, _EVEN_ODDS)
        self._locked: Scale | None = None

    @property
    def reading(self) -> KeyReading:
        if self._locked:
            return _certain(self._heard.time_s, self._locked, locked=True)
        return self._heard

    @property
    def wake_s(self) -> float:
        """When `advance` next has work to do; infinite in silence."""
        return min(self._framer.wake_s, self.time.wake_s)

    def sounding_pitches(self) -> list[int]:
        return self._framer.sounding_pitches()

    def hear(self, time_s: float, status: int, data1: int, data2: int) -> list[News]:
        self._message[0] = time_s, status, data1, data2
        return self.hear_all(self._message, time_s)

    def advance(self, time_s: float) -> list[News]:
        return self.hear_all(_NO_MESSAGES, time_s) if time_s >= self.wake_s else []

    def hear_all(self, messages: Messages, until_s: float = math.inf) -> list[News]:
        readings = []
        beats, pulses = self.time.hear(messages, float(until_s))
        for frames in self._framer.hear(messages, float(until_s), pulses):
            scales, all_odds, is_news = self._tracker.hear(frames)
            news = frames["end_s"][is_news].tolist(), scales[is_news].tolist(), all_odds[is_news]
            for time_s, index, odds in zip(*news, strict=True):
                scale, confidence = (
                    (None, 0.0) if index == NO_KEY else (SCALES[index], odds.item(index % 24))
                )
                self._heard = KeyReading(time_s, scale, confidence, odds)
                readings.append(self._heard)
        return self._news(beats, [] if self._locked else readings)

    def lock(self, scale: Scale | None = None) -> None:
        """Name `scale` and its key, or the present ones if there are any, whatever is played."""
        self._locked = scale or self.reading.scale

    def unlock(self) -> None:
        self._locked = None

    def set_key(self, scale: Scale) -> None:
        """Name `scale` until the music clearly leaves it or, if locked, until unlocked."""
        self._tracker.restart(scale)
        self._heard = _certain(self._heard.time_s, scale, locked=False)
        self._locked = self._locked and scale

    def new_song(self) -> None:
        """Forget the key and the beat, and undo a lock."""
        self._framer.new_song()
        self.time.new_song()
        self._tracker.restart()
        self._heard, self._locked = KeyReading(self._heard.time_s, None, 0.0, _EVEN_ODDS), None

    def keep_song(self, until_s: float) -> None:
        """Count silence only from `until_s`: a player who waits for an answer has not stopped."""
        self._framer.keep_song(until_s)
        self.time.keep_song(until_s)

    @abstractmethod
    def _news(self, beats: list[Beat], readings: list[KeyReading]) -> list[News]: ...


class Listener(_Listening[KeyReading | Beat]):
    """Tells of keys and beats."""

    def _news(self, beats: list[Beat], readings: list[KeyReading]) -> list[KeyReading | Beat]:
        return sorted([*beats, *readings], key=attrgetter("time_s"))


class KeyListener(_Listening[KeyReading]):
    """Tells of keys alone."""

    def _news(self, beats: list[Beat], readings: list[KeyReading]) -> list[KeyReading]:
        return readings


def _certain(time_s: float, scale: Scale, locked: bool) -> KeyReading:
    return KeyReading(time_s, scale, 1.0, np.eye(len(KEYS))[scale.key.index], locked)


def track_key(performance: Performance, network: Network, time_network: Network) -> KeyTimeline:
    """What a live listener would publish for a whole performance."""
    readings = KeyListener(network, time_network).hear_all(performance.messages())
    return key_timeline(readings, performance)


def key_timeline(readings: list[KeyReading], performance: Performance) -> KeyTimeline:
    # The last reading may come just after the last release; it should still count for something.
    last_s = readings[-1].time_s if readings else 0.0
    return KeyTimeline(readings, max(performance.end_s, last_s) + 1.0)
