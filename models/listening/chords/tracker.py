"""Naming the chord as it is played: the network's odds, and when to change the name."""

import math
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.jit import inlined, kernel
from sideman.models.listening.chords.frames import (
    BASS_OUTPUT,
    CHORD_COUNT,
    FRAME,
    FRAME_SIZE,
    IS_SAME_STRIKE,
    OUTPUTS,
    QUALITIES,
    rotate,
    softmax_over_roots,
)
from sideman.models.listening.chords.framing import ChordFramer
from sideman.models.music.chords import QUALITY_STEPS, Chord
from sideman.models.music.performance import Messages, Performance
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.network import Network

# How much likelier a rival must be before the name changes.
_TRIAD_MARGIN = 0.05
_QUALITY_MARGIN = 0.12
_BASS_MARGIN = 0.7
# A chord this likely, and struck as one, is named at once. Others wait for the rest of the strike.
_SURE = 0.5
_CONFIDENCE_STEP = 0.25  # a smaller change in confidence alone is no news

_NO_CHORD = -1
_TRIADS = np.array(
    [[steps[:3] for steps in QUALITY_STEPS.values()].index(s[:3]) for s in QUALITY_STEPS.values()]
)
_HAS_STEP = np.array([np.isin(range(12), steps) for steps in QUALITY_STEPS.values()])
_NAMING = np.dtype([("time_s", "f8"), ("chord", "i8"), ("bass", "i8"), ("confidence", "f8")])
_NAMED, _WAITING = 0, 1  # the name that was given, and one that waits for its strike to end
_NO_FRAMES = np.empty(0, FRAME)

Naming: TypeAlias = Any  # a _NAMING record


class ChordReading(NamedTuple):
    time_s: float
    chord: Chord | None  # None before the first note, and after a silence
    confidence: float  # the probability of its root and quality


def load_chord_network(path: Path) -> Network:
    network = Network.load(path, "chords")
    if (network.topology.inputs, network.topology.outputs) != (FRAME_SIZE, OUTPUTS):
        raise SidemanError(f"{path} cannot name chords; make one with `sideman train chords`.")
    return network


class ChordTracker:
    """Gives the same readings however its messages are split between calls."""

    def __init__(self, network: Network) -> None:
        self._framer = ChordFramer()
        self._program = network.new_program()
        self._state = network.new_state()
        self._lanes = aligned_zeros(1, FRAME_SIZE, LANES)
        self._scores = aligned_zeros(1, OUTPUTS, LANES)
        self._names = np.zeros(2, _NAMING)
        self.reading = ChordReading(0.0, None, 0.0)
        self.new_song()

    @property
    def wake_s(self) -> float:
        """When `hear` next has work to do though no message comes; infinite in silence."""
        return min(self._framer.wake_s, self._waiting_s)

    @property
    def sounded_s(self) -> float:
        """When the last note ended, or will have faded if it still sounds."""
        return self._framer.sounded_s

    def new_song(self) -> None:
        self._framer.new_song()
        self._state[:] = 0.0
        self._names[:] = math.inf, _NO_CHORD, 0, 0.0
        self._waiting_s = math.inf
        self.reading = ChordReading(self.reading.time_s, None, 0.0)

    def hear(self, messages: Messages, until_s: float) -> list[ChordReading]:
        """The readings by `until_s`, which is no earlier than the last message.

        There is one when the chord changes, and when its confidence has moved a long way.
        """
        readings = []
        for frames in self._framer.hear(messages, float(until_s)):
            readings += self._name(frames, -math.inf)
        if self._waiting_s <= until_s and self._waiting_s < math.inf:
            readings += self._name(_NO_FRAMES, float(until_s))
        if readings:
            self.reading = readings[-1]
        return readings

    def _name(self, frames: NDArray[np.void], until_s: float) -> list[ChordReading]:
        news = np.empty(len(frames) + 1, _NAMING)
        # Field by field, since numba takes microseconds to recognise a named tuple.
        count, self._waiting_s = _track(
            *self._program, self._state, self._lanes, self._scores, self._names, frames, until_s,
            news,
        )  # fmt: skip
        return [
            ChordReading(time_s, _chord(index, bass), confidence)
            for time_s, index, bass, confidence in news[:count].tolist()
        ]


