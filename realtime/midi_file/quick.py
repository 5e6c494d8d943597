"""Reading an ordinary track with symusic, and noticing when symusic would be wrong.

symusic forgets channels and drops notes that have no release. So the track is given a coda: for
each channel, a release of every key and then one note on the last program. symusic lists its
instruments by channel and program, so those notes mark where each channel's instruments end,
and a note that lasts into the coda had no release of its own.
"""

import re
from typing import Any

import numpy as np
import symusic

from sideman.models.music.midi import CONTROL_CHANGE, NOTE_OFF, NOTE_ON, PROGRAM_CHANGE
from sideman.realtime.midi_file.chunks import CHUNK, HEADER
from sideman.realtime.midi_file.drums import has_part_mode, is_unusual_bank
from sideman.realtime.midi_file.track import (
    BANK_SELECT,
    END_OF_TRACK,
    MAX_NOTES,
    PEDALS,
    TOP_BITS,
    Channel,
    Columns,
    Track,
    check_count,
)

_LAST_PROGRAM = 127
_ONE_TRACK_HEADER = HEADER.pack(b"MThd", 6, 0, 1, 480)
# An empty text event takes the place of the track's end, and another lets one tick pass.
_CODA_START = b"\xff\x01\x00" + b"\x01\xff\x01\x00"
_CODAS = [
    b"".join(bytes([0, NOTE_OFF | channel, pitch, 0]) for pitch in range(128))
    + bytes([0, PROGRAM_CHANGE | channel, _LAST_PROGRAM])
    + bytes([0, NOTE_ON | channel, 0, 1, 0, NOTE_OFF | channel, 0, 0])
    for channel in range(16)
]

_NOT_STATUS = bytes(b for b in range(256) if b & 0xF0 not in (NOTE_ON, CONTROL_CHANGE, 0xF0))
_SYSTEM_BYTES = bytes(range(0xF0, 0xFF))
_SYSTEM_TO_UNDEFINED = bytes.maketrans(_SYSTEM_BYTES, b"\xf4" * len(_SYSTEM_BYTES))
_SYSEX_BEFORE_STATUS = re.compile(
    rb"(\xf0[\x80-\xef]?[\x00-\x7f]+\xf7)(?=[\x80-\xff]{0,3}[\x00-\x7f](?:[\x80-\xf0]|\xff\x2f))"
)
_MOST_SYSEXES = 10_000  # more would take much memory here, and go to the careful reader
_TEMPO = re.compile(rb"\xff\x51\x03(...)", re.DOTALL)


def read_quickly(events: bytes, kept: tuple[int, ...] = PEDALS) -> Track | None:
    """The track, or None if it needs careful reading."""
    statuses = set(events.translate(None, _NOT_STATUS))  # with some bytes that only look like one
    if _misleads_symusic(events, statuses):
        return None
    # symusic files lyrics under the last channel, so that one always has a coda.
    numbers = sorted({status & 0x0F for status in statuses if status < 0xF0} | {15})
    coda = b"".join([_CODA_START, *(_CODAS[number] for number in numbers)])
    score = _parsed(events[: -len(END_OF_TRACK)] + coda)
    if score is None:
        return None
    check_count(score.note_num() - len(numbers), MAX_NOTES, "notes")
    instruments = list(score.tracks)
    ends = [at for at, one in enumerate(instruments) if one.program == _LAST_PROGRAM]
    if len(ends) != len(numbers) or not all(instruments[at].note_num() for at in ends):
        return None
    coda_tick, *other_ticks = {instruments[at].notes.pop().time for at in ends}
    tempos = _tempos(score, events)
    if other_ticks or coda_tick <= 0 or tempos is None:
        return None
    channels = []
    for number, before, last in zip(numbers, [-1, *ends], ends, strict=False):
        if own := [one for one in instruments[before + 1 : last + 1] if not one.empty()]:
            if (channel := _channel(number, own, coda_tick, kept)) is None:
                return None
            channels.append(channel)
    return Track(instruments[0].name, channels, tempos, coda_tick - 1)


def _parsed(events: bytes) -> Any:
    content = _ONE_TRACK_HEADER + CHUNK.pack(b"MTrk", len(events)) + events
    try:
        return symusic.Score.from_midi(content, sanitize_data=True)
    except (RuntimeError, ValueError, MemoryError):
        return None


def _misleads_symusic(events: bytes, statuses: set[int]) -> bool:
    if not events.endswith(END_OF_TRACK):
        return True
    if events.translate(TOP_BITS).count(b"\1\1\1\0") >= 8:
        return True  # eight four-byte waits can overflow its 32-bit ticks
    if statuses.isdisjoint(_SYSTEM_BYTES):
        return False
    if has_part_mode(events):
        return True
    # It loses its place after a system event, unless that is a sysex and a status byte follows.
    # Most such bytes are only times or text: made undefined, a real status is one that it refuses.
    pieces = _SYSEX_BEFORE_STATUS.split(events, _MOST_SYSEXES)
    pieces[::2] = [piece.translate(_SYSTEM_TO_UNDEFINED) for piece in pieces[::2]]
    return _parsed(b"".join(pieces)) is None


def _tempos(score: Any, events: bytes) -> Columns | None:
    tempos = _columns([score.tempos], "time", "mspq")
    if tempos.size:
        # symusic may swap two tempos that share a tick, so their order comes from the file.
        periods_us = [int.from_bytes(period) for period in _TEMPO.findall(events)]
        if tempos[0, 0] < 0 or sorted(periods_us) != sorted(tempos[1].tolist()):
            return None
        tempos[1] = periods_us
    return tempos


def _channel(
    number: int, instruments: list[Any], coda_tick: int, kept: tuple[int, ...]
) -> Channel | None:
    notes = _columns([one.notes for one in instruments], "time", "duration", "pitch", "velocity")
    notes[1] += notes[0]
    if notes[0].min(initial=0) < 0 or notes[1].max(initial=0) >= coda_tick:
        return None
    controls = _columns([one.controls for one in instruments], "time", "number", "value")
    if controls.size:
        _, controllers, values = controls
        if any(is_unusual_bank(number, bank) for bank in values[controllers == BANK_SELECT]):
            return None
        controls = controls[:, np.equal.outer(kept, controllers).any(axis=0)]
    return Channel(number, notes, controls)


def _columns(event_lists: list[Any], *fields: str) -> Columns:
    blocks = [
        np.array([arrays[field] for field in fields], np.int64)
        for arrays in (events.numpy() for events in event_lists if len(events))
    ]
    if len(blocks) == 1:
        return blocks[0]
    return np.hstack(blocks) if blocks else np.empty((len(fields), 0), np.int64)
