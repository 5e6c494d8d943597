"""Writing played notes onto a staff: their places in the beat, note values, swing and touch."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff
from sideman.models.music.performance import Notes

Beats: TypeAlias = NDArray[np.float64]

STRAIGHT = 0.5  # where in the beat the second of two eighths falls

_DUPLE_TICKS, _TRIPLE_TICKS, _SEXTUPLE_TICKS = 3, 4, 2
# The squared error, in ticks, that a rarer division must save on each note to be believed.
_SIMPLE_DIVISIONS = ((_DUPLE_TICKS, 0.0), (_TRIPLE_TICKS, 0.3), (_SEXTUPLE_TICKS, 0.8))
_COMPOUND_DIVISIONS = ((_TRIPLE_TICKS, 0.0), (_SEXTUPLE_TICKS, 0.3), (_DUPLE_TICKS, 0.8))
_EARLY_BEATS = 0.08  # a note this far ahead of a beat belongs to it
NEAREST_SPAN = np.abs(np.arange(SPAN_TICKS[-1] + 1)[:, None] - SPAN_TICKS).argmin(axis=1)


@inlined
def nearest_span(ticks: int) -> int:
    return int(NEAREST_SPAN[row.clamp(ticks, 0, len(NEAREST_SPAN) - 1)])


@inlined
def move_offbeat(beats: float, source: float, target: float) -> float:
    """Bend time within each beat, to put swing in or take it out."""
    whole = math.floor(beats)
    part = beats - whole
    if part < source:
        return whole + part * target / source
    return whole + target + (part - source) * (1 - target) / (1 - source)


@kernel
def find_swing(beats: Beats) -> float:
    """Where the player puts their off-beat eighths. A jig's beats of three are not swing."""
    pairs, triples, total = 0, 0, 0.0
    for note in range(1, len(beats) - 1):
        apart = beats[note + 1] - beats[note - 1]
        on_beat = abs(beats[note - 1] - round(beats[note - 1])) < 0.17
        offbeat = (beats[note] - beats[note - 1]) / max(apart, 1e-6)
        if on_beat and abs(apart - 1) < 0.15 and 0.42 < offbeat < 0.72:
            pairs += 1
            total += offbeat
        elif on_beat and abs(apart - 2 / 3) < 0.05 and abs(offbeat - 0.5) < 0.08:
            triples += 1
    if pairs < 2 or 2 * triples >= pairs or total / pairs < 0.545:
        return STRAIGHT
    return total / pairs


@kernel
def quantise(beats: Beats, swing: float, is_compound: bool) -> NDArray[np.int64]:
    """Each onset in ticks. Every beat is divided in four, three or six, whichever fits it best."""
    exact = np.empty(len(beats))
    for note in range(len(beats)):
        exact[note] = TICKS_PER_BEAT * move_offbeat(beats[note], swing, STRAIGHT)
    ticks = np.empty(len(beats), np.int64)
    first = 0
    while first < len(beats):
        beat_end = math.floor(beats[first] + _EARLY_BEATS) + 1 - _EARLY_BEATS
        after = first + 1
        while after < len(beats) and beats[after] < beat_end:
            after += 1
        best, least = _DUPLE_TICKS, np.inf
        for unit, doubt in _COMPOUND_DIVISIONS if is_compound else _SIMPLE_DIVISIONS:
            error = 0.0
            for note in range(first, after):
                error += doubt + (exact[note] - unit * round(exact[note] / unit)) ** 2
            if error < least:
                best, least = unit, error
        for note in range(first, after):
            ticks[note] = best * round(exact[note] / best)
        first = after
    return ticks


@kernel
def steady_beats(line: Notes, beat_s: float, period_s: float) -> Beats:
    """A phrase's onsets in beats, given the pulse at its end.

    It works backwards, and each note near a beat pulls the earlier ones along, so that a player who
    has sped up or slowed down is not taken to have been syncopating.
    """
    beats, drift = np.empty(len(line)), 0.0
    for note in range(len(beats) - 1, -1, -1):
        beat = (line[note]["onset_s"] - beat_s) / period_s + drift
        error = round(beat) - beat
        pull = 0.7 * error if abs(error) < 0.15 else 0.0
        beats[note], drift = beat + pull, drift + pull
    return beats


@kernel
def notate(
    line: Notes, beats: Beats, is_compound: bool, staff: Staff, first: int
) -> tuple[float, float]:
    """Write a melody from column `first` on. Return its swing, and how much of a span is held.

    A note's held time is corrected by the touch of the notes before it, never by the next onset,
    so a pitch is predicted without knowing when it will come.
    """
    swing, touch = STRAIGHT if is_compound else find_swing(beats), 1.0
    ticks = quantise(beats, swing, is_compound)
    start_s = -line[0]["onset_s"]
    if first:
        start_s += staff[row.ONSET_S, first - 1] + 2 ** staff[row.LOG_SPAN, first - 1]
    last = len(line) - 1
    played_s = line[last]["onset_s"] - line[0]["onset_s"]
    tick_s = played_s / (ticks[last] - ticks[0]) if ticks[last] > ticks[0] else 0.04
    for index in range(len(line)):
        note, played = first + index, line[index]
        held_s = max(played["release_s"] - played["onset_s"], 0.0)
        legato_s = held_s / touch
        if index < last:
            span_s = line[index + 1]["onset_s"] - played["onset_s"]
            span_ticks = ticks[index + 1] - ticks[index]
            # Rests and long notes say nothing of touch, unless the playing is detached anyway.
            if 0 < span_s < 1.3 and (held_s > 0.55 * touch * span_s or index < 2 or touch < 0.9):
                touch += (min(max(held_s / span_s, 0.1), 1.2) - touch) / min(index + 1, 8)
        else:
            span_ticks = round(min(legato_s / tick_s, SPAN_TICKS[-1]))
            span_s = (_next_beat(ticks[index], nearest_span(span_ticks)) - ticks[index]) * tick_s
        staff[row.HEARD, note] = note
        staff[row.ONSET_S, note] = start_s + played["onset_s"]
        staff[row.TICK, note] = staff[row.DUE, note] = ticks[index]
        row.write_pitch(staff, note, int(played["pitch"]))
        row.write_lengths(staff, note, legato_s, span_s, nearest_span(span_ticks))
    return swing, touch


@inlined
def _next_beat(tick: int, span: int) -> int:
    """The tick of the beat on which what follows a phrase's last note begins."""
    return int(
        max(round((tick + SPAN_TICKS[span]) / TICKS_PER_BEAT), tick // TICKS_PER_BEAT + 1)
        * TICKS_PER_BEAT
    )


@kernel
def swung_beats(tick: int, swing: float) -> float:
    """When a tick falls. Swing moves the off-beat and its sixteenths, and leaves triplets alone."""
    beats = tick / TICKS_PER_BEAT
    return beats if tick % 3 else move_offbeat(beats, STRAIGHT, swing)
