"""The time tracker's loop: messages, complete onsets and beats, each in its turn."""

import math
from typing import Any

import numpy as np

from sideman.models.jit import inlined, kernel
from sideman.models.listening.time import places
from sideman.models.listening.time.count import COUNT, follow, plan_beat
from sideman.models.listening.time.decoder import DECODER, Readings, decode
from sideman.models.listening.time.onsets import INPUTS, ONSETS, describe, gather, is_onset
from sideman.models.listening.time.phrase_signs import PHRASE, remember
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import Floats

NEW_SONG_SILENCE_S = 8.0

_BARE_NOTES = 1.25  # an onset, on average
BEAT_ROW = np.dtype([("time_s", "f8"), ("place", "i8"), ("bar_beats", "i8"), ("is_compound", "?")])
STATE = np.dtype(
    [
        ("now_s", "f8"),
        ("wake_s", "f8"),
        ("idle_s", "f8"),  # when the song will be over, if nothing more is played
        ("kept_to_s", "f8"),  # until then, the count is Sideman's own
        ("onsets", ONSETS),
        ("decoder", DECODER),
        ("count", COUNT),
        ("phrase", PHRASE),
    ],
    align=True,
)


@kernel
def track(
    states: Any,
    readings: Readings,
    layers: Any,
    tiles: Any,
    taps: Any,
    weights: Floats,
    trace: Floats,
    memory: Floats,
    lanes: Floats,
    scores: Floats,
    messages: Any,
    until_s: float,
    beats: Any,
    pulses: Any,
) -> tuple[int, int, int]:
    """Return how many messages were heard, and beats and pulses written, until either is full."""
    state = states[0]
    onsets, count = state.onsets, state.count
    heard = beat_count = pulse_count = 0
    while beat_count < len(beats) and pulse_count < len(pulses):
        is_last = heard == len(messages)
        time_s = max(until_s if is_last else messages[heard].time_s, state.now_s)
        if state.wake_s <= time_s and state.wake_s < math.inf:
            state.now_s = state.wake_s
            if onsets.notes and onsets.closes_s <= state.now_s:
                if onsets.count == 0:
                    memory[:] = 0.0
                program = Program(layers, tiles, taps, weights, trace)
                _hear_onset(state, readings, _ask(state, program, memory, lanes, scores))
                pulse, pulse_count = pulses[pulse_count], pulse_count + 1
                pulse.time_s = state.now_s
                pulse.beat_s, pulse.period_s = count.origin_s, count.period_s
            elif state.idle_s <= state.now_s:
                end_song(states)
            else:
                beat, beat_count = beats[beat_count], beat_count + 1
                beat.time_s, beat.place = state.now_s, count.next_beat % count.bar_beats + 1
                beat.bar_beats, beat.is_compound = count.bar_beats, count.is_compound
                count.last_beat_s = state.now_s
            plan(states)
        elif is_last:
            state.now_s = time_s if time_s < math.inf else state.now_s
            break
        else:
            state.now_s = time_s
            gather(onsets, messages[heard], time_s)
            if is_onset(messages[heard]):
                state.idle_s = max(state.idle_s, time_s + NEW_SONG_SILENCE_S)
                if count.open_s <= time_s:
                    count.due_s = time_s
                state.wake_s = min(count.due_s, onsets.closes_s)
            heard += 1
    return heard, beat_count, pulse_count


@inlined
def _ask(state: Any, program: Program, memory: Floats, lanes: Floats, scores: Floats) -> Floats:
    """The network's two softmaxes for the onset that has just closed."""
    values, odds = np.empty(INPUTS, np.float32), np.empty(places.OUTPUTS, np.float32)
    describe(state.onsets, state.decoder.fixed_period_s, values)
    for node in range(INPUTS):
        lanes[0, node, 0] = values[node]
    forward(program, lanes, memory, scores)
    for start, stop in ((0, places.TICKS), (places.TICKS, places.OUTPUTS)):
        highest, total = -math.inf, 0.0
        for node in range(start, stop):
            highest = max(highest, scores[0, node, 0])
        for node in range(start, stop):
            odds[node] = math.exp(np.float32(max(scores[0, node, 0] - highest, -30.0)))
            total += odds[node]
        for node in range(start, stop):
            odds[node] /= total
    return odds


@inlined
def _hear_onset(state: Any, readings: Readings, odds: Floats) -> None:
    decoder, count, time_s = state.decoder, state.count, state.onsets.time_s
    if time_s < state.kept_to_s - count.period_s / 8:
        return
    decode(decoder, readings, time_s, odds, count.origin_s)
    count.is_bare = state.onsets.usual_notes < _BARE_NOTES
    follow(count, decoder, readings, time_s, odds)
    remember(state.phrase, decoder, time_s, state.onsets.highest, odds)


@kernel
def plan(states: Any) -> None:
    state = states[0]
    count, onsets = state.count, state.onsets
    state.wake_s = count.open_s = count.due_s = math.inf
    if state.decoder.count:
        plan_beat(count, state.now_s)
        state.wake_s = min(count.due_s, state.idle_s)
    if onsets.notes:
        state.wake_s = min(state.wake_s, onsets.closes_s)


@kernel
def end_song(states: Any) -> None:
    state = states[0]
    count, decoder = state.count, state.decoder
    state.onsets.count = decoder.count = decoder.onsets = state.phrase.onsets = 0
    state.idle_s = state.kept_to_s = decoder.onset_s = decoder.trusted_to_s = -math.inf
    count.last_beat_s = count.onsets_s[0] = count.onsets_s[1] = -math.inf
    count.beat_confidence = count.bar_confidence = 0.0
    count.beat_support = count.bar_support = count.usual_log_gap = 0.0
    count.swing = count.usual_swing = 0.5
    plan(states)
