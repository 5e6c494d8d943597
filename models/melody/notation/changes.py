"""Chord changes as the kernels read them."""

from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, Staff, tone_bits
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.scales import Scale

Changes: TypeAlias = NDArray[np.int64]  # a row for each: its tick, chord, root and scale

ANY_TONE = tone_bits(range(12))
_ALWAYS = -(2**40)


def change_table(
    chords: Iterable[PlannedChord],
    bar_line: int = 0,
    scale: Scale | None = None,
    home: int = ANY_TONE,
) -> Changes:
    """`home` is the scale where there is no chord, and `bar_line` the tick of beat 0."""
    rows = [(_ALWAYS, 0, 0, home)]
    for beat, chord in chords:
        tones = _tones(chord, scale) if chord else (0, 0, home)
        if tones != rows[-1][1:]:
            rows.append((bar_line + round(beat * TICKS_PER_BEAT), *tones))
    return np.array(rows, np.int64)


@cache
def _tones(chord: Chord, scale: Scale | None) -> tuple[int, int, int]:
    home = scale or Scale(chord.root, "major")
    own = tone_bits(chord.pitch_classes)
    return own, chord.root, own | tone_bits(chord.scale(home)) & ~passing_tones(home)


def passing_tones(scale: Scale) -> int:
    """A blues's flat fifth is of its scale, but is no place to stay."""
    return tone_bits([scale.tonic + 6]) * (scale.name == "blues")


@kernel
def write_chords(staff: Staff, first: int, after: int, changes: Changes) -> None:
    """For the notes from column `first` up to `after`, once their ticks are written."""
    now = 0
    for note in range(first, after):
        while now + 1 < len(changes) and changes[now + 1, 0] <= staff[row.TICK, note]:
            now += 1
        staff[row.CHORD, note], staff[row.ROOT, note] = changes[now, 1], changes[now, 2]
        staff[row.SCALE, note] = changes[now, 3]
        is_last = now + 1 == len(changes)
        staff[row.NEXT_CHORD, note] = 0 if is_last else changes[now + 1, 1]
        staff[row.TO_CHANGE, note] = 0 if is_last else changes[now + 1, 0] - staff[row.TICK, note]
