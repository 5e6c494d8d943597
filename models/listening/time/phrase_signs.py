"""The signs that a phrase gives for and against each way of barring it."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.listening.time.decoder import (
    Decoder,
    Odds,
    Readings,
    later_beat,
    period_index,
    slowness_cost,
)
from sideman.models.listening.time.onsets import CHORD_SPREAD_S
from sideman.models.listening.time.places import BEATS, PERIODS, TICKS, TICKS_PER_BEAT

REMEMBERED = 192  # onsets; a longer phrase is left as it was heard
PHRASE = np.dtype(
    [
        ("onsets", "i8"),
        ("time_s", "f8", REMEMBERED),
        ("tick_odds", "f4", (REMEMBERED, TICKS_PER_BEAT)),
        ("beat_scores", "f4", (REMEMBERED, TICKS_PER_BEAT, BEATS)),
        ("top", "i8", REMEMBERED),
        ("period_odds", "f4", PERIODS),  # for the last onset
    ],
    align=True,
)
Phrase: TypeAlias = Any  # a PHRASE record

# In nats, from a logistic regression on phrases of works held out of the network's training.
SIGNS = {
    "log odds of the reading": 0.18,
    "log odds of the beat, by the reading": -0.05,
    "log odds of the beat, by the network": 0.35,
    "log odds of the tempo": 0.47,
    "mean log odds of the ticks": 1.31,
    "begins on a bar line": 0.09,
    "begins with an upbeat": 0.84,
    "begins on a beat": 0.63,
    "lasts two bars": 0.42,
    "lasts four bars": 1.60,
    "lasts eight bars": 0.61,
    "lasts another even number": -0.13,
    "ends on the bar line after those": 1.02,
    "ends on a bar line": 0.34,
    "ends on a beat": 0.21,
    "is released where it began in the bar": 1.51,
    "is released at a bar line": 1.70,
    "is in two": 0.25,
    "is in three": 0.86,
    "is compound": -0.30,
    "mean log odds of the beats, in the second half": 1.04,
    "and in the first half": 0.68,
    "bar lines struck": 0.25,
    "bar lines tied over from a bar line": -0.22,
    "bar lines tied over from a weak place": -0.31,
    "length of the notes on bar lines": 0.33,
    "length of the notes on beats": -0.03,
    "length of the notes in mid-bar": 0.05,
    "long notes on weak beats": -0.38,
    "long notes off the beat": -0.24,
    "the longest note is on a bar line": 0.06,
    "rhythm repeats after a bar": -0.11,
    "rhythm repeats after two bars": 0.91,
    "shape repeats after a bar": 0.52,
    "shape repeats after two bars": 0.68,
}
WEIGHTS = np.array(list(SIGNS.values()))
# Where each run of signs starts.
_FORM, _METRE, _ALONG, _RHYTHM, _REPEATS = 5, 17, 20, 22, 31
_TRACED = 8  # readings
# Added to the network's, which may have been unsure or wrong at the time.
_USUAL_TICK_ODDS = np.array([60, 1, 2, 5, 5, 1, 25, 1, 8, 8, 2, 1]) / 1000


@kernel
def remember(phrase: Phrase, decoder: Decoder, time_s: float, top: int, odds: Odds) -> None:
    at = phrase.onsets % REMEMBERED
    phrase.time_s[at], phrase.top[at], phrase.onsets = time_s, top, phrase.onsets + 1
    for tick in range(TICKS_PER_BEAT):
        phrase.tick_odds[at, tick] = decoder.tick_odds[tick]
        for beat in range(BEATS):
            phrase.beat_scores[at, tick, beat] = decoder.beat_scores[tick, beat]
    for period in range(PERIODS):
        phrase.period_odds[period] = odds[TICKS + period]


def signs_since(
    phrase: Phrase, decoder: Decoder, readings: Readings, start_s: float, released_s: float
) -> NDArray[np.float64] | None:
    """signs[reading, beat, sign], unless the phrase is too short or too long to judge."""
    times_s = phrase["time_s"][: int(phrase["onsets"])]
    onsets = int(np.count_nonzero(times_s >= start_s - CHORD_SPREAD_S))
    if not 3 <= onsets < REMEMBERED:
        return None
    return _find_signs(phrase, decoder, readings, onsets, float(released_s))


@kernel
def _find_signs(
    phrase: Phrase, decoder: Decoder, readings: Readings, onsets: int, released_s: float
) -> NDArray[np.float64]:
    signs = np.zeros((min(decoder.count, _TRACED), BEATS, len(WEIGHTS)))
    ticks, lengths = np.zeros(onsets + 1, np.int64), np.zeros(onsets)
    for index in range(len(signs)):
        reading = readings[index]
        fit = _trace(phrase, reading, ticks)
        held = max(released_s - reading.time_s, 0.0) / reading.period_s * TICKS_PER_BEAT
        ticks[onsets] = reading.tick + round(held) + 1
        for onset in range(onsets):
            lengths[onset] = math.log(max(ticks[onset + 1] - ticks[onset], 2))
        period = period_index(reading.period_s)
        tempo_score = math.log(phrase.period_odds[round(period)] + 1e-4) - 2 * slowness_cost(period)
        for beat in range(BEATS):
            own, place, bar_beats = signs[index, beat], decoder.place[beat], decoder.bar_beats[beat]
            if bar_beats == 0:
                continue
            own[0], own[1] = reading.score, math.log(reading.odds[beat] + 1e-6)
            own[2], own[3] = decoder.beat_scores[reading.tick, beat], tempo_score
            own[4] = fit
            bar, moved = bar_beats * TICKS_PER_BEAT, place * TICKS_PER_BEAT
            _judge_form(ticks[0] + moved, reading.tick + moved, held, bar, own[_FORM:_METRE])
            own[_METRE], own[_METRE + 1] = bar_beats == 2, bar_beats == 3
            own[_METRE + 2] = decoder.is_compound[beat]
            for onset in range(onsets):
                beats, tick = divmod(ticks[onset], TICKS_PER_BEAT)
                at = (phrase.onsets - onsets + onset) % REMEMBERED
                score = max(phrase.beat_scores[at, tick, later_beat(decoder, beat, beats)], -8.0)
                own[_ALONG + (2 * onset < onsets)] += score / onsets
            _judge_rhythm(ticks, lengths, moved, bar, own[_RHYTHM:_REPEATS])
            for bars in range(2):
                rhythm, shape = _REPEATS + bars, _REPEATS + 2 + bars
                if place == 0:
                    own[rhythm], own[shape] = _repeats(phrase, ticks, (bars + 1) * bar)
                else:  # repeats tell a bar's length, but not where it starts
                    own[rhythm], own[shape] = (
                        signs[index, beat - 1, rhythm],
                        signs[index, beat - 1, shape],
                    )
    return signs


@inlined
def _judge_form(first: int, last: int, held: float, bar: int, signs: Any) -> None:
    """Given the ticks of the first and last onsets from a bar line, and the last one's length."""
    bars = (last + 1) // bar - (first + 1) // bar + 1
    first, last = (first + 1) % bar - 1, last % bar
    is_upbeat = first > bar // 2
    bars -= is_upbeat
    signs[0], signs[1] = first <= 1, is_upbeat and first >= bar - TICKS_PER_BEAT - 1
    signs[2] = (first + 1) % TICKS_PER_BEAT <= 2
    signs[3], signs[4], signs[5] = bars == 2, bars == 4, bars == 8
    signs[6] = bars % 2 == 0 and bars not in (2, 4, 8)
    signs[7], signs[8] = last == 0 and bars in (3, 5, 9), last == 0
    signs[9] = last % TICKS_PER_BEAT == 0
    signs[10], signs[11] = _nearness(last + held - first, bar), _nearness(last + held, bar)


