"""A melody as the kernels read it: one column for each note, and these rows."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined

Staff: TypeAlias = NDArray[np.float32]

# Known before the note sounds:
HEARD = 0  # how many notes of the same melody come before it
KEY = 1  # an index of KEYS, or negative if unknown
CHORD = 2  # a bit for each pitch class held under it
# Known once it has sounded:
PITCH = 3
STEP = 4  # from the note before, in steps of a scale
ONSET_S = 5
TICK = 6  # its onset as written; a beat falls on every TICKS_PER_BEAT
HELD_S = 7  # as if played legato
LOG_HELD = 8
# Known once the next has begun:
LOG_SPAN = 9  # log2 of the seconds to the next onset
SPAN = 10  # the same as a note value: an index of SPAN_TICKS
ROWS = 11

TICKS_PER_BEAT = 12
SPAN_TICKS = np.array([2, 3, 4, 6, 8, 9, 12, 15, 16, 18, 20, 21, 24, 30, 36, 48])
SILENCE: Staff = np.zeros((ROWS, 0), np.float32)
SPANS = np.arange(len(SPAN_TICKS))
SHORTEST_S = 0.02  # anything shorter counts as this long
MEMORY_NOTES = 160  # how far back a motif can be recalled

_NUMBERS = ["1", "b2", "2", "b3", "3", "4", "#4", "5", "b6", "6", "b7", "7"]
DEGREES = [*_NUMBERS, *(f"{number}m" for number in _NUMBERS), "?"]  # m: of a minor key
SOLFA = ["do", "di", "re", "ri", "mi", "fa", "fi", "so", "si", "la", "ta", "ti", "?"]
CHORD_ROLES = ["?", "in", "clashing", "out"]

_STEPS_IN_OCTAVE = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])


@inlined
def scale_steps(semitones: int) -> int:
    """An interval's size whatever its quality, so that a motif matches itself a third higher."""
    size = abs(semitones)
    steps: int = 7 * (size // 12) + _STEPS_IN_OCTAVE[size % 12]
    return steps if semitones > 0 else -steps


@inlined
def clamp(value: int, lowest: int, highest: int) -> int:
    return min(max(value, lowest), highest)


@inlined
def centred(value: int, limit: int) -> int:
    """A signed value as an index of the labels `signed(limit)`."""
    return min(max(value, -limit), limit) + limit


@inlined
def degree(pitch: int, key: int) -> int:
    """An index of `DEGREES`."""
    return 24 if key < 0 else (pitch - key) % 12 + 12 * (key >= 12)


@inlined
def solfa(pitch: int, key: int) -> int:
    """The degree in the relative major, which stays put when only the mode is in doubt."""
    return 12 if key < 0 else (pitch - key - 3 * (key >= 12)) % 12


@inlined
def chord_role(pitch: int, chord: int) -> int:
    """An index of `CHORD_ROLES`."""
    if not chord:
        return 0
    return 1 if chord >> pitch % 12 & 1 else 2 if chord >> (pitch - 1) % 12 & 1 else 3


@inlined
def remembered(staff: Staff, note: int) -> int:
    """How many notes before this one can be looked at."""
    return min(int(staff[HEARD, note]), MEMORY_NOTES)


@inlined
def pitch_before(staff: Staff, note: int, back: int) -> int:
    """The pitch `back` notes earlier, or 0 if the melody had not begun."""
    return int(staff[PITCH, note - back]) if 0 < back <= staff[HEARD, note] else 0


@inlined
def released_s(staff: Staff, note: int) -> float:
    return float(staff[ONSET_S, note] + staff[HELD_S, note])


@inlined
def write_pitch(staff: Staff, note: int, pitch: int) -> None:
    staff[PITCH, note] = pitch
    if staff[HEARD, note]:
        staff[STEP, note] = scale_steps(pitch - int(staff[PITCH, note - 1]))


@inlined
def write_lengths(staff: Staff, note: int, held_s: float, span_s: float, span: int) -> None:
    staff[HELD_S, note] = held_s
    staff[LOG_HELD, note] = math.log2(max(held_s, SHORTEST_S))
    staff[LOG_SPAN, note] = math.log2(max(span_s, SHORTEST_S))
    staff[SPAN, note] = span
