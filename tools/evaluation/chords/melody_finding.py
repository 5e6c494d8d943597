"""How well the melody is found live, in pieces whose parts are merged onto one keyboard."""

import re
from collections.abc import Callable, Iterable
from typing import TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.hand_features import TOGETHER_S
from sideman.models.music.performance import Notes, Performance

MelodyFinder: TypeAlias = Callable[[Notes], NDArray[np.bool_]]

_MELODY_TRACK = re.compile("melod", re.IGNORECASE)


class MelodyScores(msgspec.Struct, frozen=True):
    """Over a piece's notes, and then a mean over pieces."""

    precision: float
    recall: float
    f_measure: float


def melody_part(performance: Performance) -> int | None:
    """The part that is named as the melody, if there are others."""
    named = [at for at, name in enumerate(performance.part_names) if _MELODY_TRACK.search(name)]
    return named[0] if named and len(performance.part_names) > 1 else None


def on_one_keyboard(notes: Notes, melody: int) -> tuple[Notes, NDArray[np.bool_]]:
    """The notes with no parts, and which were the melody's.

    A key is struck once where parts double it, as the melody's note if it is one. It is released
    before it is struck again.
    """
    notes = notes[np.lexsort((notes["onset_s"], notes["pitch"]))]
    is_doubled = (np.diff(notes["pitch"]) == 0) & (np.diff(notes["onset_s"]) < TOGETHER_S)
    drops_first = is_doubled & (notes["part"][1:] == melody)
    notes = notes[~(np.append(drops_first, False) | np.append(False, is_doubled & ~drops_first))]
    next_s = np.where(np.diff(notes["pitch"]) == 0, notes["onset_s"][1:], np.inf)
    notes["release_s"] = np.minimum(notes["release_s"], np.append(next_s, np.inf))
    notes = notes[np.argsort(notes["onset_s"], kind="stable")]
    is_melody = notes["part"] == melody
    notes["part"] = 0
    return notes, is_melody


def score_finder(find: MelodyFinder, performances: Iterable[Performance]) -> MelodyScores | None:
    """None if no piece has a melody track among others."""
    rows = []
    for performance in performances:
        if (part := melody_part(performance)) is not None:
            notes, truth = on_one_keyboard(performance.notes, part)
            found = find(notes)
            hits, guesses, wanted = (found & truth).sum(), found.sum(), truth.sum()
            rows.append(hits / np.maximum([guesses, wanted, (guesses + wanted) / 2], 1))
    return MelodyScores(*np.mean(rows, axis=0).tolist()) if rows else None
