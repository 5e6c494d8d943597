"""From a file's events to its parts, with their notes and pedals."""

import numpy as np
from numpy.typing import NDArray

from sideman.models.music import midi
from sideman.models.music.performance import MESSAGE, NOTE, Messages, Performance, part_channels
from sideman.realtime.midi_file.metas import Metas
from sideman.realtime.midi_file.setups import Setups
from sideman.realtime.midi_file.track import (
    MAX_HOURS,
    MAX_NOTES,
    MAX_PEDAL_MOVES,
    Events,
    UnreadableError,
    check_count,
)


def performance_of(
    events: Events, metas: Metas, setups: Setups, controllers: tuple[int, ...]
) -> Performance:
    kinds = events["status"] & 0xF0
    onsets = events.compress(kinds == midi.NOTE_ON)
    check_count(len(onsets), MAX_NOTES, "notes")
    pitches = onsets["data1"] + setups.transpositions(onsets)
    notes = np.zeros(len(onsets), NOTE)
    notes["onset_s"], notes["release_s"] = metas.seconds_at((onsets["tick"], onsets["end_tick"]))
    notes["pitch"], notes["velocity"], notes["part"] = pitches, onsets["data2"], _lanes(onsets)
    order = np.lexsort((notes["part"], onsets["tick"]))
    notes = notes.take(order[((pitches >= 0) & (pitches <= 127))[order]])
    lanes = np.flatnonzero(np.bincount(notes["part"]))
    notes["part"] = np.searchsorted(lanes, notes["part"])
    wires = [(metas.ports[lane // 16], lane % 16) for lane in lanes.tolist()]
    controls = events.compress(kinds == midi.CONTROL_CHANGE)
    pedals = _pedals(controls, controllers, wires, metas)
    performance = Performance(notes, pedals, tuple(metas.names[lane // 16] for lane in lanes))
    if max(performance.end_s, pedals["time_s"].max(initial=0)) > MAX_HOURS * 3600:
        raise UnreadableError(f"it lasts longer than the limit of {MAX_HOURS} hours")
    return performance


def _lanes(events: Events) -> NDArray[np.int16]:
    """A number for each channel of each track."""
    return np.asarray(16 * events["track"] + (events["status"] & 0x0F))


def _pedals(
    controls: Events, controllers: tuple[int, ...], wires: list[tuple[int, int]], metas: Metas
) -> Messages:
    """A pedal holds every part on its port and channel, whichever track it was written in."""
    if not (len(controls) and wires):
        return np.empty(0, MESSAGE)
    moves = controls.compress(np.equal.outer(controllers, controls["data1"]).any(axis=0))
    ports, channels = np.take(metas.ports, moves["track"]), moves["status"] & 0x0F
    on_wire = {own: np.flatnonzero((ports == own[0]) & (channels == own[1])) for own in set(wires)}
    counts = [len(on_wire[wire]) for wire in wires]
    check_count(sum(counts), MAX_PEDAL_MOVES, "pedal moves")
    moves = moves.take(np.concatenate([on_wire[wire] for wire in wires]))
    pedals = np.zeros(len(moves), MESSAGE)
    pedals["time_s"] = metas.seconds_at(moves["tick"])
    pedals["status"] = midi.CONTROL_CHANGE | np.repeat(part_channels(np.arange(len(wires))), counts)
    pedals["data1"], pedals["data2"] = moves["data1"], moves["data2"]
    return pedals.take(np.argsort(moves["tick"], kind="stable"))
