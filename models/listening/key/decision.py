"""Which key to name, so that it moves promptly but does not flicker, and when that is news."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.key.frames import SOUNDING, STRUCK
from sideman.models.listening.key.reading import NO_KEY

# Chosen on validation pieces.
_FEWEST_TONES = 2
_FIRST_CONFIDENCE = 0.2
_LEAD_TO_UNSEAT = 0.3  # in probability; waiting for a lead to last only made modulations late

_NEWS = 0.04  # a smaller move in any key's probability is not worth telling
_CHOSEN_ODDS = 50.0  # in favour of a key that the player has set, until the music overturns it

DECISION = np.dtype(
    [
        ("key", "i8"),
        ("chosen_key", "i8"),
        ("tones_heard", "u1", 12),
        ("told_key", "i8"),
        ("told", "f8", 24),
    ],
    align=True,
)
Decision: TypeAlias = Any  # a DECISION record


@kernel
def reopen(decision: Decision, chosen_key: int) -> None:
    decision.key = decision.chosen_key = chosen_key
    decision.tones_heard[:] = 0
    decision.told[:] = 0.0


@kernel
def weigh(decision: Decision, frame: Any, probabilities: NDArray[np.float64]) -> bool:
    """Whether this frame brings news. Its probabilities are tilted towards a key that was set."""
    if decision.chosen_key != NO_KEY:
        probabilities[decision.chosen_key] *= _CHOSEN_ODDS
        probabilities /= probabilities.sum()
    favourite = probabilities.argmax()
    for tone in range(12):
        decision.tones_heard[tone] |= frame.values[STRUCK + tone] > 0
    if decision.key == NO_KEY:
        has_heard_enough = decision.tones_heard.sum() >= _FEWEST_TONES
        if has_heard_enough and probabilities[favourite] >= _FIRST_CONFIDENCE:
            decision.key = favourite
    elif probabilities[favourite] - probabilities[decision.key] >= _LEAD_TO_UNSEAT:
        decision.key, decision.chosen_key = favourite, NO_KEY
    moved = 0.0
    for key in range(24):
        moved = max(moved, abs(probabilities[key] - decision.told[key]))
    is_playing = decision.key != NO_KEY and frame.values[SOUNDING : SOUNDING + 12].any()
    is_news = decision.key != decision.told_key or (is_playing and moved >= _NEWS)
    if is_news:
        decision.told_key, decision.told[:] = decision.key, probabilities
    return bool(is_news)
