"""A style: one library that chooses pitches, and one that chooses rhythms."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from sideman.models.files.model_file import Arrays, Card, damaged, read_model, write_model
from sideman.models.hypernetwork.library import Library
from sideman.models.melody.features.candidates import PITCH, RHYTHM
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.staff import MEMORY_NOTES, SILENCE, TICKS_PER_BEAT, Staff
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import NOTE

CHROMATIC_SHARE = "chromatic_share"  # in a card's scores: its training notes that were out of key
_MOTIF_ROWS = {  # with their least and greatest values
    "motifs/pitch": (row.PITCH, 0, 127),
    "motifs/key": (row.KEY, -1, len(KEYS) - 1),
    "motifs/tick": (row.TICK, 0, 1e9),
    "motifs/onset_s": (row.ONSET_S, 0, 1e9),
    "motifs/held_s": (row.HELD_S, 0, 1e9),
}


@dataclass(frozen=True, eq=False)
class Style:
    card: Card
    pitch: Library
    rhythm: Library
    motifs: Staff = field(default_factory=SILENCE.copy)  # a player's phrases, if saved from one

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "style")
        try:
            pitch = Library.from_arrays(PITCH.views, PITCH.name, arrays)
            rhythm = Library.from_arrays(RHYTHM.views, RHYTHM.name, arrays)
            motifs = _read_motifs(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error
        return cls(card, pitch, rhythm, motifs)

    def save(self, path: Path) -> None:
        arrays = self.pitch.to_arrays(PITCH.name) | self.rhythm.to_arrays(RHYTHM.name)
        if self.motifs.size:
            arrays |= {name: self.motifs[of] for name, (of, _, _) in _MOTIF_ROWS.items()}
        write_model(path, self.card, arrays)


def _read_motifs(arrays: Arrays) -> Staff:
    if not arrays.keys() & _MOTIF_ROWS.keys():
        return SILENCE
    rows = np.array([arrays[name] for name in _MOTIF_ROWS], np.float64)
    _, least, most = np.array(list(_MOTIF_ROWS.values())).T
    if rows.ndim != 2 or not rows.size or not ((least <= rows.T) & (most >= rows.T)).all():
        raise ValueError("its motifs are not notes")
    pitches, keys, ticks, onsets_s, held_s = rows[:, -MEMORY_NOTES:]
    line = np.zeros(len(pitches), NOTE)
    line["pitch"], line["onset_s"], line["release_s"] = pitches, onsets_s, onsets_s + held_s
    staff = Tune(
        line, ticks / TICKS_PER_BEAT, keys.astype(np.int64), np.zeros(len(line), np.int64)
    ).staff()
    # These were corrected for the player's touch when first heard, and must not be again.
    staff[row.HELD_S], staff[row.LOG_HELD] = held_s, np.log2(np.maximum(held_s, row.SHORTEST_S))
    return staff
