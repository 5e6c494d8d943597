"""Which key and scale to name, so that they move promptly but do not flicker, and what is news."""

from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.key.frames import SOUNDING, STRUCK
from sideman.models.listening.key.outputs import Odds, scale_odds
from sideman.models.listening.key.reading import NO_KEY
from sideman.models.rnn.kernels.lanes import Floats

# Chosen on validation pieces.
_FEWEST_TONES = 2
_FIRST_CONFIDENCE = 0.2
_LEAD_TO_UNSEAT = 0.3  # in probability; waiting for a lead to last only made modulations late

_NEWS = 0.04  # a smaller move in any key's probability is not worth telling
_CHOSEN_ODDS = 50.0  # in favour of what the player has set, until the music overturns it

DECISION = np.dtype(
    [
        ("scale", "i8"),  # an index into SCALES, which also gives the key; or NO_KEY
        ("chosen_key", "i8"),
        ("chosen_scale", "i8"),
        ("tones_heard", "u1", 12),
        ("scale_odds", "f8", 3),
        ("told_scale", "i8"),
        ("told", "f8", 24),
    ],
    align=True,
)
Decision: TypeAlias = Any  # a DECISION record


@kernel
def reopen(decision: Decision, chosen_scale: int) -> None:
    decision.scale = decision.chosen_scale = chosen_scale
    decision.chosen_key = _key_of(chosen_scale)
    decision.tones_heard[:] = 0
    decision.told[:] = 0.0


@kernel
def weigh(decision: Decision, frame: Any, scores: Floats, odds: Odds) -> bool:
    """Whether this frame brings news. The keys' `odds` are tilted towards a key that was set."""
    key = _choose_key(decision, frame, odds)
    if key != NO_KEY:
        _choose_scale(decision, scores, key)
    moved = 0.0
    for other in range(24):
        moved = max(moved, abs(odds[other] - decision.told[other]))
    is_playing = key != NO_KEY and frame.values[SOUNDING : SOUNDING + 12].any()
    is_news = decision.scale != decision.told_scale or (is_playing and moved >= _NEWS)
    if is_news:
        decision.told_scale = decision.scale
        for other in range(24):
            decision.told[other] = odds[other]
    return bool(is_news)


@kernel
def _choose_key(decision: Decision, frame: Any, odds: Odds) -> int:
    if decision.chosen_key != NO_KEY:
        _tilt(odds, decision.chosen_key)
    key, favourite = _key_of(decision.scale), int(odds.argmax())
    for tone in range(12):
        decision.tones_heard[tone] |= frame.values[STRUCK + tone] > 0
    if key == NO_KEY:
        has_heard_enough = decision.tones_heard.sum() >= _FEWEST_TONES
        return favourite if has_heard_enough and odds[favourite] >= _FIRST_CONFIDENCE else NO_KEY
    if odds[favourite] - odds[key] < _LEAD_TO_UNSEAT:
        return key
    decision.chosen_key = decision.chosen_scale = NO_KEY
    return favourite


@kernel
def _choose_scale(decision: Decision, scores: Floats, key: int) -> None:
    odds = decision.scale_odds
    scale_odds(scores, 0, key, odds)
    if decision.chosen_scale != NO_KEY:
        _tilt(odds, decision.chosen_scale // 24)
    # A new key starts from its own scale, so another needs the same lead there too.
    kind = decision.scale // 24 if _key_of(decision.scale) == key else 0
    if odds[odds.argmax()] - odds[kind] >= _LEAD_TO_UNSEAT:
        kind, decision.chosen_scale = odds.argmax(), NO_KEY
    decision.scale = key + 24 * kind


@kernel
def _tilt(odds: Odds, chosen: int) -> None:
    total = 1 + (_CHOSEN_ODDS - 1) * odds[chosen]
    odds[chosen] *= _CHOSEN_ODDS
    for index in range(len(odds)):
        odds[index] /= total


@kernel
def _key_of(scale: int) -> int:
    return NO_KEY if scale == NO_KEY else scale % 24
