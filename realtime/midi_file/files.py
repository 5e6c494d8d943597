"""Reading and writing standard MIDI files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.overwriting import signed_midi
from sideman.models.files.storage import read_whole, write_whole
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.midi import PEDALS
from sideman.models.music.performance import Performance, part_channels
from sideman.models.music.tempo_map import DEFAULT_PERIOD_S, TempoMap
from sideman.realtime.midi_file.beats import TimedMetas, beat_map_of, conductor
from sideman.realtime.midi_file.chunks import split_chunks
from sideman.realtime.midi_file.metas import PLAYER_TRACK, Metas
from sideman.realtime.midi_file.parts import performance_of
from sideman.realtime.midi_file.setups import Setups
from sideman.realtime.midi_file.track import MAX_FILE_BYTES, UnreadableError, read_tracks

_WRITTEN_TICKS_PER_QUARTER = 960


class FileMusic(NamedTuple):
    performance: Performance
    beats: BeatMap  # in 4/4 and at 120 wherever the file says nothing
    declares_metre: bool
    declares_tempo: bool


def read_performance(
    path: Path,
    controllers: tuple[int, ...] = PEDALS,
    *,
    channels: Sequence[int] = (),
    player_only: bool = True,
) -> Performance:
    """The pitched notes and pedals of a file, timed in its own seconds.

    `channels` count from 1, and none means all. Of a take, `player_only` leaves Sideman out.
    """
    return _read(path, controllers, channels, player_only)[0]


def read_with_tempo(path: Path) -> tuple[Performance, TempoMap]:
    """The performance, and where the file's own quarter notes fall in it."""
    performance, metas = _read(path)
    return performance, metas.tempo_map


def read_with_beats(path: Path) -> FileMusic:
    performance, metas = _read(path)
    with _naming(path):
        beats = beat_map_of(signatures := metas.signatures(), metas.tempo_map, performance.end_s)
    return FileMusic(performance, beats, bool(signatures), metas.declares_tempo)


def write_performance(
    path: Path,
    performance: Performance,
    period_s: float = DEFAULT_PERIOD_S,
    *,
    beats: BeatMap | None = None,
    markers: Sequence[tuple[float, str]] = (),
    channels: Sequence[int] = (),
    programs: Sequence[int] = (),
    signed: bool = False,
) -> None:
    """Write a track for each part, whole or not at all, on `beats` or else at one tempo.

    `channels` and `programs` go by part and count from 1; program 0 leaves the sound alone.
    """
    if beats is None:
        tempo = mido.MetaMessage("set_tempo", tempo=round(period_s * 1e6))
        metas, tempo_map = [(0, tempo)], TempoMap.from_changes([0], [tempo.tempo / 1e6])
    else:
        metas, tempo_map = conductor(beats, _WRITTEN_TICKS_PER_QUARTER)
    for time_s, text in markers:
        metas.append(
            (_ticks(max(time_s, 0.0), tempo_map).item(), mido.MetaMessage("marker", text=text))
        )
    file = mido.MidiFile(ticks_per_beat=_WRITTEN_TICKS_PER_QUARTER, charset="utf-8")
    file.add_track().extend(_with_waits(metas))
    names = performance.part_names
    for part in range(max(int(performance.notes["part"].max(initial=0)) + 1, len(names))):
        track = file.add_track(names[part] if part < len(names) else None)
        channel = channels[part] - 1 if part < len(channels) else int(part_channels(np.array(part)))
        if part < len(programs) and programs[part]:
            track.append(
                mido.Message("program_change", channel=channel, program=programs[part] - 1)
            )
        track += _messages(performance, part, channel, tempo_map)
    file.save(file=(saved := io.BytesIO()))
    write_whole(path, signed_midi(saved.getvalue()) if signed else saved.getvalue())


def _read(
    path: Path,
    controllers: tuple[int, ...] = PEDALS,
    channels: Sequence[int] = (),
    player_only: bool = True,
) -> tuple[Performance, Metas]:
    with _naming(path):
        chunks = split_chunks(read_whole(path, MAX_FILE_BYTES))
        events = read_tracks(chunks.tracks, chunks.in_sequence)
        metas = Metas(chunks, events)
        if metas.is_take and player_only:
            if PLAYER_TRACK not in metas.names:
                raise UnreadableError(f"it is a take, but has no track named {PLAYER_TRACK}")
            events = events.compress(np.equal(metas.names, PLAYER_TRACK)[events["track"]])
        setups = Setups(chunks.tracks, metas, events)
        if channels:
            events = events.compress(np.isin((events["status"] & 0x0F) + 1, channels))
        return performance_of(events, metas, setups, controllers), metas


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise SidemanError(f"Cannot read {path}: {error}.") from error


def _ticks(times_s: ArrayLike, tempo_map: TempoMap) -> NDArray[np.int64]:
    return np.asarray(np.rint(tempo_map.beats_at(times_s) * _WRITTEN_TICKS_PER_QUARTER), np.int64)


def _with_waits(metas: TimedMetas) -> Iterator["mido.MetaMessage"]:
    last_tick = 0
    for tick, meta in sorted(metas, key=lambda own: own[0]):
        meta.time, last_tick = tick - last_tick, tick
        yield meta


def _messages(
    performance: Performance, part: int, channel: int, tempo_map: TempoMap
) -> Iterator["mido.Message"]:
    notes, pedals = performance.notes, performance.pedals
    is_own = pedals["status"] & 0x0F == part_channels(np.array(part))
    messages = Performance(notes[notes["part"] == part], pedals[is_own]).messages()
    waits = np.diff(_ticks(messages["time_s"], tempo_map), prepend=0).tolist()
    for (_, status, *data), wait in zip(messages.tolist(), waits, strict=True):
        yield mido.Message.from_bytes([status & 0xF0 | channel, *data], wait)