@inlined
def _judge_rhythm(ticks: Any, lengths: Any, moved: int, bar: int, signs: Any) -> None:
    """Long notes like strong places. Sums grow slowly, as a tune's bars are much alike."""
    usual, longest = lengths.sum() / len(lengths), 0
    for onset in range(len(lengths)):
        at, length = (ticks[onset] + moved) % bar, ticks[onset + 1] - ticks[onset]
        is_first, is_beat = at == 0, at % TICKS_PER_BEAT == 0
        is_middle, is_tied = is_beat and 2 * at == bar, at + length > bar + 2
        signs[0] += is_first
        signs[1] += is_tied and (is_first or is_middle)
        signs[2] += is_tied and not (is_first or is_middle)
        signs[3] += is_first * (lengths[onset] - usual)
        signs[4] += is_beat * (lengths[onset] - usual)
        signs[5] += is_middle * (lengths[onset] - usual)
        signs[6] += length > 1.7 * TICKS_PER_BEAT and is_beat and not (is_first or is_middle)
        signs[7] += length > 0.9 * TICKS_PER_BEAT and not is_beat
        longest = onset if lengths[onset] > lengths[longest] else longest
    signs[0] -= (ticks[-2] + moved) // bar - (ticks[0] + moved - 1) // bar
    for sign in range(8):
        signs[sign] /= math.sqrt(len(lengths) / 12)
    signs[8] = (ticks[longest] + moved) % bar == 0


