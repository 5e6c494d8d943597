"""Keeping the time network's answers steady: a beam of readings of the playing so far.

A reading puts the last onset on a tick of the beat, and follows the tempo with a Kalman filter.
It also holds odds over the 18 beats of `places`, so one reading stands for every metre and bar
line. A new onset extends each reading to the ticks near it, weighed by how well the timing fits
and by what the network says. The network has heard the whole song, so its answers are far from
independent, and each counts for a fraction. It also starts fresh readings, at a cost.

Scores are in nats. The constants were fitted to works held out of the network's training.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.listening.time.places import (
    BEATS,
    LONGEST_PERIOD_S,
    PERIODS,
    PERIODS_PER_OCTAVE,
    SHORTEST_PERIOD_S,
    TICKS,
    TICKS_PER_BEAT,
)

STEADY, LOOSE, RUBATO = range(3)  # how a reading expects the player to keep time
# For each: the fingers' error, and how far the beat and the tempo wander in a beat, as shares.
_JITTER_S = (0.0094, 0.013, 0.028)
_BEAT_WANDER = (0.0031, 0.017, 0.15)
_TEMPO_WANDER = (0.0056, 0.015, 0.053)
_MANNER_COST = (-0.22, 0.24, 0.14)
_OFF_GRID = 0.16  # of a tick: the error of rounding a quick note to one

_TICK_WEIGHT = 1.3
_PERIOD_WEIGHT = 0.2
_LEAST_PERIOD_ODDS = 0.005
_BAR_WEIGHT = 0.18
_BAR_SCORE_WEIGHT = 2.0
_GAP_POWER = 0.14  # onsets close together say much the same
_SLOW_BONUS = 0.38  # offsets the closer ticks of a quick tempo
# A player counts near 100 if the music allows it, though scores are often marked far slower.
_SLOWEST_USUAL = PERIODS_PER_OCTAVE * math.log2(0.77 / SHORTEST_PERIOD_S)
_SLOW_COST = 0.5  # an octave
_ON_BEAT_BONUS = 0.15
_HALF_BEAT_BONUS = 0.039
_BAR_CHANGE = 0.0044
_FRESH_COST = 9.6
_FRESH_ONSETS = 14.0  # how soon in a song the cost is half paid
_FRESH_PAUSE_S = 8.4  # and how long a pause halves it
_FRESH_PERIOD_ERROR = 0.033
_MANNER_CHANGE_COST = 8.8
_SAME_PERIOD = 0.043
_BEAM = 12.0

_READINGS, _OFFERS = 24, 256
READING = np.dtype(
    [
        ("score", "f8"),
        ("time_s", "f8"),  # when its tick fell
        ("period_s", "f8"),
        ("time_variance", "f8"),
        ("covariance", "f8"),
        ("period_variance", "f8"),
        ("tick", "i8"),
        ("manner", "i8"),
        ("is_told", "?"),  # the player gave its bar line, so the network may not move it
        ("odds", "f8", BEATS),  # of the beat that holds its tick
    ],
    align=True,
)
DECODER = np.dtype(
    [
        ("count", "i8"),  # of readings, best first
        ("onsets", "i8"),
        ("onset_s", "f8"),
        ("fixed_period_s", "f8"),  # or 0
        ("is_phase_fixed", "?"),
        ("trusted_to_s", "f8"),  # until then no fresh reading starts
        # The beats that may be counted: each one's place from 0, its bar's length and kind, and
        # its share of each of the network's beats.
        ("place", "i8", BEATS),
        ("bar_beats", "i8", BEATS),
        ("is_compound", "u1", BEATS),
        ("shares", "f8", (BEATS, BEATS)),
        # What the network says of the latest onset.
        ("tick_odds", "f8", TICKS_PER_BEAT),
        ("tick_scores", "f8", TICKS_PER_BEAT),
        ("beat_odds", "f8", (TICKS_PER_BEAT, BEATS)),  # given the tick
        ("beat_scores", "f8", (TICKS_PER_BEAT, BEATS)),
        ("evidence", "f8", (2, TICKS_PER_BEAT, BEATS)),  # tempered; for heard and told bar lines
        ("period_scores", "f8", PERIODS),
        ("offered", "i8"),
    ],
    align=True,
)
Decoder: TypeAlias = Any  # a DECODER record
Reading: TypeAlias = Any  # a READING record
Readings: TypeAlias = Any  # an array of them: the beam, then room for its offers
Odds: TypeAlias = NDArray[np.float32]  # the network's two softmaxes


def new_readings() -> Readings:
    return np.zeros(_READINGS + _OFFERS, READING)


@kernel
def decode(decoder: Decoder, readings: Readings, time_s: float, odds: Odds, beat_s: float) -> None:
    """Move the beam on to a new onset. `beat_s` is the time of any beat, if that is fixed."""
    gap_s = time_s - decoder.onset_s if decoder.count else 0.25
    _weigh(decoder, odds, min(max(gap_s / 0.25, 0.2), 4.0) ** _GAP_POWER)
    offers, decoder.offered = readings[_READINGS:], 0
    if decoder.count == 0 and decoder.is_phase_fixed:
        begin(decoder, readings[0], beat_s, decoder.fixed_period_s, 0.0)
        decoder.count = 1
        for beat in range(BEATS):
            readings[0].odds[beat] = (decoder.bar_beats[beat] > 0) / BEATS
    for index in range(decoder.count):
        _extend(decoder, readings[index], offers, time_s)
    if decoder.offered == 0 or not (decoder.is_phase_fixed or time_s < decoder.trusted_to_s):
        _start_afresh(decoder, offers, time_s, gap_s, odds)
    _keep_best(decoder, readings, offers)
    decoder.onsets, decoder.onset_s = decoder.onsets + 1, max(time_s, decoder.onset_s)


@kernel
def odds_of_beats(decoder: Decoder, odds: Odds, tick: int, into: NDArray[np.float64]) -> float:
    """The odds of each beat that may be counted, given the tick. Returns the tick's own."""
    total = 0.0
    for beat in range(BEATS):
        into[beat] = 1e-7 * (decoder.bar_beats[beat] > 0)
        for heard in range(BEATS):
            into[beat] += decoder.shares[beat, heard] * odds[heard * TICKS_PER_BEAT + tick]
        total += into[beat]
    for beat in range(BEATS):
        into[beat] /= total
    return total


