"""Asks the improviser for lines, in the terms of the context and the player's controls."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from sideman.models.melody.improviser import Improviser, OnFirst
from sideman.models.melody.turn import Answer, AnswerControls, CuePhrase, Place
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.played import PlayedNote, as_notes

SOLO_BARS = 4

_PHRASES_CARRIED_ON = 64  # into the next song; what earlier ones taught has faded by then
_LONGEST_BARS = 16  # of an answer whose length is left to the phrase
_ORDINARY_VELOCITY, _OVER_THE_CHORDS = 72, 10
_HIGHEST_FLOOR = 67  # a line over high chords keeps at least this much of its range


class LineWriter:
    def __init__(self, context: Context, improviser: Improviser, opening: Opening) -> None:
        self._context, self._improviser = context, improviser
        self.learned = deque(opening.phrases, _PHRASES_CARRIED_ON)
        improviser.count = opening.answers
        for phrase in self.learned:
            improviser.learn(phrase)

    def cue(self, notes: Sequence[PlayedNote], timeline: Timeline) -> CuePhrase:
        context = self._context
        chords = context.chords_since(notes[0].onset_s)
        played = as_notes(notes, context.now_s)
        return CuePhrase(played, context.scale, timeline, chords, context.key.locked)

    def line(
        self,
        cue: CuePhrase | None,
        last: Answer | None,
        timeline: Timeline,
        place: Place,
        on_first: OnFirst | None = None,
    ) -> Answer:
        """From `timeline`'s beat 0: an answer to the cue, or with none a phrase of a solo."""
        context = self._context
        if context.controls.has_chart or context.is_comping or place.bars or cue is None:
            bars = place.bars or math.ceil(context.controls.length_beats / timeline.metre.beats)
            place = replace(place, chords=context.chords_ahead(timeline, bars or _LONGEST_BARS))
        if cue:
            return self._improviser.answer(cue, self._wishes(), place, on_first)
        recent = context.comping(2 * timeline.bar_s)
        loudness = statistics.fmean([note.velocity for note in recent] or [_ORDINARY_VELOCITY])
        strikes = len({round(4 * timeline.beats(note.onset_s)) for note in recent})
        busyness = min(0.25 + 0.125 * strikes / timeline.metre.beats, 1.0)
        manner = min(loudness + _OVER_THE_CHORDS, 120), busyness
        return self._improviser.solo(last, context.scale, timeline, place, *manner, self._wishes())

    def vary(self, answer: Answer) -> Answer:
        return self._improviser.vary(answer, self._context.scale, self._wishes())

    def bend(self, answer: Answer, timeline: Timeline, beat: float) -> Answer | None:
        """The line from `beat` on, if the chord that is heard or expected is not as planned."""
        context, heard = self._context, self._context.chord
        if heard is None:
            return None
        soon = beat + 0.5  # a chord may be pushed ahead of its beat
        chords = [own for own in answer.chords if own.beat <= soon]
        if _triad(heard) not in (_triad_at(chords, beat), _triad_at(chords, soon)):
            chords = [*(own for own in chords if own.beat < beat), PlannedChord(beat, heard)]
        ahead = context.chords_ahead(timeline, answer.bars) or ()
        chords += [own for own in ahead if own.beat > soon]
        beats = (beat, *range(math.ceil(beat), answer.beats))
        if all(_triad_at(chords, at) == _triad_at(answer.chords, at) for at in beats):
            return None
        return self._improviser.bend(answer, beat, chords)

    def learn(self, cue: CuePhrase) -> None:
        self._improviser.learn(cue)
        self.learned.append(cue)

    def unlearn(self) -> None:
        self._improviser.forget_last_phrase()
        self.learned.pop()

    def _wishes(self) -> AnswerControls:
        context, controls = self._context, self._context.controls
        lowest, highest = controls.lowest or controls.split, controls.highest
        if context.is_comping and not lowest:
            top = max(note.pitch for note in context.comping(2 * context.timeline.bar_s))
            lowest = min(top, _HIGHEST_FLOOR, (highest or 127) - 12)
        if lowest and highest:
            lowest, highest = sorted((lowest, highest))
        return AnswerControls(
            beats=controls.length_beats or None,
            adventurousness=controls.adventurousness,
            quoting=controls.quoting,
            density=controls.density,
            lowest=max(lowest, 0) or None,
            highest=highest or None,
        )


def _triad(chord: Chord | None) -> tuple[int, ...]:
    return chord.pitch_classes[:3] if chord else ()


def _triad_at(chords: Sequence[PlannedChord], beat: float) -> tuple[int, ...]:
    return _triad(next((own.chord for own in reversed(chords) if own.beat <= beat), None))
