"""Remembering what followed the last time that a passage was played.

One low note does not tell a chord, but the arpeggio that came after it a verse ago does.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.chords import frames as inputs
from sideman.models.rnn.kernels.lanes import Floats

_STRIKES = 768  # two or three minutes
_TRACE_FADES_S = (0.5, 2.0)  # a passage is its strike, and the tones before it at two depths
_PASSAGE_SIZE = 12 * (1 + len(_TRACE_FADES_S))
_FOLLOWING_S = 1.2
_SOON_S = 0.3

REPEATS = np.dtype(
    [
        ("strikes", "i8"),  # so far; the arrays are rings
        ("times_s", "f8", _STRIKES),
        ("tones", "f4", (_STRIKES, 12)),
        ("passages", "f4", (_PASSAGE_SIZE, _STRIKES)),
        ("distances", "f4", _STRIKES),
    ],
    align=True,
)
Repeats: TypeAlias = Any  # a REPEATS record


@kernel
def remember(repeats: Repeats, time_s: float, values: Floats) -> None:
    """Keep a frame's strike, in place of the part of it that an earlier frame held."""
    repeats.strikes += values[inputs.IS_SAME_STRIKE] == 0
    now, before = (repeats.strikes - 1) % _STRIKES, (repeats.strikes - 2) % _STRIKES
    repeats.times_s[now] = time_s
    for tone in range(12):
        struck = 0.5 * values[inputs.STRUCK + tone] + 0.7 * values[inputs.STRUCK_LOW + tone]
        repeats.tones[now, tone] = repeats.passages[tone, now] = struck
    for depth in range(len(_TRACE_FADES_S)):
        gap_s = time_s - repeats.times_s[before] if repeats.strikes > 1 else math.inf
        kept = math.exp(-gap_s / _TRACE_FADES_S[depth])
        for tone in range(12):
            row = 12 * (1 + depth) + tone
            earlier = repeats.passages[row, before] + repeats.tones[before, tone] / (1 + depth)
            repeats.passages[row, now] = kept * earlier


@kernel
def recall(repeats: Repeats, values: Floats) -> None:
    """Add to a frame what followed the passage most like the one just remembered."""
    now, count = (repeats.strikes - 1) % _STRIKES, min(repeats.strikes, _STRIKES)
    distances = repeats.distances
    for strike in range(count):
        is_complete = repeats.times_s[strike] < repeats.times_s[now] - _FOLLOWING_S
        distances[strike] = 0.0 if is_complete else 1e9
    for row in range(_PASSAGE_SIZE):
        earlier, present = repeats.passages[row], repeats.passages[row, now]
        for strike in range(count):
            distances[strike] += (earlier[strike] - present) * (earlier[strike] - present)
    best = now
    for strike in range(count):
        if distances[strike] < distances[best] - 1e-3:  # so that rounding breaks no tie
            best = strike
    if distances[best] >= 1e9:
        return
    likeness = values[inputs.LIKENESS] = 1 / (1 + distances[best])
    for ahead in range(1, _STRIKES):
        strike = (best + ahead) % _STRIKES
        gap_s = repeats.times_s[strike] - repeats.times_s[best]
        if ahead == 1:
            values[inputs.LOG_NEXT_GAP] = likeness * math.log(min(gap_s, 3.0) / 0.25)
        if gap_s >= _FOLLOWING_S:
            break
        soon = math.exp(-gap_s / _SOON_S)
        later = 2 * (1 - soon) * (1 - gap_s / _FOLLOWING_S)
        for tone in range(12):
            values[inputs.SOON + tone] += 2 * likeness * soon * repeats.tones[strike, tone]
            values[inputs.LATER + tone] += likeness * later * repeats.tones[strike, tone]
