"""What each of the key network's twelve rotations scores, and the odds that follow from it.

No rotation hears another. So that a song can keep its home key through a digression, or be heard
to lift by a step, the odds so far are averaged, and each rotation says how far it trusts them.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.key.frames import SILENCE_BEFORE
from sideman.models.rnn.kernels.lanes import Floats

KEY_ROW = 0  # two rows: major and minor on this tonic
SCALE_ROW = 2  # six, in the order of SCALES: each scale against the other two of its key
TRUST_ROW = 8  # two: for the key's odds over the song, and for the recent odds a step below
CHORD_ROW = 10  # four: the kinds of chord on this root, which are only a help in training
OUTPUTS = 14

_RECENT_FRAMES = 32.0
_UNHEARD = 0.02  # the odds granted to a key that has had none, so that it can still arrive
_WAIT = math.log1p(3.0)  # after three silent seconds, the next phrase may be in any key
_FRAMES_KEPT_BY_A_WAIT = 6.0

HISTORY = np.dtype(
    [
        ("frames", "f8"),
        ("means", "f8", (2, 24)),  # of each key's odds: lately, and over the song
        ("evidence", "f8", (2, 24)),  # what the last frame's trust was multiplied by
    ]
)
History: TypeAlias = Any  # a HISTORY record; a song starts with no frames
Odds: TypeAlias = NDArray[np.float64]


@kernel
def key_odds(scores: Floats, first_lane: int, frame: Any, history: History, odds: Odds) -> None:
    """Fill the 24 `odds` from one frame's `scores[row, lane]`, and add them to the history."""
    means, evidence = history.means, history.evidence
    if history.frames == 0:
        means[:] = 1 / 24
    for key in range(24):
        mode, tonic = divmod(key, 12)
        below = means[0, 12 * mode + (tonic + 10) % 12] + means[0, 12 * mode + (tonic + 11) % 12]
        odds[key] = scores[KEY_ROW + mode, first_lane + tonic]
        for kind, mean in enumerate((means[1, key], below / 2)):
            evidence[kind, key] = math.log((mean + _UNHEARD) / (1 / 24 + _UNHEARD))
            # Beyond 0 and 1, feeding the odds back would make them swing or stick.
            trust = min(max(scores[TRUST_ROW + kind, first_lane + tonic], 0.0), 1.0)
            odds[key] += trust * evidence[kind, key]
    softmax(odds)
    if frame.values[SILENCE_BEFORE] >= _WAIT:
        history.frames = min(history.frames, _FRAMES_KEPT_BY_A_WAIT)
    history.frames += 1
    for key in range(24):
        means[0, key] += (odds[key] - means[0, key]) / min(history.frames, _RECENT_FRAMES)
        means[1, key] += (odds[key] - means[1, key]) / history.frames


@kernel
def scale_odds(scores: Floats, first_lane: int, key: int, odds: Odds) -> None:
    """Fill the three `odds` of that key's scales."""
    for kind in range(3):
        odds[kind] = scores[SCALE_ROW + 2 * kind + key // 12, first_lane + key % 12]
    softmax(odds)


@kernel
def softmax(odds: Odds) -> None:
    highest, total = -math.inf, 0.0
    for one in odds:
        highest = max(highest, one)
    for index in range(len(odds)):
        odds[index] = math.exp(odds[index] - highest)
        total += odds[index]
    for index in range(len(odds)):
        odds[index] /= total
