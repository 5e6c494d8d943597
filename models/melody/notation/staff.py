"""A melody as the kernels read it: one column for each note, and these rows."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, subroutine
from sideman.models.music.timeline import Metre

Staff: TypeAlias = NDArray[np.float32]

# Known before the note sounds:
HEARD = 0  # how many notes of the same melody come before it
KEY = 1  # an index of KEYS, or negative if unknown
CHORD = 2  # a bit for each pitch class of the chord under it; 0 if there is none
ROOT = 3
SCALE = 4  # a bit for each pitch class that is at home there
NEXT_CHORD = 5
TO_CHANGE = 6  # ticks until that chord
METRE = 7  # as `metre_code` gives it; 0 if unknown
DUE = 8  # when it is expected, on the clock of TICK
BAR_LENGTH = 9  # on that clock too
LAG = 10  # and this: from the first bar line of the phrase before to that of its own
INTO_PHRASE = 11  # ticks from its phrase's first bar line; negative in an upbeat
OPENS = 12  # 1 if it is its phrase's first note
ANSWERS = 13  # 1 if its phrase is the second of a pair
GOAL = 14  # the pitch that its phrase will close on; 0 if that is not planned
TO_CLOSE = 15  # ticks until then
RELATION = 16  # of its bar to an earlier one, as `relations.code` gives it; 0 if not planned
# Known once it has sounded:
PITCH = 17
STEP = 18  # from the note before, in steps of a scale
ONSET_S = 19
TICK = 20  # its onset as written; a beat falls on every TICKS_PER_BEAT
HELD_S = 21  # as if played legato
LOG_HELD = 22
# Known once the next has begun:
LOG_SPAN = 23  # log2 of the seconds to the next onset
SPAN = 24  # the same as a note value: an index of SPAN_TICKS
ROWS = 25

PHRASE_BARS = 4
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
WEIGHTS = ["downbeat", "half bar", "beat", "off-beat", "between", "?"]
DOWNBEAT, HALF_BAR, BEAT = range(3)

_STEPS_IN_OCTAVE = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])


def metre_code(metre: Metre) -> int:
    return 2 * metre.beats + metre.is_compound


def tone_bits(pitches: Iterable[int]) -> int:
    """A bit for each of their pitch classes."""
    return sum({1 << pitch % 12 for pitch in pitches})


@subroutine
def has_tone(bits: int, pitch: int) -> bool:
    return bool(bits >> pitch % 12 & 1)


@inlined
def bar_ticks(metre: int) -> int:
    return metre // 2 * TICKS_PER_BEAT


@subroutine
def weight(tick: int, metre: int) -> int:
    """An index of `WEIGHTS`, for a tick counted from any bar line."""
    if not metre:
        return 5
    if tick % TICKS_PER_BEAT:
        return 4 if tick % (4 if metre % 2 else 6) else 3
    place = tick % bar_ticks(metre)
    return DOWNBEAT if place == 0 else HALF_BAR if 2 * place == bar_ticks(metre) else BEAT


@subroutine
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


@subroutine
def degree(pitch: int, key: int) -> int:
    """An index of `DEGREES`."""
    return 24 if key < 0 else (pitch - key) % 12 + 12 * (key >= 12)


@subroutine
def solfa(pitch: int, key: int) -> int:
    """The degree in the relative major, which stays put when only the mode is in doubt."""
    return 12 if key < 0 else (pitch - key - 3 * (key >= 12)) % 12


@subroutine
def chord_role(pitch: int, chord: int) -> int:
    """An index of `CHORD_ROLES`."""
    if not chord:
        return 0
    return 1 if has_tone(chord, pitch) else 2 if has_tone(chord, pitch - 1) else 3


@subroutine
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


@subroutine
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