def track_chords(performance: Performance, network: Network) -> list[ChordReading]:
    """What a live tracker would publish for a whole performance."""
    return ChordTracker(network).hear(performance.messages(), math.inf)


def _chord(index: int, bass: int) -> Chord | None:
    if index == _NO_CHORD:
        return None
    return Chord(index % 12, QUALITIES[index // 12], (bass - index) % 12)


@kernel
def _track(
    layers: Any,
    tiles: Any,
    taps: Any,
    weights: Floats,
    trace: Floats,
    state: Floats,
    lanes: Floats,
    scores: Floats,
    names: Any,
    frames: Any,
    until_s: float,
    news: Any,
) -> tuple[int, float]:
    """Return how many of `news` were filled, and when the waiting name is due."""
    program, count = Program(layers, tiles, taps, weights, trace), 0
    named, waiting = names[_NAMED], names[_WAITING]
    chords, basses = np.empty(CHORD_COUNT, np.float32), np.empty(12, np.float32)
    for time in range(len(frames) + 1):
        # A frame that closes as its strike ends has the last word on it.
        if waiting.time_s < frames[time].end_s if time < len(frames) else waiting.time_s <= until_s:
            names[_NAMED] = news[count] = waiting
            waiting.time_s, count = math.inf, count + 1
        if time == len(frames):
            break
        frame = frames[time]
        if frame.is_silence:
            waiting.chord, waiting.bass, waiting.confidence = _NO_CHORD, 0, 0.0
        else:
            rotate(frames[time : time + 1], lanes, 0)
            forward(program, lanes, state, scores)
            softmax_over_roots(scores[0, :BASS_OUTPUT], 0, chords)
            softmax_over_roots(scores[0, BASS_OUTPUT:], 0, basses)
            waiting.chord = _chosen_chord(chords, named.chord)
            waiting.bass = _chosen_bass(basses, waiting.chord, named)
            waiting.confidence = chords[waiting.chord]
        is_new = waiting.chord != named.chord or waiting.bass != named.bass
        if is_new and waiting.confidence >= _SURE and not frame.values[IS_SAME_STRIKE]:
            waiting.time_s = frame.end_s
        elif is_new or abs(waiting.confidence - named.confidence) >= _CONFIDENCE_STEP:
            waiting.time_s = max(frame.end_s, frame.settled_s)
        else:
            waiting.time_s = math.inf
    return count, waiting.time_s


@inlined
def _chosen_chord(odds: Floats, named: int) -> int:
    """First the triad, with its sixths and sevenths counted in, and then the one of those."""
    triads = np.zeros(CHORD_COUNT, np.float32)
    for chord in range(CHORD_COUNT):
        triads[_triad(chord)] += odds[chord]
    if named != _NO_CHORD:
        triads[_triad(named)] += _TRIAD_MARGIN
    triad = 0
    for rival in range(CHORD_COUNT):
        triad = rival if triads[rival] > triads[triad] else triad
    best, best_odds = triad, -1.0
    for chord in range(triad % 12, CHORD_COUNT, 12):
        own = odds[chord] + _QUALITY_MARGIN * (chord == named)
        if _triad(chord) == triad and own > best_odds:
            best, best_odds = chord, own
    return best


@inlined
def _triad(chord: int) -> Any:
    return 12 * _TRIADS[chord // 12] + chord % 12


@inlined
def _chosen_bass(odds: Floats, chord: int, named: Naming) -> int:
    """One of the chord's own tones."""
    is_same_root = named.chord != _NO_CHORD and named.chord % 12 == chord % 12
    best, best_odds = 0, -1.0
    for step in range(12):
        tone = (chord + step) % 12
        own = odds[tone] + _BASS_MARGIN * (is_same_root and tone == named.bass)
        if _HAS_STEP[chord // 12, step] and own > best_odds:
            best, best_odds = tone, own
    return best
