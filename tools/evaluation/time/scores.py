"""The F-measure of published beats and downbeats, as mir_eval's `beat.f_measure` defines it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.time.performances import track_time
from sideman.models.music.timeline import Beat
from sideman.models.rnn.network import Network
from sideman.tools.corpus.counted import Counted
from sideman.tools.corpus.labelled import Times

TOLERANCE_S = 0.07
SKIPPED_S = 5.0  # at the start of each piece


class TimeScores(NamedTuple):
    beats: float
    downbeats: float


def score_beats(piece: Counted, beats: Sequence[Beat]) -> TimeScores:
    times_s = np.array([beat.time_s for beat in beats])
    bar_lines_s = times_s[np.array([beat.place == 1 for beat in beats], bool)]
    return TimeScores(
        f_measure(piece.starts_s[piece.starts_s >= SKIPPED_S], times_s[times_s >= SKIPPED_S]),
        f_measure(*(own[own >= SKIPPED_S] for own in (piece.bar_lines_s, bar_lines_s))),
    )


def score_time_network(network: Network, pieces: Iterable[Counted]) -> TimeScores:
    return mean_time_scores(
        score_beats(one, track_time(one.performance, network)) for one in pieces
    )


def mean_time_scores(scores: Iterable[TimeScores]) -> TimeScores:
    return TimeScores(*np.mean(list(scores), axis=0).tolist())


@kernel
def f_measure(labelled_s: Times, published_s: Times) -> float:
    """Each label matches at most one beat. Both are in order, so matching greedily is best."""
    hits = beat = 0
    for label_s in labelled_s:
        while beat < len(published_s) and published_s[beat] < label_s - TOLERANCE_S:
            beat += 1
        if beat < len(published_s) and published_s[beat] <= label_s + TOLERANCE_S:
            hits, beat = hits + 1, beat + 1
    return 2 * hits / max(len(labelled_s) + len(published_s), 1)
