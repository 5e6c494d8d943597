"""Live chord accuracy, by the rules of mir_eval's `majmin` and `sevenths`.

Every 0.1 s the chord last published is compared with the label. A bass counts as one of a chord's
tones. Time under a label that is outside a measure's vocabulary is left out of that measure.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise

import msgspec
import numpy as np

from sideman.models.listening.chords.tracker import track_chords
from sideman.models.music.chords import QUALITY_STEPS, ChordChange
from sideman.models.music.harte import NO_CHORD, UNKNOWN_CHORD, harte_tones
from sideman.models.rnn.network import Network
from sideman.tools.corpus.harmonised import CorpusPiece
from sideman.tools.corpus.timelines import TimelineLabels

_SAMPLE_S = 0.1
_TRIAD_BITS = 0xFF  # the tones up to a fifth
_NO_ROOT, _UNKNOWN_ROOT = -1, -2


class ChordScores(msgspec.Struct, frozen=True):
    """Each is a mean over pieces."""

    major_minor: float
    sevenths: float
    changes: float  # of root, quality or bass, for each change of the label


def score_chord_network(network: Network, pieces: Sequence[CorpusPiece]) -> ChordScores:
    def name(piece: CorpusPiece) -> list[ChordChange]:
        return [ChordChange(*one[:2]) for one in track_chords(piece.performance, network)]

    return score_namer(name, pieces)


def score_namer(
    name: Callable[[CorpusPiece], list[ChordChange]], pieces: Sequence[CorpusPiece]
) -> ChordScores:
    rows = np.array([score_piece(name(piece), piece.labels) for piece in pieces if piece.labels])
    # A piece may have no label that a measure knows.
    return ChordScores(*np.ma.masked_invalid(rows).mean(axis=0).filled(0.0).tolist())


def score_piece(named: Sequence[ChordChange], labels: TimelineLabels) -> tuple[float, float, float]:
    """The fields of ChordScores, each NaN if the labels give it nothing to measure."""
    guesses = [(time_s, chord.harte() if chord else NO_CHORD) for time_s, chord in named]
    times_s = np.arange(labels.chords[0][0] + _SAMPLE_S / 2, labels.end_s, _SAMPLE_S)

    def sampled(changes: Sequence[tuple[float, str]]) -> tuple[np.ndarray, np.ndarray]:
        codes = np.array([_code(NO_CHORD), *(_code(label) for _, label in changes)])
        rows = codes[np.searchsorted([time_s for time_s, _ in changes], times_s, "right")]
        return rows[:, 0], rows[:, 1]

    (true_roots, true_tones), (roots, tones) = sampled(labels.chords), sampled(guesses)

    def accuracy(qualities: Iterable[str], bits: int) -> float:
        known = [_bits(QUALITY_STEPS[quality]) & bits for quality in qualities]
        counts = np.isin(true_tones & bits, known) | (true_roots == _NO_ROOT)
        is_right = (roots == true_roots) & (tones & bits == true_tones & bits)
        return float(is_right[counts].mean()) if counts.any() else np.nan

    labelled = [one for one in guesses if one[0] < labels.end_s]
    return (
        accuracy(("maj", "min"), _TRIAD_BITS),
        accuracy(("maj", "min", "maj7", "7", "min7"), 0xFFF),
        _changes(labelled) / (_changes(labels.chords) or np.nan),
    )


def _changes(labels: Sequence[tuple[float, str]]) -> int:
    return sum(before != after for (_, before), (_, after) in pairwise(labels))


@cache
def _code(label: str) -> tuple[int, int]:
    """A label's root, and a bit for each of its tones within an octave of the root."""
    if label in (NO_CHORD, UNKNOWN_CHORD):
        return _NO_ROOT if label == NO_CHORD else _UNKNOWN_ROOT, 0
    root, steps, bass_step = harte_tones(label)
    return root, _bits({*steps, bass_step})


def _bits(steps: Iterable[int]) -> int:
    return sum(1 << step for step in steps if 0 <= step < 12)
