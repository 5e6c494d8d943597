"""What there is to answer: the open phrase of each hand, and the last that was taken as a cue."""

from typing import NamedTuple

from sideman.models.melody.turn import CuePhrase
from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.parts.lines import LineWriter
from sideman.realtime.engine.parts.phrase import Phrase
from sideman.realtime.engine.played import PlayedNote

_NEW_THOUGHT_S = 8.0  # unanswered notes from before such a silence are no part of the next phrase


class TakenCue(NamedTuple):
    phrase: CuePhrase
    left_hand: list[PlayedNote]


class Cues:
    def __init__(self, context: Context, writer: LineWriter) -> None:
        self._context, self._writer = context, writer
        self.melody, self.comping = Phrase(), Phrase()
        self.last: TakenCue | None = None
        self._is_learned = False  # the last

    @property
    def notes_under(self) -> int:
        """Those that count towards a phrase. With a split, the left hand asks for nothing."""
        return 0 if self._context.controls.split else len(self.comping)

    @property
    def has_chords(self) -> bool:
        return bool(self.comping or self.comping.answered or self._context.is_comping)

    def add(self, note: PlayedNote) -> None:
        phrase = self.melody if note.is_melody else self.comping
        if phrase and note.onset_s - phrase.quiet_from_s > _NEW_THOUGHT_S:
            phrase.notes.clear()
        phrase.add(note)

    def timeline(self) -> Timeline:
        """A phrase that is over can be read again as a whole; under comping, the count goes on."""
        if self.melody and not self._context.is_comping:
            return self._context.reread(self.melody.notes[0].onset_s)
        return self._context.timeline

    def take(self, timeline: Timeline) -> None:
        """Close the open phrase, which becomes the last cue if it has a melody."""
        if self.melody:
            from_s = self.melody.notes[0].onset_s - timeline.period_s
            left_hand = [note for note in self.comping.notes if note.onset_s >= from_s]
            self.last = TakenCue(self._writer.cue(self.melody.notes, timeline), left_hand)
            self._is_learned = False
        self.melody.close()

    def chords_as_cue(self, timeline: Timeline) -> TakenCue | None:
        """For an answer that cannot wait for a phrase to be thought out from nothing."""
        notes = self.comping.notes or self.comping.answered
        return TakenCue(self._writer.cue(notes, timeline), []) if notes else None

    def learn(self) -> None:
        if self.last and self._context.controls.remember:
            self._writer.learn(self.last.phrase)
            self._is_learned = True

    def reopen(self) -> None:
        """The player had not finished after all."""
        self._unlearn()
        self.melody.reopen()
        self.comping.reopen()

    def discard(self) -> None:
        self.melody.notes.clear()
        self.comping.notes.clear()

    def forget_last(self) -> None:
        self._unlearn()
        self.melody.answered, self.comping.answered, self.last = [], [], None

    def _unlearn(self) -> None:
        if self._is_learned:
            self._writer.unlearn()
        self._is_learned = False
