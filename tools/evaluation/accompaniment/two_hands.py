"""Whether a two-handed phrase gets a two-handed answer, in a left hand like its own."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.music.performance import Notes
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Answered
from sideman.realtime.engine.opening import Models
from sideman.tools.evaluation.accompaniment.responses import play_to_engine
from sideman.tools.training.accompaniment.arrangements import Arrangement

CUE_BARS = 4
_FEWEST_NOTES = 8  # in each hand
_STEPS_A_BAR = 16


class LeftHandOutline(NamedTuple):
    rhythm: NDArray[np.float64]  # how often each sixteenth of the bar is struck, as a unit vector
    mean_pitch: float

    def distance(self, other: "LeftHandOutline") -> float:
        """A wholly different rhythm counts as much as an octave."""
        return float(1 - self.rhythm @ other.rhythm + abs(self.mean_pitch - other.mean_pitch) / 12)


class TwoHandedExchange(NamedTuple):
    cue: LeftHandOutline
    answer: LeftHandOutline | None


def two_handed_cue(piece: Arrangement) -> tuple[Notes, Notes, float] | None:
    """The first four bars with both hands: all notes, the left hand's and a bar's length.

    Its bar line is one bar after zero.
    """
    melody, bar_lines_s = (
        piece.performance.notes[piece.is_melody],
        piece.beats.times_s[piece.beats.places == 1],
    )
    for start_s, end_s in zip(bar_lines_s, bar_lines_s[CUE_BARS:], strict=False):
        bar_s = float(end_s - start_s) / CUE_BARS
        hands = [_within(notes, start_s, end_s, bar_s) for notes in (melody, piece.left_hand_notes)]
        if all(len(hand) >= _FEWEST_NOTES and hand["onset_s"][0] < 1.5 * bar_s for hand in hands):
            return (
                np.sort(np.concatenate(hands, dtype=melody.dtype), order="onset_s"),
                hands[1],
                bar_s,
            )
    return None


def exchange(
    piece: Arrangement, controls: Controls, models: Models, seed: int
) -> TwoHandedExchange | None:
    """None if the piece has no two-handed phrase. The answer is the one to its last note."""
    if (cue := two_handed_cue(piece)) is None:
        return None
    notes, left_hand, bar_s = cue
    response = play_to_engine(notes, controls, models, seed)
    answers = [one for one in response.events if isinstance(one, Answered)]
    backing = response.backing[response.backing["onset_s"] > response.played["onset_s"][-1]]
    if not (answers and len(backing)):
        return TwoHandedExchange(_outline(left_hand, bar_s, bar_s), None)
    return TwoHandedExchange(
        _outline(left_hand, bar_s, bar_s), _outline(backing, answers[-1].bar_line_s, bar_s)
    )


def nearer_to_own_cue(exchanges: Sequence[TwoHandedExchange]) -> float:
    """The share of pairs in which an answer's left hand is nearer to its own cue's."""
    wins = [
        own.answer.distance(own.cue) < own.answer.distance(other.cue)
        for own, other in permutations(exchanges, 2)
        if own.answer
    ]
    return float(np.mean(wins)) if wins else np.nan


def _within(notes: Notes, start_s: float, end_s: float, bar_s: float) -> Notes:
    early_s = bar_s / _STEPS_A_BAR / 2
    kept = notes[(notes["onset_s"] >= start_s - early_s) & (notes["onset_s"] < end_s - early_s)]
    kept["release_s"] = np.minimum(kept["release_s"], end_s) + bar_s - start_s
    kept["onset_s"] += bar_s - start_s
    return kept


def _outline(notes: Notes, bar_line_s: float, bar_s: float) -> LeftHandOutline:
    steps = np.unique(np.round((notes["onset_s"] - bar_line_s) / bar_s * _STEPS_A_BAR).astype(int))
    counts = np.bincount(steps % _STEPS_A_BAR, minlength=_STEPS_A_BAR)
    return LeftHandOutline(counts / np.linalg.norm(counts), float(notes["pitch"].mean()))
