"""Finding the beat in free playing, from 40 to 220 beats a minute.

A beam search over readings of the rhythm. Each reading has a tempo, and puts the last onset on one
of six places in the beat. A new onset extends every reading to each place, at a cost that grows
with how badly it fits and how odd the rhythm would be to write down, and nudges that reading's
tempo, which is how rubato is followed. The cheapest reading for each tempo and place survives.

Costs are in nats. They were fitted to the beats of training pieces, played with added rubato.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sideman.models.jit import inlined, kernel


class Pulse(NamedTuple):
    beat_s: float  # when some recent beat fell
    period_s: float
    clarity: float  # from 0, a guess, to 1, a steady beat


RESTING_PERIOD_S = 0.5
SHORTEST_PERIOD_S, LONGEST_PERIOD_S = 60 / 240, 60 / 36  # a little past each end, for rubato

_CHORD_SPREAD_S = 0.05  # a hand's notes land within this of each other
_ORNAMENT_GAP_S = 0.12
_JITTER_S, _RUBATO = 0.016, 0.063  # timing error: a fixed part, and a share of the gap
_TEMPO_GAIN, _PHASE_GAIN = 0.38, 0.9  # how much of a timing error is believed

_PLACES = np.array([0, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4])
_PLACE_COST = np.array([0.0, 2.1, 1.25, 0.3, 0.8, 1.5])
_WEAKNESS = np.array([0.0, 1.0, 0.6, 0.7, 0.6, 1.0])  # how surprising an accent is there
_BEAT, _SECOND_SIXTEENTH, _SECOND_TRIPLET, _OFF_BEAT, _THIRD_TRIPLET = range(5)
_ORNAMENT_COST = 4.2
_FRESH_START_COST = 10.5
_BEAM = 11.0

# Slow, to offset the saving that a fast tempo makes by putting every note on a beat.
_PREFERRED_PERIOD_S, _TEMPO_COST = 0.85, 0.7
_TEMPI = 24
_TEMPI_PER_OCTAVE = _TEMPI / math.log2(LONGEST_PERIOD_S / SHORTEST_PERIOD_S)
_TEMPO_PERIODS_S = SHORTEST_PERIOD_S * 2 ** ((np.arange(_TEMPI) + 0.5) / _TEMPI_PER_OCTAVE)
_TEMPO_COSTS = _TEMPO_COST * np.log2(_TEMPO_PERIODS_S / _PREFERRED_PERIOD_S) ** 2
_TEMPO_EDGES_S = SHORTEST_PERIOD_S * 2 ** (np.arange(1, _TEMPI) / _TEMPI_PER_OCTAVE)
_RESTING_TEMPO = int(np.searchsorted(_TEMPO_EDGES_S, RESTING_PERIOD_S))

_COST, _BEAT_S, _PERIOD_S = range(3)
PULSE = np.dtype(
    [
        ("beat_s", "f8"),
        ("period_s", "f8"),
        ("clarity", "f8"),
        ("onset_s", "f8"),
        ("chord_energy", "f8"),
        ("usual_accent", "f8"),
        ("readings", "f8", (3, _TEMPI, len(_PLACES))),
        ("earlier_readings", "f8", (3, _TEMPI, len(_PLACES))),
    ],
    align=True,
)
PulseState: TypeAlias = Any  # a PULSE record


@kernel
def start_pulse(pulse: PulseState, time_s: float) -> None:
    """Forget the tempo, and take the onset about to be heard for a beat."""
    pulse.beat_s, pulse.period_s, pulse.clarity = time_s, RESTING_PERIOD_S, 0.0
    pulse.onset_s, pulse.chord_energy, pulse.usual_accent = time_s, 0.0, 0.0
    pulse.readings[_COST][:] = math.inf
    _offer_fresh_starts(pulse, 0.0, time_s)


@kernel
def hear_onset(pulse: PulseState, time_s: float, velocity: int, is_bass: bool) -> None:
    energy = velocity / 80 * (3.5 if is_bass else 1.0)
    gap_s = time_s - pulse.onset_s
    if gap_s < _CHORD_SPREAD_S:
        pulse.chord_energy += energy
        return
    accent = _last_accent(pulse, gap_s)
    pulse.onset_s, pulse.chord_energy = time_s, energy
    for tempo in range(_TEMPI):
        for place in range(len(_PLACES)):
            for part in range(3):
                pulse.earlier_readings[part, tempo, place] = pulse.readings[part, tempo, place]
            pulse.readings[_COST, tempo, place] = math.inf
    earlier = pulse.earlier_readings
    for tempo in range(_TEMPI):
        for place in range(len(_PLACES)):
            cost = earlier[_COST, tempo, place]
            if cost <= _BEAM:
                cost += _TEMPO_COSTS[tempo] + accent * _WEAKNESS[place]
                beat_s, period_s = earlier[_BEAT_S, tempo, place], earlier[_PERIOD_S, tempo, place]
                _extend(pulse, cost, beat_s, period_s, place, gap_s)
    _offer_fresh_starts(pulse, min(_cheapest(pulse)[0], _BEAM) + _FRESH_START_COST, time_s)
    _follow_cheapest(pulse)


@inlined
def _last_accent(pulse: PulseState, gap_s: float) -> float:
    """How much fuller, louder and longer than usual the last onset was; its length is known now."""
    accent = 1.8 * math.log(pulse.chord_energy) + 0.9 * math.log(min(gap_s, 1.0) / 0.25)
    accent -= pulse.usual_accent
    pulse.usual_accent += 0.15 * accent
    return float(accent)


@inlined
def _extend(
    pulse: PulseState, cost: float, beat_s: float, period_s: float, was: int, gap_s: float
) -> None:
    if gap_s < _ORNAMENT_GAP_S:
        _offer(pulse, cost + _ORNAMENT_COST, beat_s, period_s, was)
    variance = _JITTER_S**2 + (_RUBATO * gap_s) ** 2
    beats = (pulse.onset_s - beat_s) / period_s
    for place in range(len(_PLACES)):
        whole_beats = round(beats - _PLACES[place])
        late_s = (beats - whole_beats - _PLACES[place]) * period_s
        new_cost = cost + late_s**2 / (2 * variance) + _rhythm_cost(was, whole_beats, place)
        if new_cost < _BEAM + 4:
            new_period_s = period_s * (1 + _TEMPO_GAIN * late_s / max(gap_s, 0.35))
            new_period_s = min(max(new_period_s, SHORTEST_PERIOD_S), LONGEST_PERIOD_S)
            meant_s = pulse.onset_s - (1 - _PHASE_GAIN) * late_s
            _offer(pulse, new_cost, meant_s - _PLACES[place] * new_period_s, new_period_s, place)


@inlined
def _rhythm_cost(was: int, whole_beats: int, place: int) -> float:
    """How unusual it is to go from one place to another, `whole_beats` later."""
    if whole_beats + _PLACES[place] <= _PLACES[was]:
        return math.inf
    cost = float(_PLACE_COST[place])
    if whole_beats > (place == _BEAT):
        # A beat went unplayed: a long note if it began on a beat, a syncopation if not.
        cost += (0.5 if was == _BEAT else 2.7) + (0.0 if place == _BEAT else 0.9)
    elif _BEAT not in (was, place) and _is_triplet(was) != _is_triplet(place):
        cost += 3.0
    if was in (_SECOND_SIXTEENTH, _SECOND_TRIPLET) and (whole_beats or place != was + 2):
        cost += 1.2  # a Scotch snap
    return cost


@inlined
def _is_triplet(place: int) -> bool:
    return place in (_SECOND_TRIPLET, _THIRD_TRIPLET)


@kernel
def _offer(pulse: PulseState, cost: float, beat_s: float, period_s: float, place: int) -> None:
    tempo = 0
    for edge_s in _TEMPO_EDGES_S:
        tempo += period_s > edge_s
    readings = pulse.readings
    if cost < readings[_COST, tempo, place]:
        readings[_COST, tempo, place] = cost
        readings[_BEAT_S, tempo, place], readings[_PERIOD_S, tempo, place] = beat_s, period_s


@kernel
def _offer_fresh_starts(pulse: PulseState, cost: float, time_s: float) -> None:
    for tempo in range(_TEMPI):
        # Among readings that nothing else tells apart, the most ordinary tempo wins.
        oddness = 0.01 * abs(tempo - _RESTING_TEMPO)
        _offer(pulse, cost + oddness, time_s, _TEMPO_PERIODS_S[tempo], _BEAT)


@kernel
def _cheapest(pulse: PulseState) -> tuple[float, int, int]:
    best = (math.inf, 0, 0)
    for tempo in range(_TEMPI):
        for place in range(len(_PLACES)):
            if pulse.readings[_COST, tempo, place] < best[0]:
                best = (pulse.readings[_COST, tempo, place], tempo, place)
    return best


@inlined
def _follow_cheapest(pulse: PulseState) -> None:
    cost, tempo, place = _cheapest(pulse)
    readings = pulse.readings
    beat_s, period_s = readings[_BEAT_S, tempo, place], readings[_PERIOD_S, tempo, place]
    beats = (beat_s - pulse.beat_s) / pulse.period_s
    as_expected = abs(beats - round(beats)) < 0.15 and abs(period_s / pulse.period_s - 1) < 0.1
    pulse.beat_s, pulse.period_s = beat_s, period_s
    pulse.clarity += 0.25 * (as_expected - pulse.clarity)
    for tempo in range(_TEMPI):
        for place in range(len(_PLACES)):
            readings[_COST, tempo, place] -= cost
