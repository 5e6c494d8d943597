"""What the player's hands have played since Sideman last answered, and what they hold."""

import math
import statistics
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sideman.models.music.performance import NOTE, Notes

LONGEST_HOLD_S = 6.0  # after this, a key is taken to have lost its release
_LONGEST_CHORD_S = 30.0
_CHORD_SPREAD_S = 0.05
_MOST_NOTES = 128
_RECENT_ONSETS = 9


@dataclass(slots=True)
class _Note:
    onset_s: float
    pitch: int
    velocity: int
    release_s: float = math.inf


class Phrase:
    """Keys are named by channel and pitch. The damper plays no part: a pause is in the hands."""

    def __init__(self) -> None:
        self._notes: deque[_Note] = deque(maxlen=_MOST_NOTES)
        self._answered: list[_Note] = []
        self._onsets_s: deque[float] = deque(maxlen=_RECENT_ONSETS)  # a chord counts once
        self._right: dict[tuple[int, int], _Note] = {}  # the keys that are down, oldest first
        self._left: dict[tuple[int, int], _Note] = {}
        self._released_s = -math.inf
        self.stride_s = 0.0  # the usual time from one note to the next, of late

    def __len__(self) -> int:
        return len(self._notes)

    @property
    def last_onset_s(self) -> float:
        return self._notes[-1].onset_s

    @property
    def quiet_from_s(self) -> float:
        """When the right hand let go, or will be deemed to have."""
        if not self._right:
            return self._released_s
        newest = next(reversed(self._right.values()))
        return max(self._released_s, newest.onset_s + LONGEST_HOLD_S)

    def press(self, time_s: float, channel: int, pitch: int, velocity: int) -> None:
        self.release(time_s, channel, pitch)
        if not self._notes:
            self._onsets_s.clear()
        if not self._onsets_s or time_s - self._onsets_s[-1] > _CHORD_SPREAD_S:
            self._onsets_s.append(time_s)
            if len(self._onsets_s) > 2:
                self.stride_s = statistics.median_low(b - a for a, b in pairwise(self._onsets_s))
        self._right[channel, pitch] = note = _Note(time_s, pitch, velocity)
        self._notes.append(note)

    def press_left(self, time_s: float, channel: int, pitch: int, velocity: int) -> None:
        self.release(time_s, channel, pitch)
        self._left[channel, pitch] = _Note(time_s, pitch, velocity)

    def release(self, time_s: float, channel: int, pitch: int) -> None:
        self._left.pop((channel, pitch), None)
        if note := self._right.pop((channel, pitch), None):
            note.release_s = self._released_s = time_s

    def chord(self, now_s: float) -> list[int]:
        """The left hand's pitches; or the right hand's, if it holds a chord and the left none."""
        for hand, fewest in ((self._left, 1), (self._right, 3)):
            held = {note.pitch for note in hand.values() if now_s - note.onset_s < _LONGEST_CHORD_S}
            if len(held) >= fewest:
                return sorted(held)
        return []

    def close(self) -> None:
        """It has been answered."""
        if self._notes:
            self._answered = list(self._notes)
            self._notes.clear()

    def reopen(self) -> None:
        """The player had not finished after all."""
        self._notes.extendleft(reversed(self._answered))
        self._answered = []

    def discard(self) -> None:
        self._notes.clear()

    def discard_answered(self) -> None:
        self._answered = []

    def notes(self, now_s: float) -> Notes:
        """The open phrase, or else the last that was answered, or else the left hand's chord."""
        return np.array(
            [
                (
                    note.onset_s,
                    min(note.release_s, note.onset_s + LONGEST_HOLD_S, now_s),
                    note.pitch,
                    note.velocity,
                    0,
                )
                for note in self._notes or self._answered or self._left.values()
            ],
            NOTE,
        )
