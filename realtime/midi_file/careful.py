"""Reading any track, event by event, with umidiparser."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import umidiparser
from numpy.typing import NDArray

from sideman.models.music.midi import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    CONTROL_CHANGE,
    NOTE_OFF,
    NOTE_ON,
    PROGRAM_CHANGE,
)
from sideman.realtime.midi_file.drums import has_part_mode
from sideman.realtime.midi_file.track import (
    BANK_SELECT,
    END_OF_TRACK,
    MAX_NOTES,
    PEDALS,
    TOP_BITS,
    Channel,
    Columns,
    Track,
    UnreadableError,
    check_count,
)

_SILENCERS = (ALL_SOUND_OFF, *range(ALL_NOTES_OFF, 128))  # a change of mode ends the notes too
_LONGEST_WAIT_TICKS = 0x0FFFFFFF
_ENDLESS_NUMBER = b"\1" * 2**14  # more top bits in a row than any text has


def read_carefully(events: bytes, kept: tuple[int, ...] = PEDALS) -> Track:
    # Flat arrays of ticks and values keep memory small. A release is a strike of velocity 0.
    strikes: dict[int, array[int]] = defaultdict(lambda: array("q"))
    controls: dict[int, array[int]] = defaultdict(lambda: array("q"))
    tempos, banks, sysexes = array("q"), [], []
    chosen_banks: dict[int, int] = {}
    name, tick, note_count = "", 0, 0
    for event in _parsed(events):
        tick += event.delta_miditicks
        status, data = event.status, event.data
        if status in (NOTE_ON, NOTE_OFF):
            velocity = min(data[1], 127) if status == NOTE_ON else 0
            strikes[event.channel].extend((tick, min(data[0], 127), velocity))
            if velocity:
                note_count += 1
                check_count(note_count, MAX_NOTES, "notes")
        elif status == CONTROL_CHANGE and data[0] == BANK_SELECT:
            chosen_banks[event.channel] = data[1]
        elif status == CONTROL_CHANGE and data[0] in kept + _SILENCERS:
            controls[event.channel].extend((tick, data[0], min(data[1], 127)))
        elif status == PROGRAM_CHANGE and event.channel in chosen_banks:
            banks.append((tick, event.channel, chosen_banks.pop(event.channel)))
        elif status == umidiparser.SET_TEMPO and len(data) >= 3:
            tempos.extend((tick, event.tempo))
        elif status == umidiparser.TRACK_NAME:
            name = bytes(data).decode(errors="replace")
        elif status == umidiparser.SYSEX and has_part_mode(data):
            sysexes.append((tick, bytes(data)))
    channels = [
        _channel(number, _columns(strikes[number], 3), _columns(controls[number], 3), tick, kept)
        for number in sorted(strikes.keys() | controls.keys())
    ]
    return Track(name, channels, _columns(tempos, 2), tick, banks, sysexes)


class _FixedBuffer(bytearray):
    """Claims room for any event, or umidiparser would allocate whatever a bad length asks for."""

    def __len__(self) -> int:
        return sys.maxsize


def _parsed(events: bytes) -> Iterator[Any]:
    """Its events up to its end, or to the last whole one if a recorder was killed."""
    damaged = UnreadableError("one of its tracks is damaged")
    if _ENDLESS_NUMBER in events.translate(TOP_BITS):
        raise damaged
    parser = umidiparser.MidiParser(iter(events))
    parser._buffer = _FixedBuffer(len(events))
    try:
        for event in parser.parse_events():
            if event.delta_miditicks > _LONGEST_WAIT_TICKS:
                raise damaged
            yield event
            if event.status == umidiparser.END_OF_TRACK:
                return
    except (RuntimeError, ValueError) as error:
        raise damaged from error
    if events.endswith(END_OF_TRACK):  # some event must have swallowed it
        raise damaged


def _channel(
    number: int, strikes: Columns, controls: Columns, end_tick: int, kept: tuple[int, ...]
) -> Channel:
    ticks, controllers, _ = controls
    silences = ticks[np.isin(controllers, _SILENCERS)]
    onsets, pitches, velocities = strikes[:, strikes[2] > 0]
    releases = np.empty_like(onsets)
    for pitch in np.unique(pitches):
        key_ticks, _, key_velocities = strikes[:, strikes[1] == pitch]
        releases[pitches == pitch] = _releases(key_ticks, key_velocities > 0, silences, end_tick)
    pedals = controls[:, np.isin(controllers, kept)]
    return Channel(number, np.array([onsets, releases, pitches, velocities]), pedals)


def _releases(ticks: Columns, down: NDArray[np.bool_], silences: Columns, end_tick: int) -> Columns:
    """When each stroke of one key ends, given when it went `down` and up."""
    balance = np.cumsum(np.where(down, 1, -1))
    strays = -np.minimum.accumulate(np.minimum(balance, 0))  # releases of a key that was up
    is_stray = np.diff(strays, prepend=0) > 0
    if balance[-1] + strays[-1] == 0:
        return ticks[~down & ~is_stray]  # the first down is the first up
    # A release is missing. A stroke then ends when its key next moves or the channel falls silent.
    onsets, next_moves = ticks[down], np.append(ticks[1:], end_tick)[down]
    next_silences = np.append(silences, end_tick)[np.searchsorted(silences, onsets, side="right")]
    return np.where(next_moves < next_silences, next_moves, next_silences)


def _columns(flat: "array[int]", field_count: int) -> Columns:
    return np.array(flat, np.int64).reshape(-1, field_count).T
