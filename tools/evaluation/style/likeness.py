"""How like real continuations a style's answers are, and whether they loop or copy."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.compose.key_notes import STABLE, in_key
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.tools.evaluation.style.exchanges import Exchange

_SPLITS = 200
_VALUES = 32  # that a measure can take
_LONGEST_FIGURE = 8
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class Closeness(msgspec.Struct):
    """Total variation distances from one half of the real continuations, over random halvings."""

    answers: float  # of the answers to the other half's cues
    real: float  # of the other half itself
    real_95th_percentile: float


class Pair(msgspec.Struct):
    answers: float
    real: float


class Likeness(msgspec.Struct):
    cues: int
    distances: dict[str, Closeness]
    figures: dict[str, Pair]


def _pitches(phrase: Tune) -> Integers:
    return phrase.line["pitch"].astype(np.int64)


def _share_in_key(phrase: Tune) -> float:
    return float(in_key(_pitches(phrase), phrase.keys).mean())


def _ends_stable(phrase: Tune) -> bool:
    return bool(STABLE[phrase.keys[-1], _pitches(phrase)[-1] % 12])


def _last_degree(phrase: Tune) -> Integers:
    """An answer must come to rest, so it is compared with the real phrases that do."""
    degree: Integers = (_pitches(phrase)[-1:] - phrase.keys[-1]) % 12
    return degree if _ends_stable(phrase) else degree[:0]


_MEASURES: dict[str, Callable[[Tune], Integers]] = {
    "in key": lambda phrase: np.array([round(10 * _share_in_key(phrase))]),
    "intervals": lambda phrase: np.diff(_pitches(phrase)).clip(-13, 13) + 13,
    "note lengths": lambda phrase: phrase.staff()[row.SPAN, :-1].astype(np.int64),
    "range": lambda phrase: np.array([min(np.ptp(_pitches(phrase)) // 2, _VALUES - 1)]),
    "last note": _last_degree,
}


def likeness(made: Sequence[Exchange], training: Sequence[Tune], seed: int) -> Likeness:
    """Runs copied from `training` are measured only if it has any tunes."""
    sides = [exchange.answer for exchange in made], [exchange.real for exchange in made]
    cues = [exchange.cue.notes["pitch"].tolist() for exchange in made]

    def mean(measure: Callable[[Tune], float]) -> Pair:
        return Pair(*(float(np.mean([measure(phrase) for phrase in side])) for side in sides))

    figures = {
        "notes": mean(lambda phrase: len(phrase.line)),
        "share in key": mean(_share_in_key),
        "range in semitones": mean(lambda phrase: int(np.ptp(_pitches(phrase)))),
        "share ending on a stable note": mean(_ends_stable),
        "share that loop": mean(lambda phrase: loops(_pitches(phrase))),
        "share that repeat the cue": Pair(
            *(float(np.mean(list(map(_repeats, side, cues)))) for side in sides)
        ),
    }
    if training:
        runs = [_longest_shared_runs(side, training) for side in sides]
        figures["mean run from training"] = Pair(*(float(lengths.mean()) for lengths in runs))
        figures["longest run from training"] = Pair(*(float(lengths.max()) for lengths in runs))
    rng = np.random.default_rng(seed)
    distances = {name: _closeness(measure, *sides, rng) for name, measure in _MEASURES.items()}
    return Likeness(len(made), distances, figures)


def loops(pitches: Integers) -> bool:
    """Whether a figure comes three times running and so fills eight notes or more."""
    for period in range(1, _LONGEST_FIGURE + 1):
        same = (pitches[period:] == pitches[:-period]).tobytes()
        if b"\1" * max(2 * period, 8 - period) in same:
            return True
    return False


def _repeats(phrase: Tune, cue: list[int]) -> bool:
    """Whether one run of pitches makes up four fifths of both."""
    pitches = _pitches(phrase).tolist()
    run = SequenceMatcher(None, cue, pitches, autojunk=False).find_longest_match().size
    return run >= 0.8 * max(len(cue), len(pitches))


def _closeness(
    measure: Callable[[Tune], Integers],
    answers: list[Tune],
    real: list[Tune],
    rng: np.random.Generator,
) -> Closeness:
    answer_counts, real_counts = (
        np.array([np.bincount(measure(phrase), minlength=_VALUES) for phrase in side])
        for side in (answers, real)
    )
    halves = rng.permuted(np.tile(np.arange(len(real)) % 2, (_SPLITS, 1)), axis=1)
    totals = np.array([halves @ answer_counts, halves @ real_counts, (1 - halves) @ real_counts])
    shares = totals / np.maximum(totals.sum(axis=2, keepdims=True), 1)
    of_answers, of_real = np.abs(shares[:2] - shares[2]).sum(axis=2) / 2
    return Closeness(
        float(of_answers.mean()), float(of_real.mean()), float(np.percentile(of_real, 95))
    )


def _longest_shared_runs(phrases: Sequence[Tune], training: Sequence[Tune]) -> Integers:
    """For each phrase, the most notes running whose intervals are also found in a training tune."""

    def intervals(tunes: Sequence[Tune], boundary: int) -> NDArray[np.uint64]:
        moves = [np.append(np.diff(_pitches(tune)) + 128, boundary) for tune in tunes]
        return np.concatenate(moves).astype(np.uint64)

    ours, theirs = intervals(phrases, 1000), intervals(training, 1001)
    owners = np.repeat(np.arange(len(phrases)), [len(phrase.line) for phrase in phrases])
    longest = np.ones(len(phrases), np.int64)
    our_runs, their_runs, moves = ours, theirs, 1
    while (shared := np.isin(our_runs, their_runs)).any():
        longest[owners[: len(shared)][shared]] = moves + 1
        our_runs = our_runs[:-1] * _HASH_BASE + ours[moves:]
        their_runs = their_runs[:-1] * _HASH_BASE + theirs[moves:]
        moves += 1
    return longest
