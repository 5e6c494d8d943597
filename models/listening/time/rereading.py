"""Reading a phrase again as a whole, once it has ended.

A phrase most likely began on a bar line or an upbeat, filled two, four or eight bars, and ended
on a strong beat. Each of the beam's readings is traced back to the phrase's first note, and every
way of barring it is scored by those signs and by what was heard live.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.listening.time.decoder import Decoder, Odds, Readings, period_index
from sideman.models.listening.time.places import BEATS, OUTPUTS, TICKS, TICKS_PER_BEAT

REMEMBERED = 256  # onsets; a longer phrase is left as it was heard
PHRASE = np.dtype(
    [
        ("onsets", "i8"),
        ("time_s", "f8", REMEMBERED),
        ("tick_odds", "f4", (REMEMBERED, TICKS_PER_BEAT)),
        ("odds", "f4", OUTPUTS),  # the network's, for the last onset
    ],
    align=True,
)
Phrase: TypeAlias = Any  # a PHRASE record

# In nats, from a logistic regression on phrases of works held out of the network's training.
SIGNS = {
    "log odds of the reading": 0.32,
    "log odds of the beat, by the reading": 0.48,
    "log odds of the beat, by the network": 0.16,
    "log odds of the tempo, by the network": 0.47,
    "mean log odds of the ticks": 2.36,
    "begins on a bar line": 1.23,
    "begins with an upbeat": 1.82,
    "begins on a beat": 0.45,
    "lasts two bars": 0.69,
    "lasts four bars": 1.99,
    "lasts eight bars": 0.92,
    "lasts another even number": -0.25,
    "ends on the bar line after those": 1.33,
    "ends on a bar line": 0.62,
    "ends on a beat": 0.21,
    "is released where it began in the bar": 1.65,
    "is released at a bar line": 1.72,
    "is in two": 0.16,
    "is in three": 0.40,
    "is compound": -0.31,
}
WEIGHTS = np.array(list(SIGNS.values()))
_TRACED = 8  # readings


@kernel
def remember(phrase: Phrase, decoder: Decoder, time_s: float, odds: Odds) -> None:
    at = phrase.onsets % REMEMBERED
    phrase.time_s[at], phrase.onsets = time_s, phrase.onsets + 1
    for tick in range(TICKS_PER_BEAT):
        phrase.tick_odds[at, tick] = decoder.tick_odds[tick]
    for output in range(OUTPUTS):
        phrase.odds[output] = odds[output]


@kernel
def find_signs(
    phrase: Phrase, decoder: Decoder, readings: Readings, onsets: int, released_s: float
) -> NDArray[np.float64]:
    """signs[reading, beat, sign] for a phrase of the last so many onsets."""
    signs = np.zeros((min(decoder.count, _TRACED), BEATS, len(WEIGHTS)))
    for index in range(len(signs)):
        reading = readings[index]
        ticks, fit = _trace(phrase, reading, onsets)
        tempo_odds = phrase.odds[TICKS + round(period_index(reading.period_s))]
        held_beats = max(released_s - reading.time_s, 0.0) / reading.period_s
        for beat in range(BEATS):
            own, bar = signs[index, beat], max(decoder.bar_beats[beat], 1) * TICKS_PER_BEAT
            last = decoder.place[beat] * TICKS_PER_BEAT + reading.tick
            first = (last - ticks + 1) % bar - 1
            is_upbeat = first > bar // 2
            bars = (first + ticks + 1) // bar + 1 - is_upbeat
            own[0], own[1] = reading.score, math.log(reading.odds[beat] + 1e-6)
            own[2] = math.log(decoder.beat_odds[reading.tick, beat] + 1e-6)
            own[3], own[4] = math.log(tempo_odds + 1e-4), fit
            own[5], own[6] = first <= 1, is_upbeat and first >= bar - TICKS_PER_BEAT - 1
            own[7] = (first + 1) % TICKS_PER_BEAT <= 2
            own[8], own[9], own[10] = bars == 2, bars == 4, bars == 8
            own[11] = bars % 2 == 0 and bars not in (2, 4, 8)
            own[12], own[13], own[14] = (
                last == 0 and bars in (3, 5, 9),
                last == 0,
                reading.tick == 0,
            )
            released = last + held_beats * TICKS_PER_BEAT
            own[15], own[16] = _nearness(released - first, bar), _nearness(released, bar)
            own[17], own[18] = decoder.bar_beats[beat] == 2, decoder.bar_beats[beat] == 3
            own[19] = decoder.is_compound[beat]
    return signs


@inlined
def _nearness(ticks: float, bar: int) -> float:
    """To a whole number of bars; a key comes up a little before its note is over."""
    return math.exp(-((((ticks + 1.5 + bar / 2) % bar - bar / 2) / 3) ** 2))


@inlined
def _trace(phrase: Phrase, reading: Any, onsets: int) -> tuple[int, float]:
    """The ticks from the phrase's first onset to its last, and how well they suit the network."""
    ticks, fit = 0, 0.0
    time_s, tick_s = reading.time_s, reading.period_s / TICKS_PER_BEAT
    for back in range(2, onsets + 1):
        at = (phrase.onsets - back) % REMEMBERED
        gap_s = time_s - phrase.time_s[at]
        variance, expected = 0.02**2 + (0.05 * gap_s) ** 2, round(gap_s / tick_s)
        best, highest = expected, -math.inf
        for step in range(max(expected - 3, 0), expected + 4):
            odds = phrase.tick_odds[at, (reading.tick - ticks - step) % TICKS_PER_BEAT]
            score = math.log(odds + 1e-3) / 2 - (gap_s - step * tick_s) ** 2 / (2 * variance)
            if score > highest:
                best, highest = step, score
        early_s = gap_s - best * tick_s
        ticks, fit = ticks + best, fit + max(highest, -6.0)
        time_s -= best * tick_s + 0.6 * early_s
        tick_s *= 1 + 0.15 * early_s / max(gap_s, 0.5)
    return ticks, fit / onsets
