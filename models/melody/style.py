"""A style: a library that chooses pitches, one that chooses rhythms, and a judge of phrases."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from sideman.models.accompaniment.left_hand import LeftHand
from sideman.models.files.model_file import Arrays, Card, damaged, read_model, write_model
from sideman.models.hypernetwork.library import Library
from sideman.models.melody import judge
from sideman.models.melody.features.candidates import PITCH, RHYTHM
from sideman.models.melody.forms import PLAIN_FORMS, Forms, check_forms
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import notate
from sideman.models.melody.notation.staff import MEMORY_NOTES, SILENCE, TICKS_PER_BEAT, Staff
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import NOTE

FORMAT_VERSION = 2  # 1 has no judge, no forms and no views of the bar
NOTES_PER_S = "notes_per_s"  # in a card's scores: the usual pace of its training tunes
_USUAL_NOTES_PER_S, _SLOWEST, _FASTEST = 2.8, 1.5, 4.5  # for a solo
_JUDGE, _FORMS, _LEFT_HAND = "judge", "forms", "left_hand"
_ANY_BARS = 12 * TICKS_PER_BEAT  # whole bars of two, three or four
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
    judge: Library | None = None
    forms: Forms = field(default_factory=PLAIN_FORMS.copy)
    left_hand: LeftHand | None = None  # if it was learned with one
    motifs: Staff = field(default_factory=SILENCE.copy)  # a player's phrases, if saved from one

    @property
    def notes_per_s(self) -> float:
        return min(max(self.card.scores.get(NOTES_PER_S, _USUAL_NOTES_PER_S), _SLOWEST), _FASTEST)

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "style")
        try:
            pitch = Library.from_arrays(PITCH.views, PITCH.name, arrays)
            rhythm = Library.from_arrays(RHYTHM.views, RHYTHM.name, arrays)
            has_judge = any(name.startswith(f"{_JUDGE}/") for name in arrays)
            phrases = Library.from_arrays(judge.VIEWS, _JUDGE, arrays) if has_judge else None
            forms = check_forms(arrays.get(_FORMS, PLAIN_FORMS))
            has_hand = any(name.startswith(f"{_LEFT_HAND}.") for name in arrays)
            left_hand = LeftHand.from_arrays(_LEFT_HAND, arrays) if has_hand else None
            motifs = _read_motifs(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error
        return cls(card, pitch, rhythm, phrases, forms, left_hand, motifs)

    def save(self, path: Path) -> None:
        arrays = self.pitch.to_arrays(PITCH.name) | self.rhythm.to_arrays(RHYTHM.name)
        if self.judge:
            arrays |= self.judge.to_arrays(_JUDGE)
        if not np.array_equal(self.forms, PLAIN_FORMS):
            arrays[_FORMS] = self.forms
        if self.left_hand:
            arrays |= self.left_hand.to_arrays(_LEFT_HAND)
        if self.motifs.size:
            motifs = self.motifs.copy()
            motifs[row.TICK] -= motifs[row.TICK, 0] // _ANY_BARS * _ANY_BARS
            arrays |= {name: motifs[of] for name, (of, _, _) in _MOTIF_ROWS.items()}
        write_model(path, replace(self.card, format_version=FORMAT_VERSION), arrays)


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
    staff = np.zeros((row.ROWS, len(line)), np.float32)
    notate(line, ticks / TICKS_PER_BEAT, False, staff, 0)
    staff[row.KEY], staff[row.TICK] = keys, ticks - (ticks.max() // _ANY_BARS + 1) * _ANY_BARS
    # These were corrected for the player's touch when first heard, and must not be again.
    staff[row.HELD_S], staff[row.LOG_HELD] = held_s, np.log2(np.maximum(held_s, row.SHORTEST_S))
    return staff
