"""Reading and writing standard MIDI files."""

import io
from pathlib import Path

import numpy as np
import symusic

from sideman.models.errors import SidemanError
from sideman.models.performance import (
    CONTROL_CHANGE,
    DAMPER,
    MESSAGE,
    NOTE,
    SOSTENUTO,
    Performance,
    part_channels,
)
from sideman.models.storage import write_whole
from sideman.models.tempo_map import TempoMap


def read_performance(path: Path) -> Performance:
    """The pitched notes and pedals of a file, timed in its own seconds."""
    try:
        score = symusic.Score.from_midi(path.read_bytes(), sanitize_data=True).to("second")
    except (OSError, RuntimeError) as error:
        raise SidemanError(f"Cannot read {path}: {error}.") from error
    tracks = [track for track in score.tracks if not track.is_drum]
    notes, pedals = [np.empty(0, NOTE)], [np.empty(0, MESSAGE)]
    for part, track in enumerate(tracks):
        read = track.notes.numpy()
        played = np.zeros(len(read["time"]), NOTE)
        played["onset_s"], played["release_s"] = read["time"], read["time"] + read["duration"]
        played["pitch"], played["velocity"], played["part"] = read["pitch"], read["velocity"], part
        notes.append(played)
        read = track.controls.numpy()
        moved = np.zeros(len(read["time"]), MESSAGE)
        moved["time_s"], moved["data1"], moved["data2"] = (
            read["time"],
            read["number"],
            read["value"],
        )
        moved["status"] = CONTROL_CHANGE | part_channels(np.array(part))
        pedals.append(moved[np.isin(moved["data1"], (DAMPER, SOSTENUTO))])
    all_notes, all_pedals = np.concatenate(notes, dtype=NOTE), np.concatenate(pedals, dtype=MESSAGE)
    return Performance(
        all_notes[np.argsort(all_notes["onset_s"], kind="stable")],
        all_pedals[np.argsort(all_pedals["time_s"], kind="stable")],
        tuple(track.name for track in tracks),
    )


def read_with_tempo(path: Path) -> tuple[Performance, TempoMap]:
    """The performance, and where the file's own beats fall in it."""
    performance = read_performance(path)
    score = symusic.Score.from_midi(path.read_bytes(), sanitize_data=True)
    tempos = score.tempos.numpy()
    return performance, TempoMap.from_changes(tempos["time"] / score.tpq, tempos["mspq"] / 1e6)


def write_performance(path: Path, performance: Performance) -> None:
    """Write the notes and pedals, whole or not at all."""
    import mido

    messages = performance.messages()
    deltas = np.diff(np.rint(messages["time_s"] * 1920).astype(int), prepend=0)
    track = mido.MidiTrack(
        mido.Message.from_bytes(message[1:], delta)
        for message, delta in zip(messages.tolist(), deltas.tolist(), strict=True)
    )
    content = io.BytesIO()
    mido.MidiFile(ticks_per_beat=960, tracks=[track]).save(file=content)
    write_whole(path, content.getvalue())
