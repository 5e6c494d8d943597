"""Cutting playing into eighth-note frames. Training and the stage both hear through this."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.held_notes import (
    KEYBOARD,
    Keyboard,
    control,
    fade,
    press,
    release,
    shapes_sound,
)
from sideman.models.listening.key import frames as inputs
from sideman.models.listening.key.frames import FRAME, FRAME_SIZE, Frames
from sideman.models.listening.time.onsets import data_bytes, is_onset
from sideman.models.listening.time.tracker import (
    NEW_SONG_SILENCE_S,
    RESTING_PERIOD_S,
    Pulses,
)
from sideman.models.music.midi import CONTROL_CHANGE, DRUM_CHANNEL, NOTE_OFF, NOTE_ON
from sideman.models.music.performance import Messages

_LEAD = 0.2  # of an eighth: a frame opens early, so that a rushed note lands in its own frame
_RESTS_FRAMED = 3  # then frames stop, so that a pause neither wears the key away nor costs time
_BASS_RISE_PER_S = 5.0  # semitones: how soon a higher note may count as the new bass
_SHORTEST_PERIOD_S, _LONGEST_PERIOD_S = 0.4, 1.3  # other beats are doubled or halved to fit
_FRAMES_AT_ONCE = 1024

_OPEN_FRAME = np.dtype(
    [
        ("start_s", "f8"),
        ("end_s", "f8"),  # infinite while nothing is being played
        ("heard_to_s", "f8"),
        ("sounded_s", "f8"),  # when a note was last sounding
        ("song_kept_to_s", "f8"),
        ("rests", "i8"),
        ("bass_pitch", "i8"),
        ("bass_s", "f8"),
        ("starts_song", "?"),
        ("beat_s", "f8"),
        ("period_s", "f8"),
        ("values", "f8", FRAME_SIZE),
    ],
    align=True,
)
OpenFrame: TypeAlias = Any  # an _OPEN_FRAME record


class Framer:
    """Gives the same frames however its messages are split between calls."""

    def __init__(self) -> None:
        self._keyboard: Keyboard = np.zeros(1, KEYBOARD)[0]
        self._frame: OpenFrame = np.zeros(1, _OPEN_FRAME)[0]
        self._frame["heard_to_s"] = -math.inf
        self._closed = np.zeros(_FRAMES_AT_ONCE, FRAME)
        self.new_song()

    @property
    def wake_s(self) -> float:
        return float(self._frame["end_s"])

    def sounding_pitches(self) -> list[int]:
        return sorted(self._keyboard["pitch"][: self._keyboard["voices"]].tolist())

    def new_song(self) -> None:
        """Drop the open frame; the next note starts a song."""
        self._frame["end_s"] = math.inf
        self._frame["sounded_s"] = self._frame["song_kept_to_s"] = -math.inf

    def keep_song(self, until_s: float) -> None:
        self._frame["song_kept_to_s"] = until_s

    def hear(self, messages: Messages, until_s: float, pulses: Pulses) -> Iterator[Frames]:
        """The frames that end by the last message or `until_s`, in batches of bounded size.

        `pulses` are the time tracker's, up to the same moment.
        """
        count = _FRAMES_AT_ONCE
        while count == _FRAMES_AT_ONCE:
            heard, followed, count = _hear(
                self._frame, self._keyboard, messages, pulses, until_s, self._closed
            )
            if count:
                yield self._closed[:count].copy()
            messages, pulses = messages[heard:], pulses[followed:]


@kernel
def _hear(
    frame: OpenFrame, keyboard: Keyboard, messages: Any, pulses: Any, until_s: float, closed: Any
) -> tuple[int, int, int]:
    """Return how many messages and pulses were used and frames closed, until `closed` is full."""
    heard = followed = count = 0
    while count < len(closed):
        is_last = heard == len(messages)
        time_s = until_s if is_last else max(messages[heard].time_s, frame.heard_to_s)
        is_pulse = followed < len(pulses) and (is_last or pulses[followed].time_s <= time_s)
        if is_pulse:
            time_s = pulses[followed].time_s
        if frame.end_s <= time_s and frame.end_s < math.inf:
            _close(frame, keyboard, closed[count])
            count += 1
        elif is_pulse:
            _retime(frame, pulses[followed])
            followed += 1
        elif is_last:
            break
        else:
            _apply(frame, keyboard, messages[heard], time_s)
            heard += 1
    return heard, followed, count


@kernel
def _retime(frame: OpenFrame, pulse: Any) -> None:
    frame.beat_s, frame.period_s = pulse.beat_s, pulse.period_s
    while frame.period_s > _LONGEST_PERIOD_S:
        frame.period_s /= 2
    while frame.period_s < _SHORTEST_PERIOD_S:
        frame.period_s *= 2
    if frame.end_s < math.inf:
        frame.end_s = max(_end_s(frame), pulse.time_s)


@kernel
def _apply(frame: OpenFrame, keyboard: Keyboard, message: Any, time_s: float) -> None:
    kind, channel = message.status & 0xF0, message.status & 0x0F
    number, value = data_bytes(message)
    if is_onset(message):
        _listen_to(frame, keyboard, time_s)
        if frame.end_s == math.inf:
            _break_silence(frame, time_s)
        if _height_over_bass(frame, number, time_s) <= 0:
            frame.bass_pitch, frame.bass_s = number, time_s
        press(keyboard, channel, number)
        values = frame.values
        values[inputs.STRUCK + number % 12] += 1.0
        values[inputs.LATEST : inputs.LATEST + 12] = 0.0
        values[inputs.LATEST + number % 12] = 1.0
        frame.sounded_s, frame.rests = time_s, 0
    elif kind in (NOTE_ON, NOTE_OFF) and channel != DRUM_CHANNEL:
        _listen_to(frame, keyboard, time_s)
        release(keyboard, channel, number)
    elif kind == CONTROL_CHANGE and shapes_sound(number) and channel != DRUM_CHANNEL:
        _listen_to(frame, keyboard, time_s)
        control(keyboard, channel, number, value)


@kernel
def _break_silence(frame: OpenFrame, time_s: float) -> None:
    silence_s = time_s - frame.sounded_s
    frame.start_s, frame.bass_s = time_s, -math.inf
    frame.values[:] = 0.0
    frame.starts_song = min(silence_s, time_s - frame.song_kept_to_s) >= NEW_SONG_SILENCE_S
    if frame.starts_song:
        frame.beat_s, frame.period_s = time_s, RESTING_PERIOD_S
    else:  # the wait for an answer counts too, since the player may come back in another key
        frame.values[inputs.SILENCE_BEFORE] = math.log1p(min(silence_s, NEW_SONG_SILENCE_S))
    frame.end_s = _end_s(frame)


@kernel
def _height_over_bass(frame: OpenFrame, pitch: int, time_s: float) -> float:
    return float(pitch - frame.bass_pitch - _BASS_RISE_PER_S * (time_s - frame.bass_s))


@kernel
def _end_s(frame: OpenFrame) -> float:
    """The line of the pulse's grid that makes the frame nearest to an eighth long."""
    eighth_s = frame.period_s / 2
    eighths = round((frame.start_s - frame.beat_s) / eighth_s + _LEAD) + 1
    return float(frame.beat_s + (eighths - _LEAD) * eighth_s)


