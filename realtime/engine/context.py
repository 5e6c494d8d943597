"""All that a part may know of the present. Listening writes it, and parts only read it."""

from collections.abc import Sequence
from typing import Protocol

from sideman.models.listening.key.reading import KeyReading
from sideman.models.music.chords import Chord, ChordChange, PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.played import PlayedNote

NOTICE_S = 0.03  # between planning a note and its time, which leaves room for a late wake-up


class Context(Protocol):
    @property
    def now_s(self) -> float: ...

    @property
    def controls(self) -> Controls: ...

    @property
    def timeline(self) -> Timeline:
        """The beat and the bar, whichever source they come from."""

    @property
    def is_counting(self) -> bool:
        """Whether the timeline is under way, and not left over from an earlier song."""

    @property
    def key(self) -> KeyReading: ...

    @property
    def scale(self) -> Scale | None:
        """None until there is a key."""

    @property
    def chord(self) -> Chord | None:
        """That is sounding or, under a bare melody, implied."""

    @property
    def chord_confidence(self) -> float: ...

    @property
    def is_comping(self) -> bool:
        """Whether chords are held, or have gone on since the melody stopped."""

    @property
    def notes(self) -> Sequence[PlayedNote]:
        """The player's latest, oldest first."""

    @property
    def held(self) -> Sequence[PlayedNote]:
        """Those whose keys are down, oldest first."""

    @property
    def unsettled(self) -> Sequence[PlayedNote]:
        """Just pressed, and not yet given to a hand."""

    @property
    def notice_s(self) -> float:
        """How long before a note is heard it must be planned."""

    def comping(self, span_s: float) -> list[PlayedNote]:
        """The accompaniment that was struck within that time or is still held, latest first."""

    def chords_since(self, time_s: float) -> list[ChordChange]:
        """Those that the player has played; none if there was only a melody."""

    def chords_ahead(self, timeline: Timeline, bars: int) -> list[PlannedChord] | None:
        """From `timeline`'s beat 0, by the chart or else the player's chords so far, if any."""

    def bar_at(self, bar_line_s: float) -> int:
        """The number in the song of the bar that begins there, from 0. A count-in is -1."""

    def reread(self, start_s: float) -> Timeline:
        """The timeline by the phrase that began then and has ended, read again as a whole."""
