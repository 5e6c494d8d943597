"""The time tracker: notes and pedals in, the beat and the bar out."""

import math
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.jit import inlined, kernel
from sideman.models.listening.time import places
from sideman.models.listening.time.count import COUNT, Count, follow, plan_beat
from sideman.models.listening.time.decoder import DECODER, Decoder, Readings, decode, new_readings
from sideman.models.listening.time.narrowing import allow_bars, hold_to, retime
from sideman.models.listening.time.onsets import INPUTS, ONSETS, Onsets, describe, gather, is_onset
from sideman.models.listening.time.rereading import (
    PHRASE,
    REMEMBERED,
    WEIGHTS,
    Phrase,
    find_signs,
    remember,
)
from sideman.models.music.performance import Messages
from sideman.models.music.timeline import Beat, Metre, Timeline
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.network import Network

NEW_SONG_SILENCE_S = 8.0
RESTING_PERIOD_S = 0.5

# From `time_s`, beats are thought to fall on `beat_s` and every `period_s` from it.
PULSE = np.dtype([("time_s", "f8"), ("beat_s", "f8"), ("period_s", "f8")])
Pulses: TypeAlias = NDArray[np.void]  # of PULSE, in order of time
NO_PULSES = np.empty(0, PULSE)

_TRUSTED_BEATS = 32  # after the player gives a downbeat, no other beat is considered for so long
_ROWS_AT_ONCE = 512
_BEAT = np.dtype([("time_s", "f8"), ("place", "i8"), ("bar_beats", "i8"), ("is_compound", "?")])
_STATE = np.dtype(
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


class HeardTime(NamedTuple):
    beats: list[Beat]
    pulses: Pulses


def load_time_network(path: Path) -> Network:
    network = Network.load(path, "time")
    if (network.topology.inputs, network.topology.outputs) != (INPUTS, places.OUTPUTS):
        raise SidemanError(f"{path} cannot keep time; make a network with `sideman train time`.")
    return network


class TimeTracker:
    """Publishes the same beats however its messages are split between calls.

    The calls that take no messages act at the time of the last `hear`.
    """

    def __init__(self, network: Network) -> None:
        self._state = np.zeros(1, _STATE)
        self._own = own = self._state[0]
        self._onsets: Onsets = own["onsets"]
        self._decoder: Decoder = own["decoder"]
        self._count: Count = own["count"]
        self._phrase: Phrase = own["phrase"]
        self._readings = new_readings()
        self._beats, self._pulses = np.zeros(_ROWS_AT_ONCE, _BEAT), np.zeros(_ROWS_AT_ONCE, PULSE)
        lanes, scores = aligned_zeros(1, INPUTS, LANES), aligned_zeros(1, places.OUTPUTS, LANES)
        self._network = *network.new_program(), network.new_state(), lanes, scores
        self._count["period_s"], self._count["bar_beats"] = RESTING_PERIOD_S, Metre().beats
        self._bar_beats = 0
        own["now_s"] = -math.inf
        allow_bars(self._decoder, 0)
        self.new_song()

    @property
    def timeline(self) -> Timeline:
        """With no confidence until something has been heard, and again once the song is over."""
        origin_s, period_s, beats, is_compound, *sureness_and_swing = self._count.item()[:7]
        return Timeline(origin_s, period_s, Metre(beats, is_compound), *sureness_and_swing)

    @property
    def wake_s(self) -> float:
        """When a beat is due or a chord is complete; infinite once the song is over."""
        return float(self._own["wake_s"])

    def hear(self, messages: Messages, until_s: float) -> HeardTime:
        """What is published by the last message or `until_s`."""
        beats: list[Beat] = []
        pulses = NO_PULSES
        while True:
            heard, beat_count, pulse_count = _track(
                self._state,
                self._readings,
                *self._network,
                messages,
                until_s,
                self._beats,
                self._pulses,
            )
            if beat_count:
                rows = self._beats[:beat_count].tolist()
                beats += [Beat(time_s, place, Metre(*metre)) for time_s, place, *metre in rows]
            if pulse_count:
                new = self._pulses[:pulse_count]
                pulses = np.concatenate([pulses, new], dtype=PULSE) if len(pulses) else new.copy()
            if max(beat_count, pulse_count) < _ROWS_AT_ONCE:
                return HeardTime(beats, pulses)
            messages = messages[heard:]

    def narrow(
        self, period_s: float | None = None, beat_s: float | None = None, bar_beats: int = 0
    ) -> None:
        """Fix the tempo, the tempo and a beat's time, or the beats in a bar, and hear the rest.

        Each call replaces the last, and a new song does not undo it.
        """
        decoder, count = self._decoder, self._count
        timeline = self.timeline
        decoder["fixed_period_s"] = period_s or 0.0
        decoder["is_phase_fixed"] = period_s is not None and beat_s is not None
        is_barred_anew = bar_beats != self._bar_beats
        if is_barred_anew:
            self._bar_beats = bar_beats
            allow_bars(decoder, bar_beats)
            metre = Metre(bar_beats, timeline.metre.is_compound) if bar_beats else timeline.metre
            if metre.beats not in decoder["bar_beats"]:
                metre = Metre()
            timeline = timeline._replace(metre=metre)
        if period_s is not None:
            # The latest beat keeps its number, so that a clock that wavers does not move the bar.
            near_s = self._own["now_s"] if decoder["count"] else beat_s or 0.0
            beats = round(timeline.beats(near_s))
            at_s = timeline.time_s(beats)
            if beat_s is not None:
                at_s = Timeline(beat_s, period_s).nearest_s(at_s)
            beats = beats % timeline.metre.beats if decoder["count"] else 0
            timeline = timeline._replace(origin_s=at_s - beats * period_s, period_s=period_s)
        count["origin_s"], count["period_s"] = timeline.origin_s, timeline.period_s
        count["bar_beats"] = timeline.metre.beats
        if decoder["count"] and is_barred_anew:
            hold_to(decoder, self._readings, timeline, self._own["now_s"], 0.5, is_told=False)
        elif decoder["count"] and period_s is not None:
            retime(decoder, self._readings, timeline)
        _plan(self._state)

    def set_downbeat(self, time_s: float) -> None:
        """Count bars from here, whatever is heard, for as long as this beat is followed."""
        timeline = self.timeline
        nearest_s = timeline.nearest_s(time_s)
        # A foot is less exact than the beat that the hands have set.
        is_on_beat = self._decoder["count"] and abs(nearest_s - time_s) < timeline.period_s / 4
        origin_s = nearest_s if is_on_beat or self._decoder["is_phase_fixed"] else time_s
        self._count_by(timeline._replace(origin_s=origin_s), origin_s, is_told=True)
        self._decoder["trusted_to_s"] = origin_s + _TRUSTED_BEATS * timeline.period_s * bool(
            is_on_beat
        )
        self._count["bar_confidence"] = self._count["beat_confidence"]

    def keep_count(self, timeline: Timeline, until_s: float) -> None:
        """Count by `timeline` until then, and expect the player back in time with it."""
        is_told = bool(self._decoder["count"] and self._readings[0]["is_told"])
        self._own["kept_to_s"] = until_s
        self._count_by(timeline, until_s, is_told)
        self._count["beat_confidence"] = timeline.beat_confidence
        self._count["bar_confidence"] = timeline.bar_confidence

    def keep_song(self, until_s: float) -> None:
        """Count silence only from `until_s`."""
        if self._decoder["count"]:
            last_s = max(until_s, self._decoder["onset_s"])
            self._own["idle_s"] = last_s + NEW_SONG_SILENCE_S
            _plan(self._state)

    def new_song(self) -> None:
        self._onsets["notes"] = 0
        _end_song(self._state)

    def reread(self, start_s: float) -> Timeline:
        """The phrase that began at `start_s` and has just ended, read again as a whole."""
        timeline, decoder, readings = self.timeline, self._decoder, self._readings
        signs = self.signs_of_phrase(start_s)
        if signs is None or readings[0]["is_told"] or self._own["kept_to_s"] >= decoder["onset_s"]:
            return timeline
        scores = signs @ WEIGHTS
        odds = np.exp(scores - scores.max()) * (decoder["bar_beats"] > 0)
        odds /= odds.sum()
        traced = readings[: len(odds)]
        periods_s = traced["period_s"][:, None]
        beats_s = (
            traced["time_s"][:, None] - traced["tick"][:, None] * periods_s / places.TICKS_PER_BEAT
        )
        origins_s = beats_s - decoder["place"] * periods_s
        reading, beat = np.unravel_index(odds.argmax(), odds.shape)
        metre = Metre(int(decoder["bar_beats"][beat]), bool(decoder["is_compound"][beat]))
        best = Timeline(origins_s.item(reading, beat), periods_s.item(reading), metre)
        # Any barring with a bar line where the best has its next would bring the answer in rightly.
        next_s = best.origin_s + best.bar_s
        agreements = []
        for every_s in (periods_s, np.maximum(decoder["bar_beats"], 1) * periods_s):
            apart_s = (next_s - origins_s + every_s / 2) % every_s - every_s / 2
            agreements.append(min(float(odds[np.abs(apart_s) < 0.07].sum()), 1.0))
        swing = 0.5 if metre.is_compound else timeline.swing
        return Timeline(*best[:3], agreements[0], agreements[1], swing)

    def signs_of_phrase(self, start_s: float) -> NDArray[np.float64] | None:
        """What `reread` weighs, unless the phrase is too short or too long to judge."""
        phrase = self._phrase
        times_s = phrase["time_s"][: min(int(phrase["onsets"]), REMEMBERED)]
        onsets = int(np.count_nonzero(times_s >= start_s - 0.05))
        if not 3 <= onsets < REMEMBERED:
            return None
        released_s = float(self._onsets["released_s"])
        return find_signs(phrase, self._decoder, self._readings, onsets, released_s)

    def _count_by(self, timeline: Timeline, at_s: float, is_told: bool) -> None:
        own, count = self._own, self._count
        hold_to(self._decoder, self._readings, timeline, at_s, 0.999, is_told)
        count["origin_s"], count["period_s"] = timeline.origin_s, timeline.period_s
        count["bar_beats"], count["is_compound"] = timeline.metre.beats, timeline.metre.is_compound
        count["manner"] = 0
        if own["now_s"] == -math.inf:
            own["now_s"] = min(at_s, timeline.origin_s)
        own["idle_s"] = max(at_s, own["now_s"]) + NEW_SONG_SILENCE_S
        _plan(self._state)


@kernel
def _track(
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
                pulse.time_s, pulse.beat_s, pulse.period_s = (
                    state.now_s,
                    count.origin_s,
                    count.period_s,
                )
            elif state.idle_s <= state.now_s:
                _end_song(states)
            else:
                beat, beat_count = beats[beat_count], beat_count + 1
                beat.time_s, beat.place = state.now_s, count.next_beat % count.bar_beats + 1
                beat.bar_beats, beat.is_compound = count.bar_beats, count.is_compound
                count.last_beat_s = state.now_s
            _plan(states)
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
    follow(count, decoder, readings, time_s, odds)
    remember(state.phrase, decoder, time_s, state.onsets.highest, odds)


@kernel
def _plan(states: Any) -> None:
    state = states[0]
    count, onsets = state.count, state.onsets
    state.wake_s = count.open_s = count.due_s = math.inf
    if state.decoder.count:
        plan_beat(count, state.now_s)
        state.wake_s = min(count.due_s, state.idle_s)
    if onsets.notes:
        state.wake_s = min(state.wake_s, onsets.closes_s)


@kernel
def _end_song(states: Any) -> None:
    state = states[0]
    count, decoder = state.count, state.decoder
    state.onsets.count = decoder.count = decoder.onsets = state.phrase.onsets = 0
    state.idle_s = state.kept_to_s = decoder.onset_s = decoder.trusted_to_s = -math.inf
    count.last_beat_s = count.onsets_s[0] = count.onsets_s[1] = -math.inf
    count.beat_confidence = count.bar_confidence = 0.0
    count.beat_support = count.bar_support = 0.0
    count.swing = count.usual_swing = 0.5
    _plan(states)
