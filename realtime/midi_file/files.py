"""Reading and writing standard MIDI files."""

import io
from pathlib import Path

import mido
import numpy as np

from sideman.models.errors import SidemanError
from sideman.models.files.overwriting import signed_midi
from sideman.models.files.storage import read_whole, write_whole
from sideman.models.music.midi import PEDALS
from sideman.models.music.performance import Performance, part_channels
from sideman.models.music.tempo_map import DEFAULT_PERIOD_S, TempoMap
from sideman.realtime.midi_file.chunks import split_chunks
from sideman.realtime.midi_file.metas import Metas
from sideman.realtime.midi_file.parts import performance_of
from sideman.realtime.midi_file.setups import Setups
from sideman.realtime.midi_file.track import MAX_FILE_BYTES, UnreadableError, read_tracks

_WRITTEN_TICKS_PER_BEAT = 960


def read_performance(path: Path, controllers: tuple[int, ...] = PEDALS) -> Performance:
    """The pitched notes and pedals of a file, timed in its own seconds."""
    return _read(path, controllers)[0]


def read_with_tempo(path: Path) -> tuple[Performance, TempoMap]:
    """The performance, and where the file's own quarter notes fall in it."""
    performance, metas = _read(path, PEDALS)
    return performance, metas.tempo_map


def write_performance(
    path: Path,
    performance: Performance,
    period_s: float = DEFAULT_PERIOD_S,
    *,
    signed: bool = False,
) -> None:
    """Write a track for each part, whole or not at all. A beat of the file lasts `period_s`."""
    tempo = mido.MetaMessage("set_tempo", tempo=round(period_s * 1e6))
    tempo_map = TempoMap.from_changes([0], [tempo.tempo / 1e6])
    file = mido.MidiFile(ticks_per_beat=_WRITTEN_TICKS_PER_BEAT, charset="utf-8")
    file.add_track().append(tempo)
    for part in range(int(performance.notes["part"].max(initial=0)) + 1):
        track = file.add_track("".join(performance.part_names[part : part + 1]))
        track += _messages(performance, part, tempo_map)
    file.save(file=(saved := io.BytesIO()))
    write_whole(path, signed_midi(saved.getvalue()) if signed else saved.getvalue())


def _read(path: Path, controllers: tuple[int, ...]) -> tuple[Performance, Metas]:
    try:
        chunks = split_chunks(read_whole(path, MAX_FILE_BYTES))
        events = read_tracks(chunks.tracks, chunks.in_sequence)
        metas = Metas(chunks, events)
        setups = Setups(chunks.tracks, metas.ports, events)
        return performance_of(events, metas, setups, controllers), metas
    except UnreadableError as error:
        raise SidemanError(f"Cannot read {path}: {error}.") from error


def _messages(performance: Performance, part: int, tempo_map: TempoMap) -> list["mido.Message"]:
    notes, pedals = performance.notes, performance.pedals
    is_own = pedals["status"] & 0x0F == part_channels(np.array(part))
    messages = Performance(notes[notes["part"] == part], pedals[is_own]).messages()
    ticks = np.rint(tempo_map.beats_at(messages["time_s"]) * _WRITTEN_TICKS_PER_BEAT).astype(int)
    waits = np.diff(ticks, prepend=0).tolist()
    return [
        mido.Message.from_bytes(row[1:], wait)
        for row, wait in zip(messages.tolist(), waits, strict=True)
    ]
