"""A track's bytes as an array of events, and how much a file may hold.

No library gives every note with its channel at the speed that a corpus needs: symusic forgets
channels and drops a note that has no release, and mido takes a hundred times as long and refuses
a file for one odd meta event. The format is that of Standard MIDI Files 1.0.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.music import midi

# Ten hours at twenty notes a second is 720,000 notes, in about 10 MB with its pedalling.
MAX_FILE_BYTES = 32 * 2**20
MAX_TRACKS = 2_000
MAX_NOTES = 2_000_000
MAX_PEDAL_MOVES = 4_000_000
MAX_OTHER_EVENTS = 1_000_000  # of the metas, and of the set-up messages
MAX_BEATS = 1_000_000
MAX_HOURS = 24

META, END = 0xFF, 0x2F  # a status, and the type of meta that ends a track
END_OF_TRACK = b"\xff\x2f\x00"

_ESCAPE = 0xF7
_LARGEST_NUMBER = 0x0FFFFFFF

EVENT = np.dtype(
    [
        ("tick", "i8"),
        ("end_tick", "i8"),  # of a note
        ("start", "i4"),  # where its data lies in the track's bytes
        ("stop", "i4"),
        ("track", "i2"),
        ("status", "u1"),  # a release is always a note-off
        ("data1", "u1"),  # or a meta's type
        ("data2", "u1"),
    ],
    align=True,
)
Events: TypeAlias = NDArray[np.void]  # of EVENT


class UnreadableError(Exception):
    """Why a file is refused, as the end of a sentence that names the file."""


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise UnreadableError(f"it is over the limit of {limit:,} {things}")


def read_tracks(tracks: list[bytes], in_sequence: bool) -> Events:
    """Track after track, each to its end, or to its last whole event if a recorder was killed."""
    events, count = np.empty(sum(map(len, tracks)) // 2, EVENT), 0
    for number, content in enumerate(tracks):
        tick = events["tick"][count - 1] if in_sequence and count else 0
        added, has_end = _decode(np.frombuffer(content, np.uint8), number, tick, events[count:])
        if added < 0 or (content.endswith(END_OF_TRACK) and not has_end):  # an event swallowed it
            raise UnreadableError("one of its tracks is damaged")
        _end_notes(events[count : count + added])
        count += added
    return events[:count]


@kernel
def _decode(content: NDArray[np.uint8], track: int, tick: int, events: Events) -> tuple[int, bool]:
    """The number of events, or -1 if they make no sense, and whether the last ends the track."""
    at = count = running = 0
    while True:
        wait, at = _number(content, at)
        if at + 1 >= len(content):
            return count, False
        status, data1, data2 = running, 0, 0  # which carries on past a meta or a sysex
        if content[at] >= 0x80:
            status, at = content[at], at + 1
        if status == META:
            data1, at = content[at], at + 1
        if status in (META, midi.SYSEX, _ESCAPE):
            size, at = _number(content, at)
        elif 0 < status < midi.SYSTEM:
            running, size = status, 1 if midi.PROGRAM_CHANGE <= status < midi.PITCH_BEND else 2
        else:
            return -1, False
        if max(wait, size) > _LARGEST_NUMBER:
            return -1, False
        if at + size > len(content):
            return count, False
        if status < midi.SYSTEM:
            data1, data2 = min(content[at], 127), min(content[at + size - 1], 127)
        if status & 0xF0 == midi.NOTE_ON and data2 == 0:
            status += midi.NOTE_OFF - midi.NOTE_ON
        event, tick, count = events[count], tick + wait, count + 1
        event["tick"], event["track"], event["start"], event["stop"] = tick, track, at, at + size
        event["status"], event["data1"], event["data2"] = status, data1, data2
        if status == META and data1 == END:
            return count, True
        at += size


@inlined
def _number(content: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """Seven bits a byte, with the top bit set on all but the last; and where it ends."""
    value = 0
    while at < len(content) and value <= _LARGEST_NUMBER:
        value, at = value << 7 | content[at] & 0x7F, at + 1
        if content[at - 1] < 0x80:
            break
    return value, at


@kernel
def _end_notes(events: Events) -> None:
    """The first stroke of a key takes its first release.

    If one of its releases is missing, that would stretch all the later strokes. Each then ends
    when the key next moves, when its channel is silenced, or with the track.
    """
    unreleased = np.zeros(16 * 128, np.int32)  # for each key of each channel
    for event in events:
        kind, key = event["status"] & 0xF0, (event["status"] & 0x0F) * 128 + event["data1"]
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            unreleased[key] = max(unreleased[key] + (1 if kind == midi.NOTE_ON else -1), 0)
    # The strokes of a key that are still down form a queue, from `oldest` along `following`.
    oldest, newest = np.zeros(16 * 128, np.int32), np.zeros(16 * 128, np.int32)
    down, following = np.zeros(16 * 128, np.int32), np.zeros(len(events), np.int32)
    for index, event in enumerate(events):
        kind, first = event["status"] & 0xF0, (event["status"] & 0x0F) * 128
        key, mode = first + event["data1"], event["data1"] * (kind == midi.CONTROL_CHANGE)
        silences = mode == midi.ALL_SOUND_OFF or mode >= midi.ALL_NOTES_OFF
        if silences or kind in (midi.NOTE_ON, midi.NOTE_OFF):
            for own in range(first, first + 128) if silences else range(key, key + 1):
                if down[own] and (unreleased[own] or kind == midi.NOTE_OFF):
                    events[oldest[own]]["end_tick"] = event["tick"]
                    oldest[own], down[own] = following[oldest[own]], down[own] - 1
        if kind == midi.NOTE_ON:
            event["end_tick"] = events[-1]["tick"]
            if down[key]:
                following[newest[key]] = index
            else:
                oldest[key] = index
            newest[key], down[key] = index, down[key] + 1