@inlined
def _repeats(phrase: Phrase, ticks: Any, lag: int) -> tuple[float, float]:
    """How far notes come again after `lag` ticks: with their lengths, and with their steps too."""
    onsets, later, rhythm, shape, tried = len(ticks) - 1, 0, 0.0, 0.0, 2
    for onset in range(onsets - 1):
        while later < onsets - 1 and ticks[later] < ticks[onset] + lag - 1:
            later += 1
        if later == onsets - 1:
            break
        apart = ticks[later] - ticks[onset], ticks[later + 1] - ticks[onset + 1]
        is_same = abs(apart[0] - lag) <= 1 and abs(apart[1] - lag) <= 1
        leap = abs(_step(phrase, onset - onsets) - _step(phrase, later - onsets))
        rhythm, shape = rhythm + is_same - 0.5, shape + (is_same and leap <= 1) - 0.25
        tried += 1
    return rhythm / tried, shape / tried


@kernel
def _step(phrase: Phrase, onset: int) -> int:
    """From the top note of an onset, counted back from the end, to the next."""
    at = phrase.onsets + onset
    return int(phrase.top[(at + 1) % REMEMBERED] - phrase.top[at % REMEMBERED])


@inlined
def _nearness(ticks: float, bar: int) -> float:
    """To a whole number of bars; a key comes up a little before its note is over."""
    return math.exp(-((((ticks + 1.5 + bar / 2) % bar - bar / 2) / 3) ** 2))


@inlined
def _trace(phrase: Phrase, reading: Any, ticks: Any) -> float:
    """Fill in each onset's tick, from the last one's beat. Returns how well they fit."""
    onsets, fit = len(ticks) - 1, 0.0
    time_s, tick_s = reading.time_s, reading.period_s / TICKS_PER_BEAT
    ticks[onsets - 1] = reading.tick
    for onset in range(onsets - 2, -1, -1):
        at = (phrase.onsets - onsets + onset) % REMEMBERED
        gap_s = time_s - phrase.time_s[at]
        variance, expected = 0.02**2 + (0.05 * gap_s) ** 2, round(gap_s / tick_s)
        best, highest = expected, -math.inf
        for step in range(max(expected - 3, 0), expected + 4):
            tick = (ticks[onset + 1] - step) % TICKS_PER_BEAT
            score = math.log(phrase.tick_odds[at, tick] + _USUAL_TICK_ODDS[tick]) / 2
            score -= (gap_s - step * tick_s) ** 2 / (2 * variance)
            if score > highest:
                best, highest = step, score
        early_s = gap_s - best * tick_s
        ticks[onset], fit = ticks[onset + 1] - best, fit + max(highest, -6.0)
        time_s -= best * tick_s + 0.6 * early_s
        tick_s *= 1 + 0.15 * early_s / max(gap_s, 0.5)
    return fit / onsets
