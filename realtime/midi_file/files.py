"""Reading and writing standard MIDI files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic

from sideman.models.errors import SidemanError
from sideman.models.files.overwriting import signed_midi
from sideman.models.files.storage import read_whole, write_whole
from sideman.models.music.midi import CONTROL_CHANGE
from sideman.models.music.performance import (
    MESSAGE,
    NOTE,
    Messages,
    Notes,
    Performance,
    part_channels,
)
from sideman.models.music.tempo_map import DEFAULT_PERIOD_S, Floats, TempoMap
from sideman.realtime.midi_file.chunks import Chunks, split_chunks
from sideman.realtime.midi_file.clock import Clock
from sideman.realtime.midi_file.drums import Drums
from sideman.realtime.midi_file.quick import read_quickly
from sideman.realtime.midi_file.track import (
    MAX_FILE_BYTES,
    MAX_HOURS,
    MAX_NOTES,
    MAX_PEDAL_MOVES,
    PEDALS,
    Columns,
    Track,
    UnreadableError,
    check_count,
)

_WRITTEN_TICKS_PER_BEAT = 960
_PORT_META = re.compile(rb"\xff\x21\x01(.)", re.DOTALL)  # how a file gets past 16 channels


class _Part(NamedTuple):
    name: str
    wire: tuple[int, int]  # port and channel
    notes: Columns


def read_performance(path: Path, controllers: tuple[int, ...] = PEDALS) -> Performance:
    """The pitched notes and pedals of a file, timed in its own seconds."""
    return read_with_tempo(path, controllers)[0]


def read_with_tempo(
    path: Path, controllers: tuple[int, ...] = PEDALS
) -> tuple[Performance, TempoMap]:
    """The performance, and where the file's own beats fall in it."""
    try:
        return _read(read_whole(path, MAX_FILE_BYTES), controllers)
    except UnreadableError as error:
        raise SidemanError(f"Cannot read {path}: {error}.") from error


def write_performance(
    path: Path,
    performance: Performance,
    period_s: float = DEFAULT_PERIOD_S,
    *,
    signed: bool = False,
) -> None:
    """Write a track for each part, whole or not at all. A beat of the file lasts `period_s`."""
    period_us = round(period_s * 1e6)

    def ticks(times_s: Floats) -> Columns:
        return np.rint(times_s * (_WRITTEN_TICKS_PER_BEAT * 1e6 / period_us)).astype(np.int64)

    score = symusic.Score(_WRITTEN_TICKS_PER_BEAT)
    score.tempos.append(symusic.Tempo(0, mspq=period_us))
    for part in range(int(performance.notes["part"].max(initial=0)) + 1):
        # symusic gives the tracks their channels just as `part_channels` does.
        track = symusic.Track("".join(performance.part_names[part : part + 1]))
        notes = performance.notes[performance.notes["part"] == part]
        onsets, releases = ticks(notes["onset_s"]), ticks(notes["release_s"])
        track.notes = symusic.Note.from_numpy(
            onsets, releases - onsets, notes["pitch"], notes["velocity"]
        )
        pedals = performance.pedals
        pedals = pedals[pedals["status"] & 0x0F == part_channels(np.array(part))]
        track.controls = symusic.ControlChange.from_numpy(
            ticks(pedals["time_s"]), pedals["data1"], pedals["data2"]
        )
        score.tracks.append(track)
    content = score.dumps_midi()
    write_whole(path, signed_midi(content) if signed else content)


def _read(content: bytes, controllers: tuple[int, ...]) -> tuple[Performance, TempoMap]:
    chunks = split_chunks(content)
    tracks = list(_tracks(chunks, controllers))
    ports = [found[1][0] if (found := _PORT_META.search(one)) else 0 for one in chunks.tracks]
    drums = Drums(content, zip(ports, tracks, strict=True))
    parts: list[_Part] = []
    pedalling: dict[tuple[int, int], list[Columns]] = {}
    for port, track in zip(ports, tracks, strict=True):
        for channel in track.channels:
            wire = port, channel.number
            if (notes := drums.without(*wire, channel.notes)).size:
                parts.append(_Part(track.name, wire, notes))
            if channel.pedals.size:
                pedalling.setdefault(wire, []).append(channel.pedals)
    clock = Clock(chunks, tracks)
    performance = Performance(
        _notes(parts, clock), _pedals(parts, pedalling, clock), tuple(part.name for part in parts)
    )
    if max(performance.end_s, performance.pedals["time_s"].max(initial=0)) > MAX_HOURS * 3600:
        raise UnreadableError(f"it lasts longer than the limit of {MAX_HOURS} hours")
    return performance, clock.tempo_map


def _tracks(chunks: Chunks, controllers: tuple[int, ...]) -> Iterator[Track]:
    start_tick = note_count = 0
    for events in chunks.tracks:
        if (track := read_quickly(events, controllers)) is None:
            # Few files need it, and its library takes as long to import as many files to read.
            from sideman.realtime.midi_file.careful import read_carefully

            track = read_carefully(events, controllers)
        note_count += sum(channel.notes.shape[1] for channel in track.channels)
        check_count(note_count, MAX_NOTES, "notes")
        if chunks.in_sequence:
            track = track.starting_at(start_tick)
            start_tick = track.end_tick
        yield track


def _notes(parts: list[_Part], clock: Clock) -> Notes:
    if not parts:
        return np.empty(0, NOTE)
    columns = np.concatenate([part.notes for part in parts], axis=1)
    order = np.argsort(columns[0], kind="stable")
    columns = columns.take(order, axis=1)
    notes = np.zeros(len(order), NOTE)
    notes["onset_s"], notes["release_s"] = clock.seconds_at(columns[:2])
    notes["pitch"], notes["velocity"] = columns[2:]
    notes["part"] = np.repeat(np.arange(len(parts)), [p.notes.shape[1] for p in parts])[order]
    return notes


def _pedals(
    parts: list[_Part], pedalling: dict[tuple[int, int], list[Columns]], clock: Clock
) -> Messages:
    """A pedal holds every part on its channel, whichever track it was written in."""
    held = [
        (number, moves)
        for number, part in enumerate(parts)
        for moves in pedalling.get(part.wire, ())
    ]
    if not held:
        return np.empty(0, MESSAGE)
    counts = [moves.shape[1] for _, moves in held]
    check_count(sum(counts), MAX_PEDAL_MOVES, "pedal moves")
    columns = np.concatenate([moves for _, moves in held], axis=1)
    order = np.argsort(columns[0], kind="stable")
    ticks, controllers, values = columns.take(order, axis=1)
    channels = np.repeat(part_channels(np.array([number for number, _ in held])), counts)
    pedals = np.zeros(len(order), MESSAGE)
    pedals["time_s"], pedals["status"] = clock.seconds_at(ticks), CONTROL_CHANGE | channels[order]
    pedals["data1"], pedals["data2"] = controllers, values
    return pedals