@kernel
def _listen_to(frame: OpenFrame, keyboard: Keyboard, time_s: float) -> None:
    """Add what has sounded since the last change to the open frame."""
    elapsed_s = time_s - frame.heard_to_s
    frame.heard_to_s = time_s
    if keyboard.voices == 0 or elapsed_s <= 0:
        return
    values = frame.values
    lowest, highest, keys_down = 0, -1, 0
    for voice in range(keyboard.voices):
        pitch = keyboard.pitch[voice]
        values[inputs.SOUNDING + pitch % 12] += keyboard.level[voice] * elapsed_s
        if pitch < keyboard.pitch[lowest]:
            lowest = voice
        if keyboard.is_down[voice]:
            highest, keys_down = max(highest, pitch), keys_down + 1
    bass = keyboard.pitch[lowest]
    depth = 1 / (1 + max(_height_over_bass(frame, bass, time_s), 0.0) / 3)
    values[inputs.BASS + bass % 12] += depth * keyboard.level[lowest] * elapsed_s
    if keys_down:
        values[inputs.TOP + highest % 12] += elapsed_s
        values[inputs.THICKNESS] += (keys_down - 1) / 2 * elapsed_s
    if frame.end_s < math.inf:
        frame.sounded_s = time_s
    fade(keyboard, elapsed_s)


@kernel
def _close(frame: OpenFrame, keyboard: Keyboard, into: Any) -> None:
    _listen_to(frame, keyboard, frame.end_s)
    into.end_s, into.starts_song, closed = frame.end_s, frame.starts_song, into.values
    values, length_s = frame.values, frame.end_s - frame.start_s
    for tone in range(12):
        # Square roots, so that a doubled note counts for more but not for double.
        closed[inputs.SOUNDING + tone] = math.sqrt(values[inputs.SOUNDING + tone] / length_s)
        closed[inputs.STRUCK + tone] = math.sqrt(values[inputs.STRUCK + tone])
        closed[inputs.BASS + tone] = values[inputs.BASS + tone] / length_s
        closed[inputs.TOP + tone] = values[inputs.TOP + tone] / length_s
        closed[inputs.LATEST + tone] = values[inputs.LATEST + tone]
    beats = ((frame.start_s + frame.end_s) / 2 - frame.beat_s) / frame.period_s + _LEAD / 2
    closed[inputs.ON_BEAT] = beats % 1 < 0.5
    closed[inputs.LOG_LENGTH] = math.log2(frame.period_s / RESTING_PERIOD_S)
    closed[inputs.THICKNESS] = math.sqrt(values[inputs.THICKNESS] / length_s)
    closed[inputs.SILENCE_BEFORE] = values[inputs.SILENCE_BEFORE]

    frame.rests = 0 if frame.sounded_s > frame.start_s else frame.rests + 1
    values[:] = 0.0
    frame.start_s, frame.starts_song = frame.end_s, False
    frame.end_s = math.inf if frame.rests >= _RESTS_FRAMED else _end_s(frame)
