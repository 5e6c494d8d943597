"""Asks the improviser for lines, in the terms of the player's controls."""

import math
from typing import NamedTuple

from sideman.models.melody.cue import AnswerControls, CuePhrase
from sideman.models.melody.improviser import Improviser, OnFirst
from sideman.models.music.keys import Key
from sideman.models.music.performance import Notes
from sideman.models.music.timeline import PlannedNote
from sideman.realtime.engine.controls import Controls

_LONGEST_MATCHED_BEATS = 32  # a whole song is not answered with another


_SHORTEST_NOTE_BEATS = 1 / 32


class Line(NamedTuple):
    """An answer in beats, so that it can be played again at another tempo."""

    notes: list[PlannedNote]
    beats: int  # with the rest at its end
    key: Key | None
    style: str


class LineWriter:
    def __init__(self, improviser: Improviser) -> None:
        self.improviser = improviser
        self._period_s = 1.0  # of the last cue, at which the improviser varies its answer

    def answer(
        self, cue: CuePhrase, controls: Controls, beats: float, on_first: OnFirst | None
    ) -> Line:
        """With `beats` 0, it is about as long as the cue."""
        self._period_s = cue.period_s
        beats = beats and max(beats, 1.0)
        cue_s = cue.notes["onset_s"].item(-1) - cue.notes["onset_s"].item(0)
        if not beats and cue_s > _LONGEST_MATCHED_BEATS * cue.period_s:
            beats = _LONGEST_MATCHED_BEATS
        notes = self.improviser.answer(cue, _wishes(controls, beats), on_first)
        line = _in_beats(notes, cue.period_s, 0, beats or math.inf)
        length = math.ceil(beats) or _whole_beats(line)
        return Line(line, length, cue.key, self.improviser.style_name)

    def vary(self, last: Line, controls: Controls) -> Line:
        notes = self.improviser.vary(_wishes(controls, last.beats))
        line = _in_beats(notes, self._period_s, 0, last.beats) or last.notes
        return last._replace(notes=line, style=self.improviser.style_name)

    def go_on(self, cue: CuePhrase, controls: Controls, beat: int, end: int) -> list[PlannedNote]:
        """New notes for the rest of a line."""
        self._period_s = cue.period_s
        notes = self.improviser.answer(cue, _wishes(controls, end - beat))
        return _in_beats(notes, cue.period_s, beat, end)


def _wishes(controls: Controls, beats: float) -> AnswerControls:
    lowest, highest = controls.lowest or controls.split, controls.highest
    if lowest and highest:
        lowest, highest = sorted((lowest, highest))
    return AnswerControls(
        beats=beats or None,
        adventurousness=controls.adventurousness,
        quoting=controls.quoting,
        density=controls.density,
        lowest=lowest or None,
        highest=highest or None,
    )


def _in_beats(
    notes: Notes, period_s: float, from_beats: float, to_beats: float
) -> list[PlannedNote]:
    """The improviser's notes, moved to `from_beats` and cut at `to_beats`."""
    line: list[PlannedNote] = []
    for onset_s, release_s, pitch, velocity, _ in notes.tolist():
        onset = from_beats + onset_s / period_s
        if onset >= to_beats - _SHORTEST_NOTE_BEATS:
            break
        if line and line[-1].pitch == pitch and line[-1].release_beats > onset:
            line[-1] = line[-1]._replace(release_beats=onset)  # or its release would end this one
        release = max(from_beats + release_s / period_s, onset + _SHORTEST_NOTE_BEATS)
        line.append(PlannedNote(onset, min(release, to_beats), pitch, max(velocity, 1)))
    return line


def _whole_beats(notes: list[PlannedNote]) -> int:
    return math.ceil(max(note.release_beats for note in notes) - _SHORTEST_NOTE_BEATS) or 1
