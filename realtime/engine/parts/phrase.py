"""What one hand has played since Sideman last answered."""

import statistics
from collections import deque
from itertools import pairwise

from sideman.realtime.engine.played import PlayedNote

LONGEST_HOLD_S = 6.0  # a last note that is held for longer is waiting for an answer

_CHORD_SPREAD_S = 0.05
_MOST_NOTES = 128
_RECENT_ONSETS = 9


class Phrase:
    """The damper plays no part: a pause is in the hands."""

    def __init__(self) -> None:
        self.notes: deque[PlayedNote] = deque(maxlen=_MOST_NOTES)
        self.answered: list[PlayedNote] = []  # the phrase before
        self.began_s = 0.0
        self.stride_s = 0.0  # the usual time from one note to the next, of late
        self._onsets_s: deque[float] = deque(maxlen=_RECENT_ONSETS)  # a chord counts once
        self._last_to_end: list[PlayedNote] = []

    def __len__(self) -> int:
        return len(self.notes)

    @property
    def quiet_from_s(self) -> float:
        """When its last key was let go, or will be deemed to have been."""
        return max(map(_end_s, self._last_to_end))

    def add(self, note: PlayedNote) -> None:
        if not self.notes:
            self._onsets_s.clear()
            self.began_s = note.onset_s
        if not self._onsets_s or note.onset_s - self._onsets_s[-1] > _CHORD_SPREAD_S:
            self._onsets_s.append(note.onset_s)
            if len(self._onsets_s) > 2:
                self.stride_s = statistics.median_low(b - a for a, b in pairwise(self._onsets_s))
        self._last_to_end = [
            *(own for own in self._last_to_end if _end_s(own) > note.onset_s),
            note,
        ]
        self.notes.append(note)

    def close(self) -> None:
        """It has been answered."""
        if self.notes:
            self.answered = list(self.notes)
            self.notes.clear()

    def reopen(self) -> None:
        """The player had not finished after all."""
        self.notes.extendleft(reversed(self.answered))
        self.answered = []


def _end_s(note: PlayedNote) -> float:
    return min(note.release_s, note.onset_s + LONGEST_HOLD_S)
