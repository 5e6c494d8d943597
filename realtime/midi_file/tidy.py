"""A file's notes as they were meant, by the rules that live input follows.

A note's `part` is still its lane here: 16 times its track, plus its channel.
"""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.false_notes import DOUBLE_S, are_doubles
from sideman.models.music.performance import Notes

# The whole of a name, since a file's only track is often named after its song.
_KIT_NAME = re.compile(
    r"[\W\d]*((acoustic|electric|gm|jazz|midi|rock|standard)\W*)?"
    r"(drums?|perc(ussion)?|schlagzeug|batteri[ae]|bater[ií]a)(\W*(kit|set|track))?[\W\d]*",
    re.IGNORECASE,
)
_LEGATO_S = 0.05  # how long a string may ring on into its own next note
_MOST_COPIES = 4


def is_kit_name(name: str) -> bool:
    return len(name) < 64 and bool(_KIT_NAME.fullmatch(name))


def are_dealt(notes: Notes) -> bool:
    """Whether a track's lanes are one player's strings or fingers, rather than voices.

    Each has one note at a time, and they take turns: on average, hardly more than half sound.
    """
    lanes = np.unique(notes["part"])
    for own in (notes[notes["part"] == lane] for lane in lanes):
        if np.any(own["release_s"][:-1] > own["onset_s"][1:] + _LEGATO_S):
            return False
    sounding_s = np.diff(np.maximum.accumulate(notes["release_s"]), prepend=0.0)
    lengths_s = notes["release_s"] - notes["onset_s"]
    return bool(lengths_s.sum() <= (len(lanes) / 2 + 0.2) * np.minimum(sounding_s, lengths_s).sum())


def without_doubles(notes: Notes) -> Notes:
    """Less the second of two strokes that one key, or two lanes that play as one, made at once."""
    firsts, seconds = _unisons(notes)
    if not len(firsts):
        return notes
    lanes, counts = notes["part"], np.bincount(notes["part"])
    swap = lanes[firsts] > lanes[seconds]  # of two lanes, the earlier is always the one kept
    firsts, seconds = np.where(swap, seconds, firsts), np.where(swap, firsts, seconds)
    pairs = list(zip(lanes[firsts].tolist(), lanes[seconds].tolist(), strict=True))
    unisons = Counter(pairs)
    doubled = {
        own for own, n in unisons.items() if own[0] == own[1] or are_doubles(n, *counts[[*own]])
    }
    is_double = np.array([pair in doubled for pair in pairs])
    firsts, seconds = firsts[is_double], seconds[is_double]
    np.maximum.at(notes["release_s"], firsts, notes["release_s"][seconds])
    return np.delete(notes, seconds)


def _unisons(notes: Notes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The indices of each two notes that begin together on one pitch."""
    order = np.argsort(notes["pitch"], kind="stable")
    pitches, onsets_s = notes["pitch"][order], notes["onset_s"][order]
    firsts, seconds = [], []
    for apart in range(1, _MOST_COPIES):
        is_together = onsets_s[apart:] - onsets_s[:-apart] <= DOUBLE_S
        at = np.flatnonzero(is_together & (pitches[apart:] == pitches[:-apart]))
        firsts.append(order[at])
        seconds.append(order[at + apart])
        if not len(at):
            break
    return np.concatenate(firsts), np.concatenate(seconds)
