"""The time tracker: notes and pedals in, the beat and the bar out."""

import math
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.listening.time import places
from sideman.models.listening.time.count import Count
from sideman.models.listening.time.decoder import (
    STEADY,
    Decoder,
    new_readings,
)
from sideman.models.listening.time.narrowing import allow_bars, hold_to, retime
from sideman.models.listening.time.onsets import INPUTS, Onsets
from sideman.models.listening.time.phrase_signs import Phrase, signs_since
from sideman.models.listening.time.rereading import likeliest_barring
from sideman.models.listening.time.stream import BEAT_ROW, STATE, end_song, plan, track
from sideman.models.listening.time.stream import NEW_SONG_SILENCE_S as NEW_SONG_SILENCE_S
from sideman.models.music.performance import Messages
from sideman.models.music.timeline import Beat, Metre, Timeline
from sideman.models.rnn.kernels.lanes import LANES, aligned_zeros
from sideman.models.rnn.network import Network

RESTING_PERIOD_S = 0.5

# From `time_s`, beats are thought to fall on `beat_s` and every `period_s` from it.
PULSE = np.dtype([("time_s", "f8"), ("beat_s", "f8"), ("period_s", "f8")])
Pulses: TypeAlias = NDArray[np.void]  # of PULSE, in order of time
NO_PULSES = np.empty(0, PULSE)

_TRUSTED_BEATS = 32  # after the player gives a downbeat, no other beat is considered for so long
_ROWS_AT_ONCE = 512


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
        self._state = np.zeros(1, STATE)
        self._own = own = self._state[0]
        self._onsets: Onsets = own["onsets"]
        self._decoder: Decoder = own["decoder"]
        self._count: Count = own["count"]
        self._phrase: Phrase = own["phrase"]
        self._readings = new_readings()
        self._beats, self._pulses = (
            np.zeros(_ROWS_AT_ONCE, BEAT_ROW),
            np.zeros(_ROWS_AT_ONCE, PULSE),
        )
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
            heard, beat_count, pulse_count = track(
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
        plan(self._state)

    def set_downbeat(self, time_s: float) -> None:
        """Count bars from here, whatever is heard, for as long as this beat is followed."""
        timeline = self.timeline
        nearest_s = timeline.nearest_s(time_s)
        # A foot is less exact than the beat that the hands have set.
        is_on_beat = self._decoder["count"] and abs(nearest_s - time_s) < timeline.period_s / 4
        origin_s = nearest_s if is_on_beat or self._decoder["is_phase_fixed"] else time_s
        self._count_by(timeline._replace(origin_s=origin_s), origin_s, is_told=True)
        if is_on_beat:
            self._decoder["trusted_to_s"] = origin_s + _TRUSTED_BEATS * timeline.period_s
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
            plan(self._state)

    def new_song(self) -> None:
        self._onsets["notes"] = 0
        end_song(self._state)

    def reread(self, start_s: float) -> Timeline:
        """The phrase that began at `start_s` and has just ended, read again as a whole."""
        decoder, timeline = self._decoder, self.timeline
        if self._readings[0]["is_told"] or self._own["kept_to_s"] >= decoder["onset_s"]:
            return timeline
        signs = signs_since(
            self._phrase, decoder, self._readings, start_s, self._onsets["released_s"]
        )
        return (
            timeline
            if signs is None
            else likeliest_barring(signs, decoder, self._readings, self._count)
        )

    def _count_by(self, timeline: Timeline, at_s: float, is_told: bool) -> None:
        own, count = self._own, self._count
        hold_to(self._decoder, self._readings, timeline, at_s, 0.999, is_told)
        count["origin_s"], count["period_s"] = timeline.origin_s, timeline.period_s
        count["bar_beats"], count["is_compound"] = timeline.metre.beats, timeline.metre.is_compound
        count["manner"] = STEADY
        if own["now_s"] == -math.inf:
            own["now_s"] = min(at_s, timeline.origin_s)
        own["idle_s"] = max(at_s, own["now_s"]) + NEW_SONG_SILENCE_S
        plan(self._state)
