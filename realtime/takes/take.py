"""The format of a take: a type 1 MIDI file.

The first track has the header, the keys as key signatures and the chords as markers. "Player" has
what the player played, with commands and incoming clock among the notes as private meta events.
Commands are in their documented JSON form. Each of Sideman's parts has a track after that.
"""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import mido
import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_whole
from sideman.models.music import midi
from sideman.models.music.keys import Key
from sideman.models.music.tempo_map import TempoMap
from sideman.realtime.engine.commands import FollowLink, MusicalCommand
from sideman.realtime.engine.engine import TICKS_PER_S
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.schedule import TRACK_NAMES
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.midi_file.metas import PLAYER_TRACK, TAKE_MARK
from sideman.realtime.midi_file.track import MAX_FILE_BYTES
from sideman.realtime.takes.growing_file import PRIVATE_META, GrowingTrack, meta
from sideman.realtime.takes.header import FORMAT, TakeFormat, TakeHeader

TICKS_PER_BEAT = TICKS_PER_S // 2  # while it is being recorded, at 120 beats a minute
KEYS_TRACK = "Keys"

_TRACK_NAME, _MARKER, _KEY_SIGNATURE = 0x03, 0x06, 0x59
_COMMAND, _CLOCK, _EARLIER = b"\x7d\x01", b"\x7d\x02", b"\x7d\x03"
_LONGEST_META = 2**15  # bytes; some readers refuse a long event
_SIGNS_OF_DAMAGE = OSError, EOFError, ValueError, LookupError, StopIteration, ArithmeticError


@dataclass(frozen=True)
class Take:
    """Timed as the server timed it."""

    opening: Opening
    model_files: dict[str, str]  # by their settings
    entries: list[tuple[float, Entry]]  # from the opening, which may be before `start_s`
    start_s: float
    end_s: float
    answer_pitches: list[int] | None  # None if their track has been deleted


class SongSoFar:
    """What a take that began now would need, to be replayed: the song's opening and entries."""

    def __init__(self, opening: Opening) -> None:
        self.opening, self.track = opening, GrowingTrack()

    def add(self, time_s: float, entry: Entry) -> None:
        self.track.add(round((time_s - self.opening.time_s) * TICKS_PER_S), entry_event(entry))


def new_tracks(header: TakeHeader, earlier: bytes) -> dict[str, GrowingTrack]:
    """`earlier` is the events of a `SongSoFar`."""
    tracks = {name: GrowingTrack() for name in (KEYS_TRACK, PLAYER_TRACK, *TRACK_NAMES.values())}
    for name, track in tracks.items():
        track.add(0, meta(_TRACK_NAME, name.encode()))
    tracks[KEYS_TRACK].add(0, meta(PRIVATE_META, TAKE_MARK + msgspec.json.encode(header)))
    packed = zlib.compress(earlier)
    for at in range(0, len(packed), _LONGEST_META):
        tracks[KEYS_TRACK].add(0, meta(PRIVATE_META, _EARLIER + packed[at : at + _LONGEST_META]))
    return tracks


def key_signature(key: Key) -> bytes:
    return meta(_KEY_SIGNATURE, bytes((key.sharps % 256, key.mode == "minor")))


def marker(text: str) -> bytes:
    return meta(_MARKER, text.encode())


def entry_event(entry: Entry) -> bytes:
    if not isinstance(entry, tuple):
        return meta(PRIVATE_META, _COMMAND + msgspec.json.encode(entry))
    return bytes(entry) if entry[0] < midi.SYSTEM else meta(PRIVATE_META, _CLOCK + bytes(entry))


def read_take(path: Path) -> Take | None:
    """None for any other MIDI file."""
    content = read_whole(path, MAX_FILE_BYTES)
    if TAKE_MARK not in content:
        return None
    try:
        return _take(path, mido.MidiFile(file=io.BytesIO(content)))
    except (*_SIGNS_OF_DAMAGE, zlib.error, mido.KeySignatureError):
        raise SidemanError(f"{path} is a take that has been damaged or edited.") from None


def _take(path: Path, file: "mido.MidiFile") -> Take:
    first, tracks = file.tracks[0], {track.name: track for track in file.tracks}
    written = next(text for event in first if (text := _private(event, TAKE_MARK)))
    if msgspec.json.decode(written, type=TakeFormat).format > FORMAT:
        raise SidemanError(f"{path} was recorded by a newer Sideman; upgrade to replay it.")
    header = msgspec.json.decode(written, type=TakeHeader)
    opening, player = header.opening.for_engine(), tracks[PLAYER_TRACK]
    start_s = header.start_s or opening.time_s
    entries: list[tuple[float, Entry]] = []
    if packed := b"".join(_private(event, _EARLIER) for event in first):
        earlier = _as_track(zlib.decompressobj().decompress(packed, MAX_FILE_BYTES))
        entries += _entries(earlier, opening.time_s + _ticks(earlier) / TICKS_PER_S)
    times_s = start_s + _tempo_map(file).seconds_at(_ticks(player) / file.ticks_per_beat)
    entries += _entries(player, times_s)
    line = tracks.get(TRACK_NAMES["answer"])
    pitches = (
        None
        if line is None
        else [own.note for own in line if own.type == "note_on" and own.velocity]
    )
    files = {"key_model": header.key_model, **header.other_models}
    return Take(opening, files, entries, start_s, times_s.item(-1), pitches)


def _as_track(events: bytes) -> "mido.MidiTrack":
    header = b"MThd\0\0\0\6\0\0\0\1\0\1MTrk" + len(events).to_bytes(4)
    return mido.MidiFile(file=io.BytesIO(header + events)).tracks[0]


def _ticks(track: "mido.MidiTrack") -> NDArray[np.int64]:
    return np.cumsum([event.time for event in track], dtype=np.int64)


def _tempo_map(file: "mido.MidiFile") -> TempoMap:
    changes = [
        (tick / file.ticks_per_beat, event.tempo / 1e6)
        for tick, event in zip(_ticks(file.tracks[0]), file.tracks[0], strict=True)
        if event.type == "set_tempo"
    ]
    return TempoMap.from_changes(*np.reshape(changes, (-1, 2)).T)


def _entries(
    track: "mido.MidiTrack", times_s: NDArray[np.float64]
) -> Iterator[tuple[float, Entry]]:
    exact_s = np.rint(times_s * TICKS_PER_S) / TICKS_PER_S
    for time_s, event in zip(exact_s.tolist(), track, strict=True):
        if not event.is_meta:
            yield time_s, tuple(event.bytes())
        elif command := _private(event, _COMMAND):
            yield time_s, _command(command)
        elif clock := _private(event, _CLOCK):
            yield time_s, tuple(mido.Message.from_bytes(clock).bytes())


def _command(written: bytes) -> Entry:
    fields = msgspec.json.decode(written, type=dict[str, Any])
    with suppress(SidemanError):
        if fields.get("key"):  # format 1 may have "a" for A major
            fields["key"] = str(Key.parse(str(fields["key"])))
    return cast(Entry, msgspec.convert(fields, MusicalCommand | FollowLink))


def _private(event: "mido.MetaMessage", prefix: bytes) -> bytes:
    content = bytes(event.data) if event.type == "sequencer_specific" else b""
    return content.removeprefix(prefix) if content.startswith(prefix) else b""