@inlined
def _weigh(decoder: Decoder, odds: Odds, weight: float) -> None:
    for tick in range(TICKS_PER_BEAT):
        beat_odds = decoder.beat_odds[tick]
        heard, told = decoder.evidence[0, tick], decoder.evidence[1, tick]
        decoder.tick_odds[tick] = odds_of_beats(decoder, odds, tick, beat_odds)
        bonus = _ON_BEAT_BONUS * (tick == 0) + _HALF_BEAT_BONUS * (tick == TICKS_PER_BEAT // 2)
        decoder.tick_scores[tick] = (
            weight * _TICK_WEIGHT * math.log(decoder.tick_odds[tick]) + bonus
        )
        for beat in range(BEATS):
            decoder.beat_scores[tick, beat] = score = math.log(np.float32(beat_odds[beat] + 1e-9))
            heard[beat] = math.exp(np.float32(weight * _BAR_WEIGHT * score))
        for beat in range(BEATS):
            first, told[beat] = beat - decoder.place[beat], 0.0
            for other in range(first, first + decoder.bar_beats[beat]):
                told[beat] = max(told[beat], heard[other])
    for period in range(PERIODS):
        decoder.period_scores[period] = (
            weight * _PERIOD_WEIGHT * math.log(odds[TICKS + period] + _LEAST_PERIOD_ODDS)
        )


@kernel
def later_beat(decoder: Decoder, beat: int, beats: int) -> int:
    place = decoder.place[beat]
    return int(beat - place + (place + beats) % max(decoder.bar_beats[beat], 1))


@inlined
def _extend(decoder: Decoder, reading: Reading, offers: Readings, time_s: float) -> None:
    """Offer the reading with the onset on each tick that it might have been meant for."""
    manner, period_s = reading.manner, reading.period_s
    beats, tick_s = (time_s - reading.time_s) / period_s, period_s / TICKS_PER_BEAT
    span = abs(beats) * period_s**2
    tempo_wander = 0.0 if decoder.fixed_period_s else _TEMPO_WANDER[manner] ** 2 * span
    beat_wander = 0.0 if decoder.is_phase_fixed else _BEAT_WANDER[manner] ** 2 * span
    period_variance = reading.period_variance + tempo_wander
    covariance = reading.covariance + beats * (reading.period_variance + tempo_wander / 2)
    time_variance = reading.time_variance + beat_wander + 2 * beats * reading.covariance
    time_variance += beats**2 * (reading.period_variance + tempo_wander / 3)
    jitter = _JITTER_S[manner] ** 2
    reach = min(3 * math.sqrt(time_variance + jitter) / tick_s + 0.51, 6.0)
    expected = beats * TICKS_PER_BEAT
    for ticks in range(math.ceil(expected - reach), math.floor(expected + reach) + 1):
        whole_beats, tick = divmod(reading.tick + ticks, TICKS_PER_BEAT)
        late_s = (expected - ticks) * tick_s
        variance = time_variance + jitter + (tick % 6 != 0) * (_OFF_GRID * tick_s) ** 2
        new_period_s = period_s + covariance / variance * late_s
        score = reading.score - late_s**2 / (2 * variance) - math.log(variance / 0.02**2) / 2
        score += _network_score(decoder, tick, new_period_s) - _MANNER_COST[manner]
        is_playable = SHORTEST_PERIOD_S < new_period_s < LONGEST_PERIOD_S or decoder.fixed_period_s
        if decoder.offered == len(offers) - 16 or not is_playable:
            continue
        offer, evidence = offers[decoder.offered], decoder.evidence[int(reading.is_told), tick]
        change = 0.0 if reading.is_told else _BAR_CHANGE
        total = 1e-300
        for beat in range(BEATS):
            later = later_beat(decoder, beat, whole_beats) if whole_beats else beat
            prior = reading.odds[beat] + change * decoder.beat_odds[tick, later]
            offer.odds[later] = prior * evidence[later]
            total += offer.odds[later]
        for beat in range(BEATS):
            offer.odds[beat] /= total
        offer.score = score + _BAR_SCORE_WEIGHT * math.log(total)
        offer.time_s = time_s - (1 - time_variance / variance) * late_s
        offer.period_s, offer.tick = new_period_s, tick
        offer.time_variance = time_variance * (1 - time_variance / variance)
        offer.covariance = covariance * (1 - time_variance / variance)
        offer.period_variance = period_variance - covariance**2 / variance
        offer.manner, offer.is_told = manner, reading.is_told
        decoder.offered += 1


@kernel
def period_index(period_s: float) -> float:
    at = PERIODS_PER_OCTAVE * math.log2(max(period_s / SHORTEST_PERIOD_S, 1.0))
    return min(at, PERIODS - 1.001)


@kernel
def slowness_cost(index: float) -> float:
    return _SLOW_COST * max(index - _SLOWEST_USUAL, 0.0) / PERIODS_PER_OCTAVE


@kernel
def _network_score(decoder: Decoder, tick: int, period_s: float) -> float:
    at, scores = period_index(period_s), decoder.period_scores
    period_score = scores[int(at)] + at % 1 * (scores[int(at) + 1] - scores[int(at)])
    period_score -= slowness_cost(at)
    return float(decoder.tick_scores[tick] + period_score + _SLOW_BONUS * at / PERIODS_PER_OCTAVE)


@inlined
def _start_afresh(
    decoder: Decoder, offers: Readings, time_s: float, gap_s: float, odds: Odds
) -> None:
    """From the network's two likeliest ticks and tempi, and from the best offer in each manner."""
    if decoder.offered:
        best = _best(offers, decoder.offered)
        for step in (1, 2):
            offers[decoder.offered] = offers[best]
            offers[decoder.offered].manner = (offers[best].manner + step) % 3
            offers[decoder.offered].score -= _MANNER_CHANGE_COST
            decoder.offered += 1
    cost = _FRESH_COST * decoder.onsets / (decoder.onsets + _FRESH_ONSETS)
    cost /= 1 + (gap_s / _FRESH_PAUSE_S) ** 2
    periods = odds[TICKS:]
    for peak in _two_peaks(periods):
        moment = total = 1e-20
        for index in range(max(peak - 1, 0), min(peak + 2, PERIODS)):
            moment, total = moment + index * periods[index], total + periods[index]
        at = moment / total
        period_s = decoder.fixed_period_s or SHORTEST_PERIOD_S * 2 ** (at / PERIODS_PER_OCTAVE)
        for tick in _two_peaks(decoder.tick_odds):
            for manner in range(3):
                offer = offers[decoder.offered]
                begin(decoder, offer, time_s, period_s, _FRESH_PERIOD_ERROR)
                offer.tick, offer.manner = tick, manner
                offer.score = _network_score(decoder, tick, period_s) - cost - 0.01 * manner
                for beat in range(BEATS):
                    offer.odds[beat] = decoder.beat_odds[tick, beat]
                decoder.offered += 1


@kernel
def begin(
    decoder: Decoder, reading: Reading, time_s: float, period_s: float, period_error: float
) -> None:
    """A steady reading with a beat at `time_s`. Its odds are left to the caller."""
    reading.score, reading.time_s, reading.period_s = 0.0, time_s, period_s
    reading.time_variance = 0.0 if decoder.is_phase_fixed else 0.02**2
    reading.period_variance = 0.0 if decoder.fixed_period_s else (period_error * period_s) ** 2
    reading.covariance, reading.tick, reading.manner, reading.is_told = 0.0, 0, STEADY, False


@inlined
def _two_peaks(odds: Any) -> tuple[int, int]:
    first, second = 0, -1
    for index in range(len(odds)):
        first = index if odds[index] > odds[first] else first
    for index in range(len(odds)):
        if abs(index - first) > len(odds) // 20 and (second < 0 or odds[index] > odds[second]):
            second = index
    return first, second


@kernel
def _best(readings: Readings, count: int) -> int:
    best = 0
    for index in range(count):
        best = index if readings[index].score > readings[best].score else best
    return best


@inlined
def _keep_best(decoder: Decoder, readings: Readings, offers: Readings) -> None:
    """The best offers become the beam. One that is much like a better one adds to it."""
    top, decoder.count = offers[_best(offers, decoder.offered)].score, 0
    while decoder.count < _READINGS:
        offer = offers[_best(offers, decoder.offered)]
        if offer.score < top - _BEAM:
            break
        weight = math.exp(offer.score - top)
        for index in range(decoder.count):
            kept = readings[index]
            is_alike = kept.tick == offer.tick and (
                kept.manner == offer.manner or kept.is_told > offer.is_told
            )
            if is_alike and abs(offer.period_s / kept.period_s - 1) < _SAME_PERIOD:
                if kept.is_told != offer.is_told:
                    break
                kept.score += weight
                share = weight / kept.score
                for beat in range(BEATS):
                    kept.odds[beat] += share * (offer.odds[beat] - kept.odds[beat])
                break
        else:
            readings[decoder.count] = offer
            readings[decoder.count].score = weight
            decoder.count += 1
        offer.score = -math.inf
    total = 0.0
    for index in range(decoder.count):
        total += readings[index].score
    for index in range(decoder.count):
        readings[index].score = math.log(readings[index].score / total)
