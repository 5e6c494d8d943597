"""How well the next pitch is predicted: by a style, by cross-validation, and by n-grams."""

from collections.abc import Callable, Sequence
from itertools import compress

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.features.candidates import PITCH
from sideman.models.melody.notation.melodies import AnyTune, HeardTune, Songbook
from sideman.models.melody.training import predict_pitches, train_library
from sideman.tools.display.console import progress
from sideman.tools.evaluation.style.ngram import predict_by_ngrams

Predictions = tuple[NDArray[np.float64], NDArray[np.bool_]]  # each note's bits, and if it was hit
Predictor = Callable[[Sequence[AnyTune], Sequence[AnyTune], Integers], Predictions]

_MIDI_PITCHES = np.arange(128)
_NGRAM_ORDERS = (1, 2, 3, 5)


class Surprise(msgspec.Struct):
    time: float
    pitch: int
    bits: float


class PitchScore(msgspec.Struct):
    pitch_bits: float
    pitch_accuracy: float

    @classmethod
    def of(cls, predictions: Sequence[Predictions]) -> "PitchScore":
        bits, hits = (np.concatenate(part) for part in zip(*predictions, strict=True))
        return cls(float(bits.mean()), float(hits.mean()))


def surprises(library: Library, tune: HeardTune) -> list[Surprise]:
    """Any MIDI pitch might come next, so that no later note has a say in the odds."""
    bits, _ = predict_pitches(library, tune.staff(), _MIDI_PITCHES)
    columns = tune.line["onset_s"].round(3), tune.line["pitch"], bits.round(3)
    return [Surprise(*note) for note in zip(*(column.tolist() for column in columns), strict=True)]


def score_library(library: Library, tunes: Sequence[AnyTune], pitches: Integers) -> PitchScore:
    return PitchScore.of([predict_pitches(library, Songbook.of(tunes).staff, pitches)])


def alphabet(tunes: Sequence[AnyTune]) -> Integers:
    """The pitches found in the tunes, among which a prediction's odds are shared."""
    return np.unique(np.concatenate([tune.line["pitch"] for tune in tunes])).astype(np.int64)


def hypernetwork(evolution: LibraryEvolution, seed: int) -> Predictor:
    """The stage's pitch library, trained from nothing."""

    def predict(
        training: Sequence[AnyTune], test: Sequence[AnyTune], pitches: Integers
    ) -> Predictions:
        rng = np.random.default_rng(seed)
        library = train_library(PITCH, Songbook.of(training), pitches, evolution, rng)
        return predict_pitches(library, Songbook.of(test).staff, pitches)

    return predict


def baselines() -> dict[str, Predictor]:
    def ngrams(order: int, adapts: bool) -> Predictor:
        return lambda *sets: predict_by_ngrams(*sets, order=order, adapts=adapts)

    plain = {f"{order}-gram": ngrams(order, False) for order in _NGRAM_ORDERS}
    return plain | {"5-gram, with the tune so far": ngrams(5, True)}


def cross_validate(
    tunes: Sequence[AnyTune], predictors: dict[str, Predictor], folds: int, seed: int
) -> dict[str, PitchScore]:
    """Versions of one work share a fold."""
    names, works = np.unique([tune.work for tune in tunes], return_inverse=True)
    if len(names) < folds:
        raise SidemanError(f"{folds} folds need as many works, but there are only {len(names)}.")
    fold_of = (np.random.default_rng(seed).permutation(len(names)) % folds)[works]
    pitches = alphabet(tunes)
    predictions: dict[str, list[Predictions]] = {name: [] for name in predictors}
    with progress("Cross-validating", folds) as advance:
        for fold in range(folds):
            training = list(compress(tunes, fold_of != fold))
            test = list(compress(tunes, fold_of == fold))
            for name, predict in predictors.items():
                predictions[name].append(predict(training, test, pitches))
            advance()
    return {name: PitchScore.of(made) for name, made in predictions.items()}
