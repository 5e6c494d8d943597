"""Melodies ready to be learned from or scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import Beats, notate
from sideman.models.melody.notation.staff import Staff
from sideman.models.music.performance import Notes


@dataclass(frozen=True, eq=False)
class Tune:
    line: Notes  # one note at a time, and at least one
    beats: Beats  # of its onsets
    keys: Integers  # the index in KEYS that was known before each note, or NO_KEY
    chords: Integers  # a bit for each pitch class that sounded under each note
    work: str = ""  # versions of one work share it

    def staff(self) -> Staff:
        staff = np.zeros((row.ROWS, len(self.line)), np.float32)
        notate(self.line, self.beats, staff, 0)
        staff[row.KEY], staff[row.CHORD] = self.keys, self.chords
        return staff


@dataclass(frozen=True, eq=False)
class Songbook:
    """Many tunes on one staff, with each work's notes together."""

    staff: Staff
    tunes: Integers  # each note's tune, as its place in the list that was given
    works: Integers  # a number for each note's work

    @classmethod
    def of(cls, tunes: Sequence[Tune]) -> Self:
        _, works = np.unique([tune.work for tune in tunes], return_inverse=True)
        order = np.argsort(works, kind="stable")
        staff = np.concatenate([tunes[index].staff() for index in order], axis=1)
        of_note = np.repeat(order, [len(tunes[index].line) for index in order])
        return cls(staff, of_note, works[of_note])

    @property
    def pitches(self) -> Integers:
        return np.unique(self.staff[row.PITCH]).astype(np.int64)
