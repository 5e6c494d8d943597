"""Asks the improviser for lines, in the terms of the player's controls."""

import math

from sideman.models.melody.cue import AnswerControls, CuePhrase
from sideman.models.melody.improviser import Improviser, OnFirst
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.parts.voice import Line, LineNote, in_beats, whole_beats

_LONGEST_MATCHED_BEATS = 32  # a whole song is not answered with another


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
        line = in_beats(notes, cue.period_s, 0, beats or math.inf)
        length = math.ceil(beats) or whole_beats(line)
        return Line(line, length, cue.key, self.improviser.style_name)

    def vary(self, last: Line, controls: Controls) -> Line:
        notes = self.improviser.vary(_wishes(controls, last.beats))
        line = in_beats(notes, self._period_s, 0, last.beats) or last.notes
        return last._replace(notes=line, style=self.improviser.style_name)

    def go_on(self, cue: CuePhrase, controls: Controls, beat: int, end: int) -> list[LineNote]:
        """New notes for the rest of a line."""
        self._period_s = cue.period_s
        notes = self.improviser.answer(cue, _wishes(controls, end - beat))
        return in_beats(notes, cue.period_s, beat, end)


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
