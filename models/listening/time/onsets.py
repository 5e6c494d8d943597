"""What the time network hears at each onset: a note, or the notes of one chord.

Nothing in it changes when the music is transposed. Training and the stage both hear through this.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.listening.held_notes import (
    KEYBOARD,
    control,
    fade,
    press,
    release,
    shapes_sound,
)
from sideman.models.listening.time.recurrence import (
    RECURRENCE,
    REPEAT_SIZE,
    RESONANCE_SIZE,
    find_repeats,
    forget,
    resonate,
)
from sideman.models.music.midi import (
    CONTROL_CHANGE,
    DAMPER,
    DRUM_CHANNEL,
    NOTE_OFF,
    NOTE_ON,
    PEDAL_DOWN,
)
from sideman.models.music.performance import Messages
from sideman.models.rnn.kernels.lanes import Floats

CHORD_SPREAD_S = 0.05  # a hand's notes land within this of each other

_RHYTHM_SIZE, _TOUCH_SIZE, _HARMONY_SIZE, _FIXED_SIZE = 56, 12, 60, 8
_TOUCH = _RHYTHM_SIZE
_HARMONY = _TOUCH + _TOUCH_SIZE
_FIXED = _HARMONY + _HARMONY_SIZE
_RESONANCE = _FIXED + _FIXED_SIZE
_REPEATS = _RESONANCE + RESONANCE_SIZE
INPUTS = _REPEATS + REPEAT_SIZE

_BASS_RISE_PER_S = 5.0  # semitones: how soon a higher note may count as the new bass
_LONGEST_GAP_S = 8.0

ONSETS = np.dtype(
    [
        # The onset being gathered.
        ("notes", "i8"),
        ("closes_s", "f8"),
        ("total_s", "f8"),
        ("loudest", "i8"),
        ("lowest", "i8"),
        ("highest", "i8"),
        ("struck", "f4", 12),
        ("silence_s", "f8"),
        # Since the one before.
        ("released_s", "f8"),
        ("lifted_s", "f8"),
        ("is_pedalled", "?"),
        # The song so far.
        ("count", "i8"),
        ("first_s", "f8"),
        ("time_s", "f8"),
        ("log_gaps", "f8", 2),
        ("usual_log_gap", "f8"),
        ("usual_loudest", "f8"),
        ("usual_notes", "f8"),
        ("usual_highest", "f8"),
        ("last_highest", "i8"),
        ("bass", "i8"),
        ("bass_s", "f8"),
        ("lately", "f4", 12),
        ("throughout", "f4", 12),
        ("keyboard", KEYBOARD),
        ("recurrence", RECURRENCE),
    ],
    align=True,
)
Onsets: TypeAlias = Any  # an ONSETS record; set `count` to 0 to start a song


def describe_all(
    messages: Messages, most: int, fixed_period_s: float = 0.0
) -> tuple[NDArray[np.float64], Floats]:
    """The time and the inputs of each of a song's first onsets."""
    times_s, values = np.empty(most), np.empty((most, INPUTS), np.float32)
    count = _describe_all(np.zeros(1, ONSETS)[0], messages, fixed_period_s, times_s, values)
    return times_s[:count], values[:count]


@kernel
def _describe_all(
    onsets: Onsets, messages: Any, fixed_period_s: float, times_s: Any, values: Floats
) -> int:
    for heard in range(len(messages) + 1):
        is_last = heard == len(messages)
        if onsets.notes and (is_last or onsets.closes_s <= messages[heard].time_s):
            describe(onsets, fixed_period_s, values[onsets.count])
            times_s[onsets.count - 1] = onsets.time_s
        if is_last or onsets.count == len(values):
            break
        gather(onsets, messages[heard], messages[heard].time_s)
    return int(onsets.count)


@inlined
def data_bytes(message: Any) -> tuple[Any, Any]:
    """Signed, so that pitches can be subtracted."""
    return np.int64(message.data1), np.int64(message.data2)


@kernel
def is_onset(message: Any) -> bool:
    kind, channel = message.status & 0xF0, message.status & 0x0F
    return bool(kind == NOTE_ON and message.data2 > 0 and channel != DRUM_CHANNEL)


