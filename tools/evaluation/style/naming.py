"""How well the classifier names the style of tunes and of answers, beside a histogram."""

from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.cue_reading import hear
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.staff import SPAN_TICKS, Staff
from sideman.tools.evaluation.style.exchanges import some_exchanges


class Naming(msgspec.Struct):
    """The share of each kind of thing that was given the right style."""

    tunes: float
    tunes_by_histogram: float | None
    cues: float | None
    answers: float | None


def naming(
    repertoire: Repertoire,
    sets: dict[str, list[Tune]],
    training: dict[str, list[Tune]],
    cues: int,
    seed: int,
) -> dict[str, Naming]:
    """Each set is named for its style. The histograms come from `training`, if it has any."""
    names = repertoire.classifier.names

    def by_classifier(staff: Staff) -> str:
        return names[repertoire.classifier.classify(staff)]

    by_histogram = _histogram_classifier(training) if training else None
    scores = {}
    for name, tunes in sets.items():
        improviser = Improviser(repertoire.styles[names.index(name)], seed)
        asked = [exchange.cue for exchange in some_exchanges(tunes, cues, seed)]
        heard = (hear(cue, row.SILENCE).staff for cue in asked)
        answers = (_alone(improviser.answer(cue).draft.line) for cue in asked)
        scores[name] = Naming(
            _share(name, (by_classifier(tune.staff()) for tune in tunes)),
            _share(name, map(by_histogram, tunes)) if by_histogram else None,
            _share(name, map(by_classifier, heard)) if asked else None,
            _share(name, map(by_classifier, answers)) if asked else None,
        )
    return scores


def _alone(line: Staff) -> Staff:
    line[row.HEARD] = np.arange(line.shape[1])
    return line


def _share(name: str, given: Iterable[str]) -> float:
    return float(np.mean([guess == name for guess in given]))


def _histogram_classifier(training: dict[str, list[Tune]]) -> Callable[[Tune], str]:
    """Picks the style under whose histogram of scale degrees by note values a tune is likeliest."""
    counts = np.array([_histogram(tunes) + 1 for tunes in training.values()])
    log_shares, names = np.log(counts / counts.sum(axis=1, keepdims=True)), list(training)
    return lambda tune: names[np.argmax(log_shares @ _histogram([tune]))]


def _histogram(tunes: Sequence[Tune]) -> NDArray[np.intp]:
    staff = np.concatenate([tune.staff() for tune in tunes], axis=1).astype(np.int64)
    degrees = (staff[row.PITCH] - staff[row.KEY]) % 12 + 12 * (staff[row.KEY] >= 12)
    return np.bincount(degrees * len(SPAN_TICKS) + staff[row.SPAN], minlength=24 * len(SPAN_TICKS))
