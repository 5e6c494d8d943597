"""Pictures of answers."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sideman.models.melody.cue import Cue
from sideman.models.performance import Notes
from sideman.tools.piano_roll import ANSWER_COLOUR, draw_keyboard, draw_notes
from sideman.tools.plots import picture

_CUE_NOTES = 64


def draw_answers(path: Path, exchanges: Sequence[tuple[str, Cue, Notes]], columns: int = 1) -> None:
    """Each titled cue, and its answer from the next beat on, with a line at every beat."""
    rows = math.ceil(len(exchanges) / columns)
    with picture(path, (9 * columns, 2 * rows + 0.3)) as figure:
        for number, (title, cue, answer) in enumerate(exchanges, 1):
            axes = figure.add_subplot(rows, columns, number)
            asked, answered = cue.notes[-_CUE_NOTES:], answer.copy()
            beats = (asked["release_s"].max() - cue.beat_s) / cue.period_s
            entry_s = cue.beat_s + math.ceil(beats - 0.05) * cue.period_s
            answered["onset_s"] += entry_s
            answered["release_s"] += entry_s
            draw_notes(axes, asked)
            draw_notes(axes, answered, ANSWER_COLOUR)
            draw_keyboard(axes)
            left, right = (np.array(axes.get_xlim()) - entry_s) / cue.period_s
            if right - left < 200:
                for beat in range(math.ceil(left), math.ceil(right)):
                    axes.axvline(entry_s + beat * cue.period_s, color="0.8", linewidth=0.5)
            axes.set_title(title, loc="left", fontsize=10)
        figure.supxlabel("seconds", fontsize=10)
