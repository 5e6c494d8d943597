"""The hypernetwork of Kim, Kim and Zhang (2009): runs of notes, where the heaviest match wins.

A note is a number that stands for its pitch and duration. An edge of order k has two vertices here:
its first k - 1 notes, as their node in a tree of all the runs in the tunes, and its last note.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Layout, Library, match, room_for_matches
from sideman.models.hypernetwork.views import Floats, Integers, Views
from sideman.models.jit import kernel

ORDERS = np.array([2, 3, 4, 5, 7, 9])
LIBRARY_SIZE = 5000
INITIAL_WEIGHT = 1000
REPLACED_SHARE = 0.05
EPOCHS = 50
CUE_NOTES, RECALLED_NOTES = 8, 6
NO_NOTE = -1


class Recall(NamedTuple):
    success: NDArray[np.float64]  # the share right at each place after the cue
    failed: float  # the share of cues after which, at some place, no edge matched


class PaperHypernetwork:
    """Notes run from 0 to `alphabet` - 1. Tunes must have the notes of a cue and its recall."""

    def __init__(self, tunes: Sequence[Integers], alphabet: int, rng: np.random.Generator) -> None:
        self._windows, self._alphabet, self._rng = _windows(tunes), alphabet, rng
        notes = np.concatenate(tunes)
        heard = np.concatenate([np.arange(len(tune)) for tune in tunes])
        # Each level of the tree looks one note further back. Node 0 is a run never heard.
        self._tree = np.full((CUE_NOTES, len(notes) + 1), np.iinfo(np.int64).max)
        nodes, views, pools = np.zeros(len(notes), np.int64), Views(), []
        for back in range(1, CUE_NOTES + 1):
            codes = np.where(heard >= back, nodes * alphabet + np.roll(notes, back), -1)
            branches, nodes = np.unique(codes, return_inverse=True)
            self._tree[back - 1, : len(branches)] = branches
            views.context(f"run-{back}", range(len(branches)))
            if back + 1 in ORDERS:
                pools.append(np.unique((nodes * alphabet + notes)[heard >= back]))
        views.option("note", range(alphabet))
        self._library = Library(views, [(f"run-{order - 1}", "note") for order in ORDERS])
        self._pools = [
            start + pool for start, pool in zip(self._library.starts, pools, strict=False)
        ]
        self._sample(LIBRARY_SIZE, np.ones(len(ORDERS)))

    def order_counts(self, heavier_than: float = 0) -> Integers:
        weights = self._library.weights
        return np.array([np.count_nonzero(weights[pool] > heavier_than) for pool in self._pools])

    def train_epoch(self) -> None:
        """Slide a window over every tune, correcting the weights as in figure 4."""
        self._continue(self._windows, self._rng.random((len(self._windows), RECALLED_NOTES)))

    def replace_weakest(self) -> None:
        weights = self._library.weights
        edges = np.concatenate(self._pools)
        edges = self._rng.permutation(edges[weights[edges] > 0])
        weakest = edges[
            np.argsort(weights[edges], kind="stable")[: round(REPLACED_SHARE * len(edges))]
        ]
        # Newcomers are drawn first, so that an edge does not come straight back.
        self._sample(LIBRARY_SIZE - len(edges) + len(weakest), self.order_counts())
        weights[weakest] = 0

    def recall(self, tunes: Sequence[Integers] | None = None) -> Recall:
        """From every cue in the tunes, or in those it was trained on."""
        windows = self._windows if tunes is None else _windows(tunes)
        recalled = self._continue(windows, np.empty((0, 0)))[:, CUE_NOTES:]
        success = (recalled == windows[:, CUE_NOTES:]).mean(axis=0)
        return Recall(success, float((recalled == NO_NOTE).any(axis=1).mean()))

    @property
    def weights(self) -> Floats:
        """The library itself: writing an earlier copy into it brings that library back."""
        return self._library.weights

    def next_note(self, cue: Sequence[int]) -> int:
        """What follows the last eight notes, or NO_NOTE if no edge matches them."""
        window = np.array([[*cue[-CUE_NOTES:], NO_NOTE]])
        return int(self._continue(window, np.empty((0, 0)))[0, -1])

    def _continue(self, windows: Integers, dice: NDArray[np.float64]) -> Integers:
        library = self._library
        return _continue(library.layout, library.weights, self._tree, self._alphabet, windows, dice)

    def _sample(self, count: int, shares: NDArray[np.number]) -> None:
        """Add edges from the tunes that are not in the library, with each order at its share."""
        weights = self._library.weights
        absent = [pool[weights[pool] == 0] for pool in self._pools]
        sizes = np.array([len(pool) for pool in absent])
        taken = np.zeros(len(ORDERS), np.int64)
        while (wanted := min(count, sizes.sum()) - taken.sum()) > 0:
            odds = (shares + 1e-9) * (taken < sizes)  # an order may run out of new edges
            taken = np.minimum(taken + self._rng.multinomial(wanted, odds / odds.sum()), sizes)
        for pool, number in zip(absent, taken, strict=True):
            weights[self._rng.choice(pool, number, replace=False)] = INITIAL_WEIGHT


def _windows(tunes: Sequence[Integers]) -> Integers:
    slide = np.lib.stride_tricks.sliding_window_view
    return np.concatenate([slide(tune, CUE_NOTES + RECALLED_NOTES) for tune in tunes])


@kernel
def _continue(
    layout: Layout,
    weights: Floats,
    tree: Integers,
    alphabet: int,
    windows: Integers,
    dice: NDArray[np.float64],
) -> Integers:
    """Each window's cue, continued from its own predictions. Given `dice`, it learns as it goes."""
    played = windows.copy()
    runs, notes = np.zeros(CUE_NOTES, np.int64), np.arange(alphabet).reshape(1, alphabet)
    matched = room_for_matches(layout, alphabet)
    for window in range(len(windows)):
        for place in range(CUE_NOTES, windows.shape[1]):
            _find_runs(tree, alphabet, played[window, :place], runs)
            match(layout, runs, notes, matched)
            heaviest, winner, guess = np.float32(0), 0, NO_NOTE
            for shape in range(len(ORDERS) - 1, -1, -1):  # the longer edge wins a tie
                for note in range(alphabet):
                    if weights[matched[shape, note]] > heaviest:
                        heaviest, winner, guess = weights[matched[shape, note]], shape, note
            played[window, place], truth = guess, windows[window, place]
            if len(dice) and guess != truth and guess != NO_NOTE:
                weights[matched[winner, guess]] = max(heaviest - ORDERS[winner], 1)
                right = [shape for shape in range(len(ORDERS)) if weights[matched[shape, truth]]]
                if right:
                    shape = right[int(dice[window, place - CUE_NOTES] * len(right))]
                    weights[matched[shape, truth]] += ORDERS[shape]
    return played


@kernel
def _find_runs(tree: Integers, alphabet: int, cue: Integers, runs: Integers) -> None:
    node = 0
    for level in range(CUE_NOTES):
        note = cue[len(cue) - 1 - level]
        code = node * alphabet + note
        found = np.searchsorted(tree[level], code)
        known = note != NO_NOTE and tree[level, found] == code and (node > 0 or level == 0)
        runs[level] = node = found if known else 0
