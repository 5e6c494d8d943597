"""The baseline: pitch n-grams with Witten-Bell smoothing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import Integers
from sideman.models.jit import kernel
from sideman.models.melody.notation.melodies import AnyTune


def predict_by_ngrams(
    training: Sequence[AnyTune],
    test: Sequence[AnyTune],
    pitches: Integers,
    *,
    order: int,
    adapts: bool,
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each test note's bits, and whether it was the likeliest pitch.

    If it `adapts`, the odds are averaged with those of a second model of the tune so far.
    """
    lines = [np.searchsorted(pitches, tune.line["pitch"]) for tune in (*training, *test)]
    symbols = np.concatenate(lines)
    heard = np.concatenate([np.arange(len(line)) for line in lines])
    contexts = np.zeros((len(symbols), order), np.int64)  # a number for each distinct one
    for length in range(1, order):
        earlier = np.where(heard >= length, np.roll(symbols, length), len(pitches))
        longer = contexts[:, length - 1] * (len(pitches) + 1) + earlier
        contexts[:, length] = np.unique(longer, return_inverse=True)[1] + contexts.max() + 1

    counts = np.zeros((contexts.max() + 1, len(pitches)), np.float32)
    first = sum(len(tune.line) for tune in training)
    np.add.at(counts, (contexts[:first], symbols[:first, None]), 1)
    symbols, contexts, heard = symbols[first:], contexts[first:], heard[first:]
    odds = _odds(counts, contexts, symbols, heard, False)
    if adapts:
        odds = (odds + _odds(np.zeros_like(counts), contexts, symbols, heard, True)) / 2
    return -np.log2(odds[np.arange(len(odds)), symbols]), odds.argmax(axis=1) == symbols


@kernel
def _odds(
    counts: NDArray[np.float32],
    contexts: Integers,
    symbols: Integers,
    heard: Integers,
    learns: bool,
) -> NDArray[np.float64]:
    odds = np.full((len(symbols), counts.shape[1]), 1 / counts.shape[1])
    for note in range(len(symbols)):
        if learns and note and not heard[note]:
            for earlier in range(note - 1 - heard[note - 1], note):
                for context in contexts[earlier]:
                    counts[context, symbols[earlier]] = 0
        for context in contexts[note]:
            total = kinds = 0.0
            for count in counts[context]:
                total += count
                kinds += count > 0
            for symbol in range(counts.shape[1] if total else 0):
                odds[note, symbol] = (counts[context, symbol] + kinds * odds[note, symbol]) / (
                    total + kinds
                )
            counts[context, symbols[note]] += learns
    return odds
