"""The player's notes, each given to the melody or the accompaniment."""

from collections import deque
from itertools import takewhile

from sideman.models.listening.hands import Hands, JudgedNote
from sideman.realtime.engine.played import PlayedNote

_RECENT_NOTES = 256


class LiveNotes:
    """Each method that takes a time returns the notes whose hand has been settled by then."""

    def __init__(self, hands: Hands, split: int) -> None:
        self.hands, self.split = hands, split
        self.recent: deque[PlayedNote] = deque(maxlen=_RECENT_NOTES)
        self.last_melody: PlayedNote | None = None
        self._down: dict[tuple[int, int], PlayedNote] = {}
        self.unsettled: deque[PlayedNote] = deque()

    @property
    def held(self) -> list[PlayedNote]:
        return [note for note in self._down.values() if note not in self.unsettled]

    def press(self, time_s: float, channel: int, pitch: int, velocity: int) -> list[PlayedNote]:
        self._down[channel, pitch] = note = PlayedNote(time_s, pitch, velocity, is_melody=False)
        self.unsettled.append(note)
        return self._settled(self.hands.press(time_s, pitch, velocity))

    def release(self, time_s: float, channel: int, pitch: int) -> list[PlayedNote]:
        if note := self._down.pop((channel, pitch), None):
            note.release_s = time_s
        return self._settled(self.hands.release(time_s, pitch))

    def advance(self, time_s: float) -> list[PlayedNote]:
        return self._settled(self.hands.advance(time_s))

    def accompaniment(self, from_s: float) -> list[PlayedNote]:
        """Struck since then or still held, latest first."""
        struck = takewhile(lambda note: note.onset_s >= from_s, reversed(self.recent))
        held = (note for note in self.held if note.onset_s < from_s)
        return [note for note in (*struck, *held) if not note.is_melody]

    def _settled(self, judged: list[JudgedNote]) -> list[PlayedNote]:
        notes = [self.unsettled.popleft() for _ in judged]
        for note, own in zip(notes, judged, strict=True):
            note.sounds_like_melody = own.is_melody
            note.is_melody = note.pitch >= self.split if self.split else own.is_melody
            self.last_melody = note if note.is_melody else self.last_melody
        self.recent += notes
        return notes