@kernel
def gather(onsets: Onsets, message: Any, time_s: float) -> None:
    """Take in a message. Once there are `notes`, `describe` is due at `closes_s`."""
    kind, channel = message.status & 0xF0, message.status & 0x0F
    number, value = data_bytes(message)
    if is_onset(message):
        if onsets.notes == 0:
            onsets.closes_s, onsets.total_s = time_s + CHORD_SPREAD_S, 0.0
            onsets.loudest, onsets.lowest, onsets.highest = value, number, number
            onsets.struck[:] = 0.0
            onsets.silence_s = 0.0 if _keys_down(onsets) else time_s - onsets.released_s
        onsets.notes += 1
        onsets.total_s += time_s
        onsets.loudest = max(onsets.loudest, value)
        onsets.lowest, onsets.highest = min(onsets.lowest, number), max(onsets.highest, number)
        onsets.struck[number % 12] = 1.0
        press(onsets.keyboard, channel, number)
    elif kind in (NOTE_ON, NOTE_OFF) and channel != DRUM_CHANNEL:
        onsets.released_s = time_s
        release(onsets.keyboard, channel, number)
    elif kind == CONTROL_CHANGE and shapes_sound(number) and channel != DRUM_CHANNEL:
        control(onsets.keyboard, channel, number, value)
        if number == DAMPER:
            if onsets.is_pedalled and value < PEDAL_DOWN:
                onsets.lifted_s = time_s
            onsets.is_pedalled = value >= PEDAL_DOWN


@kernel
def describe(onsets: Onsets, fixed_period_s: float, values: Floats) -> None:
    """Close the onset, and fill `values`. `fixed_period_s` is 0 unless the player set a tempo."""
    time_s = onsets.total_s / onsets.notes
    if onsets.count == 0:
        _start_song(onsets, time_s)
    gap_s = min(time_s - onsets.time_s, _LONGEST_GAP_S)
    log_gap = math.log2(max(gap_s, 0.02) / 0.25) if onsets.count else 0.0
    values[:] = 0.0
    length = _rhythm(onsets, time_s, log_gap, values[:_TOUCH])
    weight = _touch(onsets, time_s, gap_s, values[_TOUCH:_HARMONY])
    change = _harmony(onsets, time_s, gap_s, values[_HARMONY:_FIXED])
    if fixed_period_s:
        _against_tempo(gap_s, fixed_period_s, values[_FIXED:_RESONANCE])
    memory = onsets.recurrence
    resonate(memory, gap_s, weight, change, length, values[_RESONANCE:_REPEATS])
    find_repeats(memory, onsets.count, time_s, log_gap, onsets.highest, values[_REPEATS:])
    fade(onsets.keyboard, gap_s)
    onsets.count, onsets.time_s, onsets.notes = onsets.count + 1, time_s, 0


@inlined
def _start_song(onsets: Onsets, time_s: float) -> None:
    onsets.first_s = onsets.time_s = onsets.bass_s = time_s
    onsets.released_s = onsets.lifted_s = -math.inf
    onsets.log_gaps[:] = onsets.usual_log_gap = onsets.silence_s = 0.0
    onsets.usual_loudest, onsets.usual_notes = onsets.loudest, onsets.notes
    onsets.usual_highest = onsets.last_highest = onsets.highest
    onsets.bass = onsets.lowest
    onsets.lately[:] = onsets.throughout[:] = 0.0
    forget(onsets.recurrence)


@inlined
def _rhythm(onsets: Onsets, time_s: float, log_gap: float, values: Floats) -> float:
    """The gap, alone and against those before it. Returns how unusually long it was."""
    count = onsets.count
    values[0], values[1] = count == 0, 4 / (count + 2)
    values[2] = 2 / (1 + (time_s - onsets.first_s) / 4)
    if count == 0:
        return 0.0
    onsets.usual_log_gap += max(0.1, 1 / count) * (log_gap - onsets.usual_log_gap)
    unusual = log_gap - onsets.usual_log_gap
    values[3], values[4], values[5] = log_gap / 2, onsets.usual_log_gap, unusual
    _spread(values[6:26], 3 * log_gap + 7)
    if count > 1:
        _spread(values[26:43], 4 * (log_gap - onsets.log_gaps[0]) + 8)
    if count > 2:
        _spread(values[43:56], 3 * (log_gap - onsets.log_gaps[1]) + 6)
    onsets.log_gaps[1], onsets.log_gaps[0] = onsets.log_gaps[0], log_gap
    return float(min(max(1.5 * unusual + 0.1, 0.0), 3.0))


