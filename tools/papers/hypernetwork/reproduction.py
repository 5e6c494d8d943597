"""The hypernetwork paper's two tasks, on one set of tunes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.quantising import nearest_span
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT
from sideman.models.music.performance import NOTE, Notes
from sideman.tools.papers.hypernetwork.model import (
    CUE_NOTES,
    EPOCHS,
    INITIAL_WEIGHT,
    NO_NOTE,
    RECALLED_NOTES,
    PaperHypernetwork,
)

TUNES = 15
PERIOD_S = 0.6  # the paper's 100 beats a minute
_LONGEST_TUNE = 600  # notes taken from each
_GENERATED_NOTES = 20
# "Way down upon the Swanee Ri-", in D, as pitches and ticks.
_SWANEE_RIVER = ((66, 24), (64, 6), (62, 6), (66, 6), (64, 6), (62, 12), (74, 12), (71, 6))


@dataclass(frozen=True)
class RecallFindings:
    """The arrays have a row for each epoch."""

    recall: NDArray[np.float64]
    failed: NDArray[np.float64]
    order_counts: Integers
    heavy_counts: Integers  # of edges above their initial weight
    kept: int  # the row of the epoch that recalled most, whose library made what follows
    held_out_recall: NDArray[np.float64] | None  # if the set has tunes to spare
    swanee_river: Notes  # the cue, and its continuation


def reproduce(
    name: str, tunes: Sequence[Tune], seed: int, step: Callable[[], None]
) -> RecallFindings:
    """Train on the first 15 works, and hold out the next 15."""
    rng = np.random.default_rng(seed)
    works = list(
        {tune.work: tune for tune in tunes if len(tune.line) >= CUE_NOTES + RECALLED_NOTES}.values()
    )
    if not works:
        raise SidemanError(f"{name} has no tune of {CUE_NOTES + RECALLED_NOTES} notes or more.")
    staves = [tune.staff()[:, :_LONGEST_TUNE] for tune in works[: 2 * TUNES]]
    coded = [
        (staff[row.PITCH] * len(SPAN_TICKS) + staff[row.SPAN]).astype(np.int64) for staff in staves
    ]
    cue = [pitch * len(SPAN_TICKS) + nearest_span(ticks) for pitch, ticks in _SWANEE_RIVER]
    alphabet = np.unique(np.concatenate([cue, *coded]))
    numbered = [np.searchsorted(alphabet, tune) for tune in coded]

    network, history = PaperHypernetwork(numbered[:TUNES], len(alphabet), rng), []
    kept, fittest, most = 0, network.weights.copy(), -1.0
    for epoch in range(EPOCHS):
        if epoch:
            network.replace_weakest()
        network.train_epoch()
        success, failures = network.recall()
        if success.sum() >= most:
            kept, fittest, most = epoch, network.weights.copy(), success.sum()
        history.append(
            (success, failures, network.order_counts(), network.order_counts(INITIAL_WEIGHT))
        )
        step()
    network.weights[:] = fittest
    recall, failed, order_counts, heavy_counts = map(np.array, zip(*history, strict=True))
    held_out = network.recall(numbered[TUNES:]).success if numbered[TUNES:] else None
    melody = _continued(network, alphabet, np.searchsorted(alphabet, cue).tolist())
    return RecallFindings(
        recall, failed, order_counts, heavy_counts, kept, held_out, _as_notes(alphabet[melody])
    )


def _continued(network: PaperHypernetwork, alphabet: Integers, melody: list[int]) -> list[int]:
    """The paper is silent on dead ends. Here the nearest note that has a sequel stands in."""
    for _ in range(_GENERATED_NOTES):
        stand_ins = np.argsort(np.abs(alphabet - alphabet[melody[-1]]), kind="stable").tolist()
        sequels = (network.next_note([*melody[:-1], stand_in]) for stand_in in stand_ins)
        melody.append(next((note for note in sequels if note != NO_NOTE), melody[-1]))
    return melody


def _as_notes(codes: Integers) -> Notes:
    notes = np.zeros(len(codes), NOTE)
    notes["pitch"], spans = np.divmod(codes, len(SPAN_TICKS))
    times_s = np.append(0, SPAN_TICKS[spans].cumsum()) * PERIOD_S / TICKS_PER_BEAT
    notes["onset_s"], notes["release_s"], notes["velocity"] = times_s[:-1], times_s[1:], 80
    return notes
