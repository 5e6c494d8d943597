"""A standard MIDI file that is whole at every instant, while all of its tracks grow.

Each track ends in a meta event that is only padding. Appending is one write over the start of
it, which needs no new disk space. When a track runs out, the file is replaced by a roomier one.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mido.midifiles.meta import encode_variable_int

from sideman.models.errors import SidemanError
from sideman.models.files.storage import write_whole
from sideman.models.music import midi

PRIVATE_META = 0x7F  # "sequencer-specific", which other programs skip
PADDING = b"\x7d\x00"  # 7D is the manufacturer's number that is kept for non-commercial use

_END_OF_TRACK = b"\x00\xff\x2f\x00"
_LONGEST_DELTA = 0x0FFFFFFF
_LEAST_PADDING = 2**14  # from here up to 2 MB, its length is always written in three bytes
_LEAST_ROOM, _MOST_ROOM = 2**15, 2**19


def meta(kind: int, content: bytes) -> bytes:
    return bytes((0xFF, kind, *encode_variable_int(len(content)))) + content


@dataclass
class GrowingTrack:
    unwritten: bytearray = field(default_factory=bytearray)
    offset: int = 0  # of its events in the file
    size: int = 0  # of the events that have been written
    room: int = 0  # after them, up to the end of the track
    _tick: int = 0
    _held: set[bytes] = field(default_factory=set)  # the note-offs that are still to come

    def add(self, tick: int, event: bytes) -> None:
        while tick - self._tick > _LONGEST_DELTA:
            self.add(self._tick + _LONGEST_DELTA, meta(PRIVATE_META, PADDING))
        self.unwritten += self._delta(tick) + event
        self._tick = max(tick, self._tick)
        if event[0] & 0xF0 in (midi.NOTE_ON, midi.NOTE_OFF):
            release = bytes((midi.NOTE_OFF | event[0] & 0x0F, event[1], 0))
            (self._held.discard if event[0] & 0xF0 == midi.NOTE_OFF else self._held.add)(release)

    def ending(self, tick: int) -> bytes:
        """What closes the track for now: some readers drop a note that has no release."""
        return self._delta(tick) + b"".join(release + b"\x00" for release in sorted(self._held))

    def _delta(self, tick: int) -> bytes:
        return bytes(encode_variable_int(min(max(0, tick - self._tick), _LONGEST_DELTA)))


class GrowingFile:
    """Methods raise SidemanError if the disk fails, and leave the file as it last was."""

    def __init__(self, path: Path, tracks: Sequence[GrowingTrack], ticks_per_beat: int) -> None:
        self._path, self._tracks = path, tracks
        self._header = b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), ticks_per_beat)

    def flush(self, tick: int) -> None:
        """Write all that has been added, and end every track at `tick`."""
        tails = [track.unwritten + track.ending(tick) for track in self._tracks]
        pairs = list(zip(self._tracks, tails, strict=True))
        if any(track.room - len(tail) < _LEAST_PADDING + 5 for track, tail in pairs):
            self._make_room(tick)
            return
        try:
            with self._path.open("r+b", buffering=0) as file:
                for track, tail in pairs:
                    file.seek(track.offset + track.size)
                    file.write(tail + _padding_start(track.room - len(tail)))
                    track.size += len(track.unwritten)
                    track.room -= len(track.unwritten)
                    track.unwritten.clear()
        except OSError as error:
            raise SidemanError(f"Cannot write {self._path}: {error.strerror}.") from error

    def close(self, tick: int) -> bytes:
        """Returns the file as it would be with no room left in it."""
        self.flush(tick)
        return self._laid_out(tick, is_last=True)[0]

    def _make_room(self, tick: int) -> None:
        content, places = self._laid_out(tick, is_last=False)
        replace_take(self._path, content)
        for track, place in zip(self._tracks, places, strict=True):
            track.offset, track.size, track.room = place
            track.unwritten.clear()

    def _laid_out(self, tick: int, is_last: bool) -> tuple[bytes, list[tuple[int, int, int]]]:
        try:
            old = self._path.read_bytes()
        except OSError as error:
            raise SidemanError(f"Cannot write {self._path}: {error.strerror}.") from error
        new, places = bytearray(self._header), []
        for track in self._tracks:
            events = old[track.offset : track.offset + track.size] + track.unwritten
            tail = track.ending(tick)
            if is_last:
                tail += meta(PRIVATE_META, PADDING)
            else:
                room = min(max(len(events), _LEAST_ROOM), _MOST_ROOM)
                tail += _padding_start(room).ljust(room, b"\x00")
            new += b"MTrk" + struct.pack(">I", len(events) + len(tail) + len(_END_OF_TRACK))
            places.append((len(new), len(events), len(tail)))
            new += events + tail + _END_OF_TRACK
        return bytes(new), places


def replace_take(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except SidemanError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        # Windows renames nothing over a file that another program has open, but lets it be written.
        try:
            with path.open("r+b") as file:
                file.write(content)
                file.truncate()
        except OSError:
            raise error from None


def _padding_start(size: int) -> bytes:
    """The first bytes of a meta event that is `size` bytes long in all."""
    return bytes((0xFF, PRIVATE_META, *encode_variable_int(size - 5))) + PADDING
