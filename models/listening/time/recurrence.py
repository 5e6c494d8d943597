"""What comes round again in the playing so far: resonances, and repeats of the top line."""

import math
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.rnn.kernels.lanes import Floats

# One bank of periods, from 0.11 to 4.2 s. Onsets drive its quick end, and accents its slow end.
_PERIODS_S = 0.11 * 2 ** (np.arange(64) / 12)
_DRIVES, _DRIVEN = 3, 48
_FIRST_DRIVEN = (0, 16, 16)
_RINGING_PERIODS = 5.0
RESONANCE_SIZE = (2 * _DRIVES + 1) * _DRIVEN

_REMEMBERED = 128  # onsets
_NEAR_LAGS = (1, 2, 3, 4, 6, 8, 12, 16)
_LAG_BINS, _LAG_BINS_PER_OCTAVE, _SHORTEST_LAG_S = 48, 10, 0.4
REPEAT_SIZE = _LAG_BINS + 2 * len(_NEAR_LAGS) + 8

RECURRENCE = np.dtype(
    [
        ("real", "f4", (_DRIVES, _DRIVEN)),
        ("imaginary", "f4", (_DRIVES, _DRIVEN)),
        ("driven", "f4", (_DRIVES, _DRIVEN)),  # what each would hold if all its drive were in phase
        ("time_s", "f8", _REMEMBERED),
        ("log_gap", "f4", _REMEMBERED),
        ("top", "i2", _REMEMBERED),
        ("step", "i2", _REMEMBERED),
        ("match", "f4", _REMEMBERED),  # for each lag in onsets, how well the last few repeat
        ("lags", "f4", _LAG_BINS),
    ],
    align=True,
)
Recurrence: TypeAlias = Any  # a RECURRENCE record


@kernel
def forget(memory: Recurrence) -> None:
    memory.real[:] = memory.imaginary[:] = memory.driven[:] = 0.0
    memory.match[:] = memory.lags[:] = 0.0


@kernel
def resonate(
    memory: Recurrence, gap_s: float, weight: float, change: float, length: float, values: Floats
) -> None:
    """Each resonator's phase now, and how well the playing keeps to its period.

    The drives are this onset's weight and its change of harmony, and the last one's length.
    """
    real, imaginary, driven = memory.real, memory.imaginary, memory.driven
    for period in range(len(_PERIODS_S)):
        turns = gap_s / _PERIODS_S[period]
        kept = math.exp(np.float32(-turns / _RINGING_PERIODS))
        angle = np.float32(2 * math.pi * (turns - math.floor(turns)))
        cosine, sine = kept * math.cos(angle), kept * math.sin(angle)
        for drive in range(_DRIVES):
            own = period - _FIRST_DRIVEN[drive]
            if not 0 <= own < _DRIVEN:
                continue
            before, now = (length, 0.0) if drive == 2 else (0.0, change if drive else weight)
            x, y = real[drive, own] + before, imaginary[drive, own]
            real[drive, own] = x * cosine - y * sine + now
            imaginary[drive, own] = x * sine + y * cosine
            driven[drive, own] = (driven[drive, own] + before) * kept + now
    for drive in range(_DRIVES):
        for own in range(_DRIVEN):
            scale = np.float32(1) / (driven[drive, own] + np.float32(1))
            x, y = real[drive, own] * scale, imaginary[drive, own] * scale
            size = math.sqrt(x * x + y * y)
            # Squared, so that the few periods that fit stand out from the many that do not.
            values[2 * drive * _DRIVEN + own] = 3 * size * x
            values[(2 * drive + 1) * _DRIVEN + own] = 3 * size * y
            if drive == 0:
                values[2 * _DRIVES * _DRIVEN + own] = 2 * size


@kernel
def find_repeats(
    memory: Recurrence, count: int, time_s: float, log_gap: float, top: int, values: Floats
) -> None:
    """The lags at which the line repeats, and what came next when it was last like this."""
    now, last = count % _REMEMBERED, (count - 1) % _REMEMBERED
    step = top - memory.top[last] if count else 0
    match, lags = memory.match, memory.lags
    memory.time_s[now], memory.log_gap[now] = time_s, log_gap
    memory.top[now], memory.step[now] = top, step
    for lag_bin in range(_LAG_BINS):
        lags[lag_bin] *= 0.975
    best = 0
    for lag in range(1, min(count + 1, _REMEMBERED)):
        then = (count - lag) % _REMEMBERED
        is_in_rhythm = abs(log_gap - memory.log_gap[then]) < 0.3
        is_in_shape = abs(step - memory.step[then]) <= 1 and step * memory.step[then] >= 0
        likeness = 0.1 * is_in_rhythm + 0.4 * is_in_shape + 0.5 * (top == memory.top[then])
        match[lag] += 0.25 * (likeness * (0.5 + 0.5 * is_in_rhythm) - match[lag])
        best = lag if match[lag] > match[best] else best
        if match[lag] > 0.35:
            at = _LAG_BINS_PER_OCTAVE * math.log2((time_s - memory.time_s[then]) / _SHORTEST_LAG_S)
            if 0 <= at < _LAG_BINS - 1:
                lags[int(at)] += (1 - at % 1) * (match[lag] - 0.35)
                lags[int(at) + 1] += at % 1 * (match[lag] - 0.35)
    for lag_bin in range(_LAG_BINS):
        values[lag_bin] = 0.4 * math.sqrt(lags[lag_bin])
    near, echo = values[_LAG_BINS:], values[REPEAT_SIZE - 8 :]
    for index, lag in enumerate(_NEAR_LAGS):
        near[2 * index] = lag <= count and top == memory.top[(count - lag) % _REMEMBERED]
        near[2 * index + 1] = 2 * match[lag]
    if best:
        then, strength = (count - best) % _REMEMBERED, match[best] ** 2
        following = (then + 1) % _REMEMBERED
        echo[0] = 2 * strength
        echo[1] = strength * (memory.log_gap[following] - log_gap)
        echo[2] = strength * memory.step[following] / 4
        echo[3] = strength * math.log(time_s - memory.time_s[then])
    for onset in range(4):  # is this the song's opening again?
        lag = count - 2 - onset
        echo[4 + onset] = 3 * match[lag] ** 2 if 0 < lag < _REMEMBERED else 0.0
