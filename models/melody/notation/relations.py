"""How a bar stands to an earlier one, its model: a bar, two bars or a phrase before it."""

import numpy as np

from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import Staff

MODELS = ("bar", "2bars", "phrase")
A_PHRASE_AGO = MODELS.index("phrase")
KINDS = ["?", "new", "rhythm", "sequence", "varies", "opens alike", "repeats"]
UNKNOWN, NEW, RHYTHM, SEQUENCE, VARIES, OPENS_ALIKE, REPEATS = range(len(KINDS))
KIND_COUNT = len(KINDS)
COUNT = KIND_COUNT * len(MODELS)


def code(kind: int, model: int) -> int:
    """For the row RELATION. Models count backwards, so that a bare kind means a phrase ago."""
    return kind + KIND_COUNT * (A_PHRASE_AGO - model)


QUOTES = np.zeros(COUNT)  # by code: how much of the phrase before such a bar brings back
QUOTES[:KIND_COUNT] = 0, 0, 0.1, 0.4, 0.6, 0.7, 1


def write_relations(staff: Staff) -> None:
    """Once the phrases are written. An upbeat counts with the bar that it leads to."""
    ticks, bar = staff[row.TICK], staff[row.BAR_LENGTH]
    numbers = np.maximum(staff[row.INTO_PHRASE], 0) // bar
    starts = (staff[row.OPENS] > 0) | (np.diff(numbers, prepend=-1) != 0)
    bars, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
    lasts, counts = np.append(firsts[1:], len(ticks)) - 1, np.bincount(bars)
    kinds = []
    for lag in (staff[row.LAG], 2 * bar, bar):
        then = np.searchsorted(ticks, ticks - lag).clip(0, len(ticks) - 1)
        on_note = ticks[then] == ticks - lag
        most = np.maximum(counts, then[lasts] - then[firsts] + 1)
        same_pitch = on_note & (staff[row.PITCH, then] == staff[row.PITCH])
        same_step = on_note & (staff[row.STEP, then] == staff[row.STEP]) & ~starts
        onsets, pitches = (np.bincount(bars, same) / most for same in (on_note, same_pitch))
        steps = np.bincount(bars, same_step) / np.maximum(most - 1, 2)
        tests = {
            REPEATS: pitches >= 0.9,
            OPENS_ALIKE: (pitches >= 0.45) & same_pitch[firsts],
            VARIES: pitches >= 0.6,
            SEQUENCE: steps >= 0.65,
            RHYTHM: onsets >= 0.9,
        }
        kinds.append(np.select(list(tests.values()), list(tests), NEW))
    best = np.argmax(kinds, axis=0)
    staff[row.RELATION] = (np.max(kinds, axis=0) + KIND_COUNT * best)[bars]
