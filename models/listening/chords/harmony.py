"""The chord tracker and the forecast together: notes and beats in, this chord and the next out."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from sideman.models.listening.chords.forecast import ChordForecast, Progressions
from sideman.models.listening.chords.tracker import ChordReading, ChordTracker
from sideman.models.music.chords import Chord
from sideman.models.music.performance import Messages
from sideman.models.music.timeline import Beat
from sideman.models.rnn.network import Network

# Shares of a beat. By the first an arpeggio has shown its chord, and the next has not come early.
_NAMED_BY = 0.8
_RINGS_OVER = 0.15  # a note that ends sooner belonged to the beat before


class HarmonyTracker:
    """A beat joins the form when the next begins, so `forecast` starts at the beat under way."""

    def __init__(self, network: Network, progressions: Progressions) -> None:
        self.tracker = ChordTracker(network)
        self.forecast = ChordForecast(progressions)
        self.beat: Beat | None = None  # the one under way
        self._readings: deque[ChordReading] = deque(maxlen=16)

    def hear(self, messages: Messages, beats: Iterable[Beat], until_s: float) -> list[ChordReading]:
        """As `ChordTracker.hear`, given also the beats that have fallen since the last call."""
        readings = []
        for beat in beats:
            count = np.searchsorted(messages["time_s"], beat.time_s)
            readings += self._named(messages[:count], beat.time_s)
            if self.beat:
                chord = self._chord_between(self.beat.time_s, beat.time_s)
                self.forecast.hear(self.beat.place, self.beat.metre, chord)
            self.forecast.count_from(beat.place, beat.metre)
            self.beat, messages = beat, messages[count:]
        return readings + self._named(messages, until_s)

    def new_song(self) -> None:
        self.tracker.new_song()
        self.forecast.new_song()
        self.beat = None
        self._readings.clear()

    def _named(self, messages: Messages, until_s: float) -> list[ChordReading]:
        readings = self.tracker.hear(messages, until_s)
        self._readings += readings
        return readings

    def _chord_between(self, start_s: float, end_s: float) -> Chord | None:
        """None if nothing sounded: the tracker would still name the chord before the rest."""
        if self.tracker.sounded_s < start_s + _RINGS_OVER * (end_s - start_s):
            return None
        named_s = start_s + _NAMED_BY * (end_s - start_s)
        return next((one.chord for one in reversed(self._readings) if one.time_s <= named_s), None)
