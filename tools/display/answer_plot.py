"""Pictures of answers."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sideman.models.melody.cue import CuePhrase
from sideman.models.music.performance import Notes
from sideman.tools.display.piano_roll import ANSWER_COLOUR, draw_keyboard, draw_notes
from sideman.tools.display.plots import picture

_CUE_NOTES = 64
_MOST_BEAT_LINES = 200

Titled = Sequence[tuple[str, CuePhrase, Notes]]


def draw_answers(path: Path, exchanges: Titled, columns: int = 1) -> None:
    """Each cue, and its answer from the next beat on."""
    phrases = []
    for title, cue, answer in exchanges:
        beats = math.ceil((cue.notes["release_s"].max() - cue.beat_s) / cue.period_s - 0.05)
        moved = answer.copy()
        for time in ("onset_s", "release_s"):
            moved[time] += cue.beat_s + beats * cue.period_s
        phrases.append((title, cue, moved))
    draw_phrases(path, phrases, columns)


def draw_phrases(path: Path, phrases: Titled, columns: int = 1) -> None:
    """Each cue and its sequel at their own times, with a line at every beat."""
    rows = math.ceil(len(phrases) / columns)
    with picture(path, (9 * columns, 2 * rows + 0.3)) as figure:
        for number, (title, cue, sequel) in enumerate(phrases, 1):
            axes = figure.add_subplot(rows, columns, number)
            draw_notes(axes, cue.notes[-_CUE_NOTES:])
            draw_notes(axes, sequel, ANSWER_COLOUR)
            draw_keyboard(axes)
            left, right = (np.array(axes.get_xlim()) - cue.beat_s) / cue.period_s
            if right - left < _MOST_BEAT_LINES:
                for beat in range(math.ceil(left), math.ceil(right)):
                    axes.axvline(cue.beat_s + beat * cue.period_s, color="0.8", linewidth=0.5)
            axes.set_title(title, loc="left", fontsize=10)
        figure.supxlabel("seconds", fontsize=10)
