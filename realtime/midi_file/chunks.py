"""Cutting a file into its header and tracks."""

import re
import struct
from typing import NamedTuple

from sideman.realtime.midi_file.track import END_OF_TRACK, MAX_TRACKS, UnreadableError, check_count

CHUNK = struct.Struct(">4sL")  # name, length
HEADER = struct.Struct(">4sLHHH")  # the same, then type, number of tracks and time division

_WRAPPER_BYTES = 1024  # RIFF and MacBinary both put a short header before the file itself
_FRAMES_PER_S = {24: 24.0, 25: 25.0, 29: 30_000 / 1001, 30: 30.0}
_CHUNK_NAME = re.compile(rb"[A-Za-z][ -~]{3}")


class Chunks(NamedTuple):
    tracks: list[bytes]
    in_sequence: bool  # type 2: its tracks are played one after another
    ticks_per_beat: int  # 0 in SMPTE time
    ticks_per_s: float  # 0 in metrical time


def split_chunks(content: bytes) -> Chunks:
    if not content:
        raise UnreadableError("it is empty")
    start = content.find(b"MThd", 0, _WRAPPER_BYTES)
    if start < 0:
        raise UnreadableError("it is not a MIDI file")
    if len(content) < start + HEADER.size:
        raise UnreadableError("it is cut short in its header")
    _, length, file_type, track_count, division = HEADER.unpack_from(content, start)
    ticks_per_beat, ticks_per_s = division, 0.0
    if division >= 0x8000:  # a negative frame rate, then the ticks in a frame
        frames_per_s = _FRAMES_PER_S.get(256 - (division >> 8), 0.0)
        ticks_per_beat, ticks_per_s = 0, frames_per_s * (division & 0xFF)
    if length < 6 or file_type > 2 or not (ticks_per_beat or ticks_per_s):
        raise UnreadableError("its header is damaged")
    tracks = _tracks(content, start + CHUNK.size + length, track_count)
    return Chunks(tracks, file_type == 2, ticks_per_beat, ticks_per_s)


def _tracks(content: bytes, at: int, promised: int) -> list[bytes]:
    tracks: list[bytes] = []
    chunk_count = 0
    while at + CHUNK.size <= len(content):
        name, length = CHUNK.unpack_from(content, at)
        if name == b"MThd" or not _CHUNK_NAME.fullmatch(name):
            break  # padding, or another file
        chunk_count += 1
        check_count(chunk_count, MAX_TRACKS, "tracks")
        start, at = at + CHUNK.size, at + CHUNK.size + length
        if name != b"MTrk":
            continue
        if not content.endswith(END_OF_TRACK, start, at):
            if at > len(content):
                raise UnreadableError(f"it is cut short in track {len(tracks) + 1}")
            if len(tracks) + 1 >= promised and not content.startswith(b"MTrk", at):
                at = len(content)  # a recorder that was killed had yet to fill in the length
        elif at > len(content) and b"MTrk" in content[start:]:
            raise UnreadableError(f"the length of track {len(tracks) + 1} is damaged")
        tracks.append(content[start:at])
    if len(tracks) < promised:
        raise UnreadableError(
            f"it is cut short or damaged after {len(tracks)} of {promised} tracks"
        )
    return tracks
