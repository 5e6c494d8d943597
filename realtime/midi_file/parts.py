"""From a file's events to its parts, with their notes and pedals."""

from collections import defaultdict
from itertools import groupby

import numpy as np

from sideman.models.listening.false_notes import is_ghost, is_keyswitch
from sideman.models.music import midi
from sideman.models.music.performance import (
    MESSAGE,
    NOTE,
    Messages,
    Notes,
    Performance,
    part_channels,
)
from sideman.realtime.midi_file.metas import Metas
from sideman.realtime.midi_file.setups import Setups
from sideman.realtime.midi_file.tidy import are_dealt, is_kit_name, without_doubles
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
    notes = _notes(events.compress(kinds == midi.NOTE_ON), metas, setups)
    channels = _join_lanes(notes, metas, setups)
    notes = without_doubles(notes)
    parts = np.flatnonzero(np.bincount(notes["part"])).tolist()
    notes["part"] = np.searchsorted(parts, notes["part"])
    wires = [
        (number, (metas.ports[part // 16], channel))
        for number, part in enumerate(parts)
        for channel in channels[part]
    ]
    controls = events.compress(kinds == midi.CONTROL_CHANGE)
    pedals = _pedals(controls, controllers, wires, metas)
    performance = Performance(notes, pedals, tuple(metas.names[part // 16] for part in parts))
    if max(performance.end_s, pedals["time_s"].max(initial=0)) > MAX_HOURS * 3600:
        raise UnreadableError(f"it lasts longer than the limit of {MAX_HOURS} hours")
    return performance


def _notes(onsets: Events, metas: Metas, setups: Setups) -> Notes:
    """The pitched notes that were meant. Each one's part is its lane: a channel of a track."""
    check_count(len(onsets), MAX_NOTES, "notes")
    notes = np.zeros(len(onsets), NOTE)
    notes["onset_s"], notes["release_s"] = metas.seconds_at((onsets["tick"], onsets["end_tick"]))
    notes["pitch"] = pitches = onsets["data1"] + setups.transpositions(onsets)
    notes["velocity"] = onsets["data2"]
    notes["part"] = lanes = 16 * onsets["track"] + (onsets["status"] & 0x0F)
    is_false = is_keyswitch(onsets["data1"]) | (pitches < 0) | (pitches > 127)
    is_false |= is_ghost(onsets["data2"], notes["release_s"] - notes["onset_s"])
    if kits := [track for track, name in enumerate(metas.names) if is_kit_name(name)]:
        is_false |= np.isin(onsets["track"], kits)
    order = np.lexsort((lanes, onsets["tick"]))
    return np.asarray(notes.take(order[~is_false[order]]))


def _join_lanes(notes: Notes, metas: Metas, setups: Setups) -> dict[int, set[int]]:
    """Make one part of an MPE zone, or of a guitar's strings; and give each part's channels."""
    channels: dict[int, set[int]] = defaultdict(set)
    counts = np.bincount(notes["part"])
    parts, ends = np.arange(len(counts)), np.cumsum(counts)
    by_lane = np.argsort(notes["part"], kind="stable")
    for track, lanes in groupby(np.flatnonzero(counts).tolist(), lambda lane: lane // 16):
        port, instruments = metas.ports[track], defaultdict(list)
        for lane in lanes:
            parts[lane] = 16 * track + setups.manager(port, lane % 16)
            if parts[lane] == lane:
                instruments[setups.program(port, lane % 16)].append(lane)
        for strings in (own for own in instruments.values() if len(own) > 1):
            played = np.concatenate(
                [by_lane[ends[own] - counts[own] : ends[own]] for own in strings]
            )
            if are_dealt(notes[np.sort(played)]):
                parts[strings] = strings[0]
    for lane in np.flatnonzero(counts).tolist():
        channels[parts.item(lane)] |= {lane % 16, parts.item(lane) % 16}
    notes["part"] = parts[notes["part"]]
    return channels


def _pedals(
    controls: Events,
    controllers: tuple[int, ...],
    wires: list[tuple[int, tuple[int, int]]],
    metas: Metas,
) -> Messages:
    """A pedal holds every part on its wire, a port's channel, whichever track it is written in."""
    if not (len(controls) and wires):
        return np.empty(0, MESSAGE)
    moves = controls.compress(np.equal.outer(controllers, controls["data1"]).any(axis=0))
    ports, channels = np.take(metas.ports, moves["track"]), moves["status"] & 0x0F
    parts, held = zip(*wires, strict=True)
    on_wire = {own: np.flatnonzero((ports == own[0]) & (channels == own[1])) for own in set(held)}
    counts = [len(on_wire[wire]) for wire in held]
    check_count(sum(counts), MAX_PEDAL_MOVES, "pedal moves")
    moves = moves.take(np.concatenate([on_wire[wire] for wire in held]))
    pedals = np.zeros(len(moves), MESSAGE)
    pedals["time_s"] = metas.seconds_at(moves["tick"])
    pedals["status"] = midi.CONTROL_CHANGE | np.repeat(part_channels(np.array(parts)), counts)
    pedals["data1"], pedals["data2"] = moves["data1"], moves["data2"]
    return pedals.take(np.argsort(moves["tick"], kind="stable"))
