"""The format of a take: a type 1 MIDI file of three tracks, at a nominal 120 beats a minute.

The first has the keys, as key signatures, and a header. The second has what the player played,
with commands and incoming clock among the notes as private meta events. The third has the answers.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mido
import msgspec

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_whole
from sideman.models.music import midi
from sideman.models.music.keys import Key
from sideman.realtime.engine.commands import MusicalCommand
from sideman.realtime.engine.engine import TICKS_PER_S
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.engine.responder import Opening
from sideman.realtime.midi_file.track import MAX_FILE_BYTES
from sideman.realtime.takes.growing_file import PRIVATE_META, GrowingTrack, meta

FORMAT = 1
TICKS_PER_BEAT = TICKS_PER_S // 2

_TRACK_NAME, _TEMPO, _KEY_SIGNATURE = 0x03, 0x51, 0x59
_MICROSECONDS_PER_BEAT = 500_000
_HEADER, _COMMAND, _CLOCK = b"\x7dSideman take", b"\x7d\x01", b"\x7d\x02"


class _Format(msgspec.Struct, frozen=True):
    format: int


class Header(_Format, frozen=True):
    opening: Opening
    key_model: str = ""


@dataclass(frozen=True)
class Take:
    header: Header
    entries: list[tuple[float, Entry]]  # timed as the server timed them, from the opening's time
    end_s: float


def new_tracks(header: Header) -> tuple[GrowingTrack, GrowingTrack, GrowingTrack]:
    keys, player, sideman = tracks = GrowingTrack(), GrowingTrack(), GrowingTrack()
    for track, name in zip(tracks, (b"Keys", b"Player", b"Sideman"), strict=True):
        track.add(0, meta(_TRACK_NAME, name))
    keys.add(0, meta(_TEMPO, _MICROSECONDS_PER_BEAT.to_bytes(3)))
    keys.add(0, meta(PRIVATE_META, _HEADER + msgspec.json.encode(header)))
    return keys, player, sideman


def key_signature(key: Key) -> bytes:
    return meta(_KEY_SIGNATURE, bytes((key.sharps % 256, key.mode == "minor")))


def entry_event(entry: Entry) -> bytes:
    if not isinstance(entry, tuple):
        return meta(PRIVATE_META, _COMMAND + msgspec.json.encode(entry))
    return bytes(entry) if entry[0] < midi.SYSTEM else meta(PRIVATE_META, _CLOCK + bytes(entry))


def read_take(path: Path) -> Take | None:
    """None for any other MIDI file."""
    content = read_whole(path, MAX_FILE_BYTES)
    if _HEADER not in content:
        return None
    try:
        file = mido.MidiFile(file=io.BytesIO(content))
        tracks = file.tracks
        written = next(text for event in tracks[0] if (text := _private(event, _HEADER)))
        if msgspec.json.decode(written, type=_Format).format > FORMAT:
            raise SidemanError(f"{path} was recorded by a newer Sideman; upgrade to replay it.")
        if (file.ticks_per_beat, len(tracks)) != (TICKS_PER_BEAT, 3):
            raise ValueError("saved again by another program")
        header = msgspec.json.decode(written, type=Header)
        first_tick = round(header.opening.time_s * TICKS_PER_S)
        entries = list(_entries(tracks[1], first_tick))
    except (OSError, EOFError, ValueError, LookupError, StopIteration, mido.KeySignatureError):
        raise SidemanError(f"{path} is a take that has been damaged or edited.") from None
    last_tick = first_tick + sum(event.time for event in tracks[1])
    return Take(header, entries, last_tick / TICKS_PER_S)


def _entries(track: "mido.MidiTrack", tick: int) -> Iterator[tuple[float, Entry]]:
    commands: msgspec.json.Decoder[MusicalCommand] = msgspec.json.Decoder(MusicalCommand)
    for event in track:
        tick += event.time
        if not event.is_meta:
            yield tick / TICKS_PER_S, tuple(event.bytes())
        elif command := _private(event, _COMMAND):
            yield tick / TICKS_PER_S, commands.decode(command)
        elif clock := _private(event, _CLOCK):
            yield tick / TICKS_PER_S, tuple(mido.Message.from_bytes(clock).bytes())


def _private(event: "mido.MetaMessage", prefix: bytes) -> bytes:
    content = bytes(event.data) if event.type == "sequencer_specific" else b""
    return content.removeprefix(prefix) if content.startswith(prefix) else b""
