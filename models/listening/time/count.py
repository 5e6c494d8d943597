"""The one reading that is counted aloud: its timeline, how sure it is, and its next beat."""

import math
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import inlined, kernel
from sideman.models.listening.time.decoder import (
    Decoder,
    Odds,
    Readings,
    later_beat,
    period_index,
)
from sideman.models.listening.time.places import BEATS, PERIODS, TICKS, TICKS_PER_BEAT

_SAME_BEAT_S = 0.05
_LOYALTY = 1.5  # how much likelier another reading must be, to take over
_BAR_LOYALTY = 1.2
_LATEST_S = 0.082  # a beat found to have passed by more than this goes uncounted
_CLOSEST_BEATS = 0.46
# A player in rubato is waited for: the beat comes with their note, or this share of a beat late.
_PATIENCE = (0.0, 0.018, 0.052)
_EAGERNESS = (0.0, 0.015, 0.051)
# Logistic regressions: a constant, and weights for the network's support and for the beam's.
_BEAT_SURENESS = (-0.28, 0.95, 0.19)
_BAR_SURENESS = (0.59, 0.82, 0.32)
_SLOWEST_COMPOUND_S, _SLOWEST_PLAIN_S = 60 / 54, 60 / 79
_PLAIN_GAP_BEATS, _STILL_PLAIN_GAP_BEATS = 0.35, 0.32  # more quavers than semiquavers
_STRAIGHT = 0.54  # less swing than this is a hand's unevenness

COUNT = np.dtype(
    [
        ("origin_s", "f8"),
        ("period_s", "f8"),
        ("bar_beats", "i8"),
        ("is_compound", "?"),
        ("beat_confidence", "f8"),
        ("bar_confidence", "f8"),
        ("swing", "f8"),
        ("manner", "i8"),
        ("last_beat_s", "f8"),
        ("next_beat", "i8"),  # counted from the origin
        ("open_s", "f8"),  # from then a note brings the next beat with it
        ("due_s", "f8"),
        # Running means of what the network gives the beat and the bar line that are counted.
        ("beat_support", "f8"),
        ("bar_support", "f8"),
        ("is_bare", "?"),  # one note at a time
        ("usual_log_gap", "f8"),
        ("usual_swing", "f8"),
        ("onsets_s", "f8", 2),
    ],
    align=True,
)
Count: TypeAlias = Any  # a COUNT record


@kernel
def follow(count: Count, decoder: Decoder, readings: Readings, time_s: float, odds: Odds) -> None:
    """Count by the likeliest reading, given all those that agree with it."""
    best, most, is_begun = 0, 0.0, decoder.onsets > 1
    for index in range(min(decoder.count, 6)):
        beat_s, period_s = _beat_s(readings[index]), readings[index].period_s
        mass = _agreeing(decoder, readings, beat_s, period_s, None)
        if is_begun and _beats_apart(beat_s, period_s, count.origin_s, count.period_s)[1]:
            mass *= _LOYALTY
        if mass > most * 1.001:
            best, most = index, mass
    reading, beat_odds = readings[best], np.zeros(BEATS)
    beat_s, period_s = _beat_s(reading), reading.period_s
    mass = _agreeing(decoder, readings, beat_s, period_s, beat_odds)
    beats, is_same = _beats_apart(beat_s, period_s, count.origin_s, count.period_s)
    chosen, most = 0, -1.0
    for beat in range(BEATS):
        is_counted = is_begun and is_same and decoder.bar_beats[beat] == count.bar_beats
        is_counted = is_counted and decoder.place[beat] == beats % count.bar_beats
        if beat_odds[beat] * (_BAR_LOYALTY if is_counted else 1.0) > most:
            chosen, most = beat, beat_odds[beat] * (_BAR_LOYALTY if is_counted else 1.0)
    if is_begun and time_s > count.onsets_s[1] > -math.inf:
        unusual = math.log(min(time_s - count.onsets_s[1], 1.0)) - count.usual_log_gap
        count.usual_log_gap += unusual * max(0.03, 1 / (decoder.onsets - 1))
    parts = quicker_count(count, decoder, chosen, period_s)
    count.origin_s, count.period_s = beat_s - decoder.place[chosen] * period_s, period_s
    count.bar_beats, count.is_compound = decoder.bar_beats[chosen], decoder.is_compound[chosen]
    if parts > 1:
        count.period_s, count.bar_beats, count.is_compound = (
            period_s / parts,
            3 if parts == 3 else 4,
            False,
        )
    count.manner = reading.manner
    _judge(count, decoder, odds, reading, chosen, mass, beat_odds[chosen])
    _hear_swing(count, time_s, reading.tick == 0)


