"""An outside judge: a random forest that is shown two continuations, and picks the real one.

It shares no code with the improviser's own judge. It needs scikit-learn.
"""

from collections.abc import Sequence

import numpy as np

from sideman.models.melody.notation.staff import TICKS_PER_BEAT
from sideman.tools.evaluation.style.exchanges import Exchange, WrittenPhrase
from sideman.tools.evaluation.style.phrase_measures import bars_of

FEWEST_WORKS = 20

_FOLDS, _TREES = 5, 150
_NOTHING = WrittenPhrase.of([0], [0])


def real_one_picked(
    exchanges: Sequence[Exchange], phrases: Sequence[WrittenPhrase], seed: int
) -> float:
    """The share of pairs that it gets right, each by a forest that has not seen that work."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import GroupKFold

    real = np.array([_features(one, one.real) for one in exchanges])
    made = np.array([_features(*pair) for pair in zip(exchanges, phrases, strict=True)])
    real_first, real_second = (np.hstack([a, b, a - b]) for a, b in ((real, made), (made, real)))
    margins = np.zeros(len(real))
    for known, unseen in GroupKFold(_FOLDS).split(real, groups=[one.work for one in exchanges]):
        forest = RandomForestClassifier(_TREES, min_samples_leaf=2, random_state=seed)
        orders = np.vstack([real_first[known], real_second[known]])
        forest.fit(orders, np.repeat([1, 0], len(known)))
        first, second = (forest.predict_proba(both[unseen]) for both in (real_first, real_second))
        margins[unseen] = first[:, 1] - second[:, 1]
    return float((np.sign(margins).mean() + 1) / 2)


def _features(exchange: Exchange, phrase: WrittenPhrase) -> list[float]:
    phrase, bar = phrase if len(phrase.ticks) else _NOTHING, exchange.bar_ticks
    own, cues = _described(phrase, bar), _described(exchange.asked, bar)
    return [*own, *np.subtract(own, cues), *_repetition(exchange.asked, phrase, bar)]


def _described(phrase: WrittenPhrase, bar: int) -> list[float]:
    ticks, pitches = phrase
    spans, moves = (np.diff(values) if len(values) > 1 else np.zeros(1) for values in phrase)
    shares = np.unique(spans, return_counts=True)[1] / len(spans)
    rhythm = [
        len(ticks), ticks[0] / bar, ticks[-1] / bar, spans.mean(), spans.std(), spans.min(),
        spans.max(), -(shares * np.log2(shares)).sum(), np.mean(ticks % TICKS_PER_BEAT == 0),
        np.count_nonzero(ticks % bar == 0),
    ]  # fmt: skip
    contour = [
        np.abs(moves).mean(), np.abs(moves).max(), np.mean(moves == 0), np.mean(moves > 0),
        np.mean(np.abs(moves) > 2), np.mean(np.abs(moves) > 7), moves[-1],
        np.count_nonzero(moves[1:] * moves[:-1] < 0) / len(moves),
        pitches.argmax() / len(pitches), pitches.argmin() / len(pitches), pitches[-1] - pitches[0],
    ]  # fmt: skip
    compass = [pitches.mean(), pitches.std(), np.ptp(pitches), len(set(pitches.tolist()))]
    return [float(value) for value in (*rhythm, *contour, *compass)]


def _repetition(asked: WrittenPhrase, phrase: WrittenPhrase, bar: int) -> list[float]:
    """Of figures and of bars: how many are new within the phrase, and how many are the cue's."""

    def figures(of: WrittenPhrase) -> list[Sequence[object]]:
        bars = bars_of(of, bar)
        runs = ((of.pitches, 2), (of.pitches, 4), (np.diff(of.pitches), 3), (np.diff(of.ticks), 3))
        return [
            *([tuple(line[at : at + n]) for at in range(len(line) - n + 1)] for line, n in runs),
            [places for places, _ in bars],
            [*bars],
        ]

    return [
        count / max(len(own), 1)
        for own, cues in zip(figures(phrase), map(set, figures(asked)), strict=True)
        for count in (len(set(own)), sum(figure in cues for figure in own))
    ]
