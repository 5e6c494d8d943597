"""Finding the melody in what two hands, or a whole band, played."""

import re

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.music.performance import Notes, Performance

TOGETHER_S = 0.04  # the spread of a chord that is meant to be struck at once
_LEGATO_S = 0.09  # how long a finger may linger on the note before
_HAND_SEMITONES = 9  # further than this below the tune, a note among chords is the other hand's
_TEXTURE_S = 3.0  # how long a chord, or the tune's register, stays in the ear
_MELODY_NAME = re.compile(r"melod|vocal|voice|\blead\b|\bsolo\b|soprano", re.IGNORECASE)


def melody_line(notes: Notes) -> Notes:
    """The top line, one note at a time. A line that is already single is kept whole."""
    return notes[in_melody(notes)]


def melody_mask(performance: Performance) -> NDArray[np.bool_]:
    """Which notes are the tune: the top line of the part that is most like one."""
    notes = performance.notes
    best, best_merit = np.zeros(len(notes), np.bool_), -np.inf
    for part in np.unique(notes["part"]):
        mask = notes["part"] == part
        played = notes[mask]
        mask[mask] = on_top = in_melody(played)
        named = any(map(_MELODY_NAME.search, performance.part_names[part : part + 1]))
        merit = _merit(played[on_top], on_top.mean(), performance.end_s) + 10 * named
        if merit > best_merit:
            best, best_merit = mask, merit
    return best


def _merit(line: Notes, single_share: float, piece_s: float) -> float:
    """A tune is high, single, present for much of the piece, and moves by small steps."""
    moves = np.abs(np.diff(line["pitch"]))
    stepwise = np.count_nonzero((moves > 0) & (moves <= 4)) / len(line)
    sounding_s = np.minimum(np.diff(line["onset_s"]), 2.0).sum()
    height = min(line["pitch"].mean(), 74) / 12
    # In semitones. Below these floors a part is no more like a tune, only more like a drone.
    leaping, roaming = (
        max(np.minimum(moves, 12).sum() / len(line), 2.4),
        max(line["pitch"].std(), 4),
    )
    presence = np.log(0.01 + sounding_s / (piece_s + 1))
    return float(height + 2 * single_share + 2 * stepwise + presence - (leaping + roaming) / 4)


@kernel
def in_melody(notes: Notes) -> NDArray[np.bool_]:
    kept = np.zeros(len(notes), np.bool_)
    last, register, chord_s = -1, 0.0, -np.inf
    first = 0
    while first < len(notes):
        top, after = first, first + 1
        while after < len(notes) and _struck_together(notes, first, after):
            if notes[after]["pitch"] > notes[top]["pitch"]:
                top = after
            after += 1
        note = notes[top]
        if after - first > 1:
            chord_s = note["onset_s"]
        first = after
        if last >= 0:
            tune = notes[last]
            overlap_s = min(tune["release_s"], note["release_s"]) - note["onset_s"]
            shared = overlap_s > max(_LEGATO_S, 0.6 * (note["release_s"] - note["onset_s"]))
            if shared:
                chord_s = note["onset_s"]
            under_held_note = shared and note["pitch"] < tune["pitch"] - 2
            other_hand = (
                note["pitch"] < min(register, tune["pitch"]) - _HAND_SEMITONES
                and note["onset_s"] - min(chord_s, tune["release_s"]) < _TEXTURE_S
            )
            if under_held_note or other_hand:
                continue
        register = note["pitch"] if last < 0 else 0.7 * register + 0.3 * note["pitch"]
        kept[top], last = True, top
    return kept


@kernel
def _struck_together(notes: Notes, first: int, other: int) -> bool:
    """A quick grace note ends as the next begins; the notes of a chord sound on together."""
    apart_s = notes[other]["onset_s"] - notes[first]["onset_s"]
    overlap_s = notes[first]["release_s"] - notes[other]["onset_s"]
    return bool(apart_s <= TOGETHER_S and overlap_s >= apart_s)
