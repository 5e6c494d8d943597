"""Pictures of answers."""

import math
from collections.abc import Sequence
from pathlib import Path

from sideman.models.melody.turn import CuePhrase
from sideman.models.music.performance import Notes
from sideman.tools.display.piano_roll import ANSWER_COLOUR, draw_keyboard, draw_notes
from sideman.tools.display.plots import picture

_CUE_NOTES = 64
_MOST_BEAT_LINES = 200


def draw_phrases(path: Path, phrases: Sequence[tuple[str, CuePhrase, Notes]]) -> None:
    """Each title's cue and its sequel at their own times, with a line at every beat and bar."""
    with picture(path, (11, 2 * len(phrases) + 0.3)) as figure:
        for number, (title, cue, sequel) in enumerate(phrases, 1):
            axes, timeline = figure.add_subplot(len(phrases), 1, number), cue.timeline
            draw_notes(axes, cue.notes[-_CUE_NOTES:])
            draw_notes(axes, sequel, ANSWER_COLOUR)
            draw_keyboard(axes)
            left, right = (math.ceil(timeline.beats(time_s)) for time_s in axes.get_xlim())
            for beat in range(left, right) if right - left < _MOST_BEAT_LINES else ():
                shade, width = ("0.85", 0.5) if beat % timeline.metre.beats else ("0.45", 0.9)
                axes.axvline(timeline.time_s(beat), color=shade, linewidth=width)
            axes.set_title(title, loc="left", fontsize=10)
        figure.supxlabel("seconds", fontsize=10)
