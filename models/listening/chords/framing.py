"""Cutting playing into a frame for each strike. Training and the stage both hear through this.

A frame closes as soon as the notes stop coming. If more of the chord follows, so does another.
"""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.chords import frames as inputs
from sideman.models.listening.chords.frames import FRAME, Frames
from sideman.models.listening.chords.repeats import REPEATS, Repeats, recall, remember
from sideman.models.listening.hand_features import TOGETHER_S
from sideman.models.listening.held_notes import KEYBOARD, Keyboard, control, fade, press, release
from sideman.models.music.midi import CONTROL_CHANGE, DRUM_CHANNEL, NOTE_OFF, NOTE_ON
from sideman.models.music.performance import Messages
from sideman.models.rnn.kernels.lanes import Floats

SILENCE_S = 3.0  # with nothing sounding for this long, there is no chord

_LULL_S = 0.008  # with no further note
_LONGEST_RING_S = 12.0  # by then a note has faded, even if its release was lost
_BASS_RISE_PER_S = 4.0  # semitones: how soon a higher note may count as the new bass
_SCALE_FADE_S = 15.0
_FRAMES_AT_ONCE = 1024

_STRIKE = np.dtype(
    [
        ("start_s", "f8"),
        ("end_s", "f8"),  # of its open frame; infinite if there is none
        ("silent_s", "f8"),  # when the chord will have lapsed; infinite once it has
        ("sounded_s", "f8"),
        ("heard_to_s", "f8"),
        ("frames", "i8"),
        ("is_struck", "u1", 128),
        ("velocity", "f8"),  # of its loudest note
        ("gap_s", "f8"),
        # The rest tell of the strikes before it.
        ("usual_gap_s", "f8"),
        ("usual_velocity", "f8"),
        ("bass_pitch", "i8"),
        ("bass_s", "f8"),
        ("bass_gap_s", "f8"),
        ("scale", "f8", 12),
    ],
    align=True,
)
Strike: TypeAlias = Any  # a _STRIKE record


class ChordFramer:
    """Gives the same frames however its messages are split between calls."""

    def __init__(self) -> None:
        self._keyboard: Keyboard = np.zeros(1, KEYBOARD)[0]
        self._repeats: Repeats = np.zeros(1, REPEATS)[0]
        self._closed = np.empty(_FRAMES_AT_ONCE, FRAME)
        self.new_song()

    @property
    def wake_s(self) -> float:
        return float(min(self._strike["end_s"], self._strike["silent_s"]))

    @property
    def sounded_s(self) -> float:
        return float(self._strike["sounded_s"])

    def new_song(self) -> None:
        strike: Strike = np.zeros(1, _STRIKE)[0]
        strike["start_s"] = strike["heard_to_s"] = strike["bass_s"] = -math.inf
        strike["sounded_s"] = -math.inf
        strike["end_s"] = strike["silent_s"] = math.inf
        strike["usual_gap_s"], strike["bass_gap_s"] = 0.3, 1.0
        self._strike, self._repeats["strikes"] = strike, 0

    def hear(self, messages: Messages, until_s: float) -> Iterator[Frames]:
        """The frames that end by the last message or `until_s`. Each batch overwrites the last."""
        count = _FRAMES_AT_ONCE
        while count == _FRAMES_AT_ONCE:
            heard, count = _hear(
                self._strike, self._keyboard, self._repeats, messages, until_s, self._closed
            )
            if count:
                yield self._closed[:count]
            messages = messages[heard:]


@kernel
def _hear(
    strike: Strike, keyboard: Keyboard, repeats: Repeats, messages: Any, until_s: float, closed: Any
) -> tuple[int, int]:
    """Return how many messages were heard and frames closed, stopping when `closed` is full."""
    heard = count = 0
    while count < len(closed):
        is_last = heard == len(messages)
        time_s = until_s if is_last else max(messages[heard].time_s, strike.heard_to_s)
        due_s = min(strike.end_s, strike.silent_s)
        if due_s <= time_s and due_s < math.inf:
            frame = closed[count]
            frame.end_s, frame.settled_s = due_s, strike.start_s + TOGETHER_S
            frame.is_silence = strike.end_s == math.inf
            if frame.is_silence:
                strike.silent_s = math.inf
            else:
                _describe(strike, keyboard, frame.values)
                remember(repeats, strike.start_s, frame.values)
                recall(repeats, frame.values)
                strike.end_s, strike.frames = math.inf, strike.frames + 1
            count += 1
        elif is_last:
            break
        else:
            _apply(strike, keyboard, messages[heard], time_s)
            heard += 1
    return heard, count