@inlined
def _touch(onsets: Onsets, time_s: float, gap_s: float, values: Floats) -> float:
    """Loudness, thickness, articulation and pedal. Returns the onset's weight."""
    louder = min(max((onsets.loudest - onsets.usual_loudest) / 12, -3.0), 3.0)
    values[0], values[1] = louder, math.log(onsets.notes)
    values[2], values[3] = math.log(onsets.notes / onsets.usual_notes), math.log(onsets.usual_notes)
    values[4] = min(max(_keys_down(onsets) - onsets.notes, 0), 4) / 2
    values[5] = _keys_down(onsets) > onsets.notes
    if gap_s > 0:
        values[6] = 2 * min(onsets.silence_s / gap_s, 1.0)
        values[7] = math.log1p(2 * min(onsets.silence_s, gap_s))
        values[8] = min((onsets.closes_s - onsets.released_s) / gap_s, 1.0)
    values[9] = onsets.lifted_s > onsets.closes_s - 0.15
    values[10] = onsets.lifted_s > onsets.closes_s - gap_s
    values[11] = onsets.is_pedalled
    onsets.usual_loudest += 0.15 * (onsets.loudest - onsets.usual_loudest)
    onsets.usual_notes += 0.1 * (onsets.notes - onsets.usual_notes)
    return float(math.sqrt(onsets.notes) * (1 + 0.2 * louder))


@inlined
def _harmony(onsets: Onsets, time_s: float, gap_s: float, values: Floats) -> float:
    """Tones as intervals over the lowest note. Returns how much of a new bass and chord it is."""
    lowest, struck, lately = onsets.lowest, onsets.struck, onsets.lately
    over_bass = lowest - onsets.bass - _BASS_RISE_PER_S * (time_s - onsets.bass_s)
    commonest, kept, new = max(onsets.throughout.max(), 1.0), math.exp(-gap_s / 0.8), 0.0
    for interval in range(12):
        tone = (lowest + interval) % 12
        lately[tone] *= kept
        new += struck[tone] * (1 - lately[tone]) ** 2
        values[interval] = struck[tone]
        values[12 + interval] = 1.5 * lately[tone]
        values[24 + interval] = 1.5 * onsets.throughout[tone] / commonest
        lately[tone] = max(lately[tone], struck[tone])
        onsets.throughout[tone] = 0.99 * onsets.throughout[tone] + struck[tone]
    step = onsets.highest - onsets.last_highest
    _spread(values[36:49], 6 + (step if abs(step) < 3 else step / 2 + np.sign(step)))
    is_bass, bass_step = over_bass <= 0, (lowest - onsets.bass) % 12
    values[49], values[50] = is_bass, min(max(over_bass / 8, -2.0), 2.0)
    values[51], values[52] = is_bass and bass_step == 0, is_bass and bass_step == 5
    values[53], values[54] = is_bass and bass_step == 7, is_bass and bass_step in (1, 2, 10, 11)
    values[55], values[56] = new, min(onsets.highest - lowest, 48) / 16
    values[57] = min(max((onsets.highest - onsets.usual_highest) / 8, -3.0), 3.0)
    values[58] = min(max((lowest - onsets.usual_highest) / 12, -3.0), 3.0)
    values[59] = min(max((lowest - onsets.bass) / 8, -2.0), 2.0)
    depth = min(max(onsets.usual_highest - lowest, 0.0) / 12, 2.0)
    onsets.usual_highest += 0.15 * (onsets.highest - onsets.usual_highest)
    onsets.last_highest = onsets.highest
    if is_bass:
        onsets.bass, onsets.bass_s = lowest, time_s
    return float(is_bass * depth * (1.0 if bass_step else 0.6) + 0.5 * new)


@inlined
def _against_tempo(gap_s: float, period_s: float, values: Floats) -> None:
    values[0], values[1] = 1.0, 2 * math.log2(period_s / 0.6)
    for index in range(3):
        angle = 2 * math.pi * (index + 1) * gap_s / period_s
        values[2 + 2 * index], values[3 + 2 * index] = math.cos(angle), math.sin(angle)


@kernel
def _spread(values: Floats, at: float) -> None:
    """Share one mark between the two nearest values."""
    at = min(max(at, 0.0), len(values) - 1.001)
    values[int(at)], values[int(at) + 1] = 2 * (1 - at % 1), 2 * (at % 1)


@kernel
def _keys_down(onsets: Onsets) -> int:
    return int(onsets.keyboard.is_down[: onsets.keyboard.voices].sum())
