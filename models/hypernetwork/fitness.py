"""What each shape is worth on notes it has not learned from, and how widely each edge is found."""

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Layout, match, room_for_matches
from sideman.models.hypernetwork.views import Floats, Integers, Values
from sideman.models.jit import kernel


@kernel
def gains(
    layout: Layout,
    weights: Floats,
    contexts: Values,
    options: Values,
    truths: Integers,
    probabilities: Floats,
    rate: float,
) -> NDArray[np.float64]:
    """The nats that each shape's votes, added alone to these predictions, would save.

    The gain is taken to second order: the vote for the truth, less the mean vote, less half the
    votes' variance. At a positive `rate` the shapes learn as they go, each note after judging it.
    """
    saved = np.zeros(len(layout))
    caution = np.ones(len(weights), np.float32)
    matched = room_for_matches(layout, options.shape[2])
    for note in range(len(options)):
        match(layout, contexts[note], options[note], matched)
        likely, truth = probabilities[note], truths[note]
        for shape in range(len(layout)):
            mean = square = np.float32(0)
            for candidate in range(len(likely)):
                weight = weights[matched[shape, candidate]]
                mean += likely[candidate] * weight
                square += likely[candidate] * weight * weight
            saved[shape] += weights[matched[shape, truth]] - mean - (square - mean * mean) / 2
            for candidate in range(len(likely) if rate else 0):
                if likely[candidate] > 0.005 or candidate == truth:
                    edge = matched[shape, candidate]
                    error = (candidate == truth) - likely[candidate] * (1 + weights[edge] - mean)
                    caution[edge] += error * error
                    weights[edge] += rate * error / np.sqrt(caution[edge])
    return saved


@kernel
def count_works(
    layout: Layout,
    contexts: Values,
    options: Values,
    truths: Integers,
    works: Integers,
    latest_work: NDArray[np.int32],
    counts: NDArray[np.int32],
) -> None:
    """Add to `counts` the works that each edge is found in. Notes come in order of work."""
    matched = room_for_matches(layout, options.shape[2])
    for note in range(len(options)):
        match(layout, contexts[note], options[note], matched)
        for edge in matched[:, truths[note]]:
            counts[edge] += latest_work[edge] != works[note]
            latest_work[edge] = works[note]