@kernel
def _apply(strike: Strike, keyboard: Keyboard, message: Any, time_s: float) -> None:
    kind, channel = message.status & 0xF0, message.status & 0x0F
    first, second = message.data1 & 0x7F, message.data2 & 0x7F
    if channel == DRUM_CHANNEL:
        return
    if kind == NOTE_ON and second > 0:
        if time_s >= strike.start_s + TOGETHER_S:
            fade(keyboard, time_s - strike.start_s)
            _start_strike(strike, time_s, second)
        press(keyboard, channel, first)
        strike.is_struck[first], strike.velocity = True, max(strike.velocity, second)
        strike.end_s = min(time_s + _LULL_S, strike.start_s + TOGETHER_S)
        strike.sounded_s = strike.silent_s = time_s + _LONGEST_RING_S
    elif kind in (NOTE_ON, NOTE_OFF):
        release(keyboard, channel, first)
    elif kind == CONTROL_CHANGE:
        control(keyboard, channel, first, second)
    if keyboard.voices == 0 and strike.silent_s < math.inf:
        strike.silent_s = min(strike.silent_s, time_s + SILENCE_S)
        strike.sounded_s = min(strike.sounded_s, time_s)
    strike.heard_to_s = time_s


@kernel
def _start_strike(strike: Strike, time_s: float, velocity: int) -> None:
    """First take the strike that is over into what is usual."""
    if strike.start_s == -math.inf:
        strike.usual_velocity = velocity
    else:
        strike.usual_velocity += 0.1 * (strike.velocity - strike.usual_velocity)
        strike.usual_gap_s += 0.15 * (min(strike.gap_s, 1.5) - strike.usual_gap_s)
    strike.gap_s = time_s - strike.start_s
    kept = math.exp(-strike.gap_s / _SCALE_FADE_S)
    for tone in range(12):
        strike.scale[tone] *= kept
    for pitch in range(128):
        if strike.is_struck[pitch]:
            strike.is_struck[pitch] = False
            strike.scale[pitch % 12] += kept
            if pitch <= _bass_ceiling(strike) and strike.bass_s < strike.start_s:
                strike.bass_gap_s = min(strike.start_s - strike.bass_s, 4.0)
                strike.bass_pitch, strike.bass_s = pitch, strike.start_s
    strike.start_s, strike.frames, strike.velocity = time_s, 0, 0.0


@kernel
def _bass_ceiling(strike: Strike) -> Any:
    return strike.bass_pitch + 2 + _BASS_RISE_PER_S * (strike.start_s - strike.bass_s)


@kernel
def _describe(strike: Strike, keyboard: Keyboard, values: Floats) -> None:
    values[:] = 0.0
    lowest, highest, size = 127, 0, 0
    for pitch in range(128):
        if strike.is_struck[pitch]:
            lowest, highest, size = min(lowest, pitch), pitch, size + 1
    is_bass = lowest <= _bass_ceiling(strike)
    bass = lowest if is_bass else strike.bass_pitch
    for pitch in range(lowest, highest + 1):
        if strike.is_struck[pitch]:
            tone = pitch % 12
            values[inputs.STRUCK + tone] += 0.3 if values[inputs.STRUCK + tone] else 1.0
            low = math.exp((bass - pitch) / 14)
            values[inputs.STRUCK_LOW + tone] = max(values[inputs.STRUCK_LOW + tone], low)
    values[inputs.TOP + highest % 12] = values[inputs.BASS + bass % 12] = 1.0

    deepest = lowest
    for voice in range(keyboard.voices):
        pitch, is_down = keyboard.pitch[voice], keyboard.is_down[voice]
        place = (inputs.HELD if is_down else inputs.PEDALLED) + pitch % 12
        values[place] = max(values[place], keyboard.level[voice])
        values[inputs.THICKNESS] += is_down / 4
        deepest = min(deepest, pitch) if is_down else deepest
    values[inputs.LOWEST + deepest % 12] = 1.0
    commonest = 1.0
    for tone in range(12):
        commonest = max(commonest, strike.scale[tone])
    for tone in range(12):
        values[inputs.SCALE + tone] = math.sqrt(strike.scale[tone] / commonest)

    gap_s, bass_gap_s = min(strike.gap_s, 3.0), min(strike.start_s - strike.bass_s, 4.0)
    values[inputs.IS_SAME_STRIKE] = strike.frames > 0
    values[inputs.LOG_GAP] = math.log(gap_s / 0.25)
    values[inputs.GAP_RATIO] = math.log(gap_s / strike.usual_gap_s)
    values[inputs.IS_AFTER_SILENCE] = min(strike.gap_s / 4, 2.0)
    values[inputs.STRIKE_SIZE] = math.log(size)
    values[inputs.STRIKE_SPAN] = (highest - lowest) / 24
    values[inputs.ACCENT] = (strike.velocity - strike.usual_velocity) / 24
    values[inputs.THICKNESS] = min(values[inputs.THICKNESS], 3.0)
    values[inputs.IS_BASS] = is_bass
    values[inputs.HEIGHT] = (lowest - strike.bass_pitch) / 18 if strike.bass_s > -math.inf else 0
    values[inputs.LOG_BASS_GAP] = math.log(bass_gap_s)
    values[inputs.BASS_GAP_RATIO] = math.log(bass_gap_s / strike.bass_gap_s)