@kernel
def quicker_count(count: Count, decoder: Decoder, beat: int, period_s: float) -> int:
    """Into how many a player would divide a slow beat: 3, 2, or 1 to leave it as it is.

    A very slow compound beat is a bar of a waltz, and a plain tune in a slow two is in four.
    """
    if decoder.fixed_period_s:
        return 1
    if decoder.is_compound[beat]:
        return 3 if period_s > _SLOWEST_COMPOUND_S and (decoder.bar_beats == 3).any() else 1
    is_doubled = abs(2 * count.period_s / period_s - 1) < 0.1
    least_gap_s = period_s * (_STILL_PLAIN_GAP_BEATS if is_doubled else _PLAIN_GAP_BEATS)
    is_plain = count.is_bare and least_gap_s < math.exp(count.usual_log_gap) < 0.6 * period_s
    is_in_two = decoder.bar_beats[beat] == 2 and (decoder.bar_beats == 4).any()
    return 2 if is_plain and is_in_two and period_s > _SLOWEST_PLAIN_S else 1


@inlined
def _beat_s(reading: Any) -> float:
    return float(reading.time_s - reading.tick * reading.period_s / TICKS_PER_BEAT)


@kernel
def _beats_apart(beat_s: float, period_s: float, from_s: float, other_s: float) -> tuple[int, bool]:
    """Whole beats from a beat of another tempo, and whether the two are much the same."""
    beats = round((beat_s - from_s) / other_s)
    is_in_phase = abs(beat_s - from_s - beats * other_s) < _SAME_BEAT_S
    return beats, is_in_phase and abs(period_s / other_s - 1) < 0.1


@kernel
def _agreeing(
    decoder: Decoder, readings: Readings, beat_s: float, period_s: float, odds: Any
) -> float:
    """The probability of the readings with this beat. Their odds for it are added to `odds`."""
    mass = 0.0
    for reading in readings[: decoder.count]:
        beats, is_same = _beats_apart(beat_s, period_s, _beat_s(reading), reading.period_s)
        if is_same:
            weight = math.exp(reading.score)
            mass += weight
            if odds is not None:
                for beat in range(BEATS):
                    odds[later_beat(decoder, beat, beats)] += weight * reading.odds[beat]
    return mass


@inlined
def _judge(
    count: Count, decoder: Decoder, odds: Odds, reading: Any, beat: int, mass: float, bar: float
) -> None:
    """The beam is too sure of itself, and the network too changeable; together they are fair."""
    at, period_odds, tick_odds = round(period_index(reading.period_s)), 0.0, 0.0
    for period in range(max(at - 2, 0), min(at + 3, PERIODS)):
        period_odds += odds[TICKS + period]
    for tick in range(reading.tick - 1, reading.tick + 2):
        tick_odds += decoder.tick_odds[tick % TICKS_PER_BEAT]
    support = min(
        tick_odds / decoder.tick_odds.sum(), 1.0 if decoder.fixed_period_s else period_odds
    )
    rate = max(0.2, 1 / decoder.onsets)
    count.beat_support += rate * (support - count.beat_support)
    count.bar_support += rate * (decoder.beat_odds[reading.tick, beat] - count.bar_support)
    count.beat_confidence = count.bar_confidence = (
        1.0 if decoder.is_phase_fixed else _sureness(_BEAT_SURENESS, count.beat_support, mass)
    )
    if not reading.is_told:
        count.bar_confidence *= _sureness(_BAR_SURENESS, count.bar_support, min(bar / mass, 1.0))


@kernel
def _sureness(weights: tuple[float, float, float], support: float, mass: float) -> float:
    log_odds = weights[0] + weights[1] * math.log((support + 0.01) / (1.01 - support))
    log_odds += weights[2] * math.log((mass + 0.01) / (1.01 - mass))
    return 1 / (1 + math.exp(-log_odds))


@inlined
def _hear_swing(count: Count, time_s: float, is_on_beat: bool) -> None:
    """From each beat that was played as two quavers."""
    beat_s, between_s = count.onsets_s[0], count.onsets_s[1]
    count.onsets_s[0], count.onsets_s[1] = between_s, time_s
    if is_on_beat and abs((time_s - beat_s) / count.period_s - 1) < 0.15:
        swing = (between_s - beat_s) / (time_s - beat_s)
        if 0.4 < swing < 0.72:
            count.usual_swing += 0.2 * (swing - count.usual_swing)
    is_swung = count.usual_swing > _STRAIGHT and not count.is_compound
    count.swing = count.usual_swing if is_swung else 0.5


@kernel
def plan_beat(count: Count, now_s: float) -> None:
    """Find the next beat to publish, which is never before now."""
    from_s = max(count.last_beat_s + _CLOSEST_BEATS * count.period_s, now_s - _LATEST_S)
    count.next_beat = math.ceil((from_s - count.origin_s) / count.period_s)
    beat_s = count.origin_s + count.next_beat * count.period_s
    count.open_s = beat_s - _EAGERNESS[count.manner] * count.period_s
    is_played = count.onsets_s[1] > beat_s - _SAME_BEAT_S
    count.due_s = max(beat_s + (not is_played) * _PATIENCE[count.manner] * count.period_s, now_s)
