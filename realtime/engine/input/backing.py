"""Notices an arranger keyboard's backing, which plays on while the player waits for an answer."""

from collections import Counter
from typing import NamedTuple

_FIRST_BACKING_CHANNEL = 9  # arrangers send the hands on channels 1 to 8, and their style above
_WAITED_S = 4.0
_FEWEST_NOTES = 6  # on one channel, which is more than an MPE keyboard deals to any in that time


class Backing(NamedTuple):
    """The hands have stopped and the backing has not. Channels are as printed on instruments."""

    channels: list[int]
    hands: list[int]

    @property
    def warning(self) -> str:
        return (
            f"A backing on channels {self.channels} plays on, so Sideman hears no pause; "
            f"to ignore it, set channels = {self.hands} under [input]."
        )


class BackingWatch:
    def __init__(self) -> None:
        self._hands: set[int] = set()
        self._played_s = 0.0
        self._notes_since: Counter[int] = Counter()
        self._has_told = False  # of this rest

    def hear_onset(self, time_s: float, channel: int) -> Backing | None:
        """Of a pitched note, on a channel that counts from 1."""
        if channel < _FIRST_BACKING_CHANNEL:
            self._hands.add(channel)
            self._played_s, self._has_told = time_s, False
            self._notes_since.clear()
        elif self._hands and not self._has_told:
            self._notes_since[channel] += 1
            if self._notes_since[channel] >= _FEWEST_NOTES and time_s - self._played_s > _WAITED_S:
                self._has_told = True
                return Backing(sorted(self._notes_since), sorted(self._hands))
        return None
