"""How well a timeline of keys matches a piece's labels.

Every quarter of a second from a piece's first note to its last release, the key last published is
compared with the label. No key yet is wrong. A set's figure is the mean over its pieces.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.key.reading import NO_KEY, KeyTimeline
from sideman.models.music.scales import SCALES, Scale
from sideman.tools.corpus.labelled import SCALE, UNKNOWN, Labelled, Times
from sideman.tools.evaluation.calibration import overconfidence

SAMPLE_S = 0.25


class Guesses(NamedTuple):
    """What a tracker was saying at each of a piece's sample times."""

    keys: NDArray[np.int64]
    confidences: NDArray[np.float64] | None = None
    changes: int | None = None  # where more are known than the samples show
    scales: NDArray[np.int64] | None = None


class Scores(msgspec.Struct, frozen=True):
    accuracy: float
    mode_accuracy: float
    mirex: float
    first_right_s: float  # the median; a piece that is never right counts as its whole length
    modulation_lag_s: float | None  # likewise, over modulations
    changes_per_minute: float
    calibration_error: float | None
    scale_accuracy: float | None  # tonic and scale together, where the scale is labelled


def sample_times_s(piece: Labelled) -> Times:
    return np.arange(piece.start_s, piece.performance.end_s + 1e-9, SAMPLE_S)


def guesses_of(timeline: KeyTimeline, piece: Labelled) -> Guesses:
    times_s = sample_times_s(piece)
    changes = sum(one.key != other.key for one, other in pairwise(timeline.stretches))
    keys, scales = timeline.key_indices_at(times_s), timeline.scale_indices_at(times_s)
    return Guesses(keys, timeline.confidences_at(times_s), changes, scales)


def score(pieces: Sequence[Labelled], guesses: Iterable[Guesses]) -> Scores:
    rows, first_right_s, bins, scale_accuracies = [], [], [], []
    lags_s: list[float] = []
    for piece, (keys, confidences, changes, scales) in zip(pieces, guesses, strict=True):
        truth = piece.keys_at(sample_times_s(piece))
        is_right, is_named = keys == truth, keys != NO_KEY
        if changes is None:
            changes = int(np.count_nonzero(np.diff(keys[is_named])))
        rows.append(
            (
                is_right.mean(),
                (keys // 12 == truth // 12).mean(),
                (_MIREX[truth, keys] * is_named).mean(),
                changes / (len(keys) * SAMPLE_S / 60),
            )
        )
        first_right_s.append(_wait_s(is_right))
        lags_s += map(_wait_s, np.split(is_right, np.flatnonzero(np.diff(truth)) + 1)[1:])
        if confidences is not None:
            bins.append(overconfidence(confidences[is_named], is_right[is_named]))
        if scales is not None and (judged := judged_scales(piece, scales)[1]).size:
            scale_accuracies.append(judged.mean())
    accuracy, mode_accuracy, mirex, changes_per_minute = np.mean(rows, axis=0).tolist()
    return Scores(
        accuracy,
        mode_accuracy,
        mirex,
        float(np.median(first_right_s)),
        float(np.median(lags_s)) if lags_s else None,
        changes_per_minute,
        float(np.abs(np.mean(bins, axis=0)).sum()) if bins else None,
        float(np.mean(scale_accuracies)) if scale_accuracies else None,
    )


def judged_scales(
    piece: Labelled, guessed: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The samples' scales, where they are labelled, and whether each was guessed."""
    truth = piece.labels_at(sample_times_s(piece))[:, SCALE]
    is_right = (_SAME_SCALES[guessed] == _SAME_SCALES[truth]) & (guessed != NO_KEY)
    return truth[truth != UNKNOWN], is_right[truth != UNKNOWN]


def mean_scores(sets: Iterable[Scores]) -> Scores:
    """The mean of each figure, over the sets that have it."""
    columns = zip(*map(msgspec.structs.astuple, sets), strict=True)
    known = ([value for value in column if value is not None] for column in columns)
    return Scores(*(float(np.mean(values)) if values else None for values in known))  # type: ignore[arg-type]


def _wait_s(is_right: NDArray[np.bool_]) -> float:
    return SAMPLE_S * int(is_right.argmax() if is_right.any() else len(is_right))


def _mirex_credit(truth: int, guess: int) -> float:
    """As mir_eval gives it: 0.5 for the fifth above, 0.3 for the relative, 0.2 for the parallel."""
    interval, truth_is_minor = (guess - truth) % 12, truth >= 12
    if truth_is_minor == (guess >= 12):
        return {0: 1.0, 7: 0.5}.get(interval, 0.0)
    return {0: 0.2, 3 if truth_is_minor else 9: 0.3}.get(interval, 0.0)


# A blues is the same scale in its major key and its minor.
_SAME_SCALES = np.array([Scale(one.tonic, one.name).index for one in SCALES])
_MIREX = np.array([[_mirex_credit(truth, guess) for guess in range(24)] for truth in range(24)])
