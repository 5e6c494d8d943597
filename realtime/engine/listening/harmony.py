"""The chord that is sounding, those before it, and those that are expected."""

from collections import deque
from collections.abc import Callable, Sequence

from sideman.models.listening.chords.harmony import HarmonyTracker
from sideman.models.listening.chords.tracker import ChordReading
from sideman.models.music.chords import Chord, ChordChange, PlannedChord
from sideman.models.music.keys import Key
from sideman.models.music.performance import Messages
from sideman.models.music.timeline import Beat, Timeline
from sideman.realtime.engine import events

_RECENT_CHORDS = 128


class LiveHarmony:
    def __init__(self, tracker: HarmonyTracker, publish: Callable[[events.Event], None]) -> None:
        self._tracker, self._publish = tracker, publish
        self.reading = ChordReading(0.0, None, 0.0)
        self._changes: deque[ChordChange] = deque(maxlen=_RECENT_CHORDS)
        self._told: tuple[object, ...] = (None, None, None)

    @property
    def wake_s(self) -> float:
        return self._tracker.tracker.wake_s

    def hear(self, messages: Messages, beats: Sequence[Beat], now_s: float) -> list[ChordReading]:
        """Returns those readings that are of another chord."""
        changes = []
        if len(messages) or beats or self.wake_s <= now_s:
            for reading in self._tracker.hear(messages, beats, now_s):
                if reading.chord != self.reading.chord:
                    changes.append(reading)
                    self._changes.append(ChordChange(reading.time_s, reading.chord))
                self.reading = reading
        return changes

    def since(self, time_s: float) -> list[ChordChange]:
        """With the chord that was sounding then."""
        later = [change for change in self._changes if change.time_s > time_s]
        return list(self._changes)[-len(later) - 1 :]

    def expected(self, timeline: Timeline, bars: int, key: Key | None) -> list[PlannedChord]:
        """From `timeline`'s beat 0, by the song's form so far."""
        if (beat := self._tracker.beat) is None:
            return [PlannedChord(0, self.reading.chord)]
        begun = round(timeline.beats(beat.time_s))
        skipped, beats = max(begun, 0), bars * timeline.metre.beats
        chords, _ = self._tracker.forecast.expect(max(beats - skipped, 1), key, max(-begun, 0))
        return [PlannedChord(own.beat and own.beat + skipped, own.chord) for own in chords]

    def next_chord(self) -> Chord | None:
        return self._tracker.forecast.next_change(self.reading.chord)

    def tell(self, now_s: float, key: Key | None, expected: Chord | None) -> None:
        """Publish it, if it or its spelling has changed."""
        chord = self.reading.chord
        state = (chord, key, expected) if chord else (None, None, None)
        if state != self._told:
            self._told = state
            self._publish(_chord_event(now_s, self.reading, key, expected))


def _named(chord: Chord, key: Key | None) -> events.NamedChord:
    return events.NamedChord(chord.harte(key), chord.name(key), chord.numeral(key) if key else None)


def _chord_event(
    now_s: float, reading: ChordReading, key: Key | None, expected: Chord | None
) -> events.ChordHeard:
    if (chord := reading.chord) is None:
        return events.ChordHeard(now_s)
    named, next_named = _named(chord, key), _named(expected, key) if expected else None
    numbers = chord.root, chord.bass, chord.pitch_classes, round(reading.confidence, 4)
    return events.ChordHeard(now_s, named.chord, named.name, named.numeral, *numbers, next_named)
