"""Gives a file's set-up messages to a `ChannelSetup` for each port, as its cables would."""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.channel_setup import (
    DATA_ENTRY,
    DEALT_CHANNELS,
    SETUP_CONTROLLERS,
    ChannelSetup,
)
from sideman.models.music import midi
from sideman.realtime.midi_file.metas import Metas
from sideman.realtime.midi_file.track import MAX_OTHER_EVENTS, Events, check_count

KIT = 1000  # as a transposition, which takes a drum out of any range of pitch

_IS_SETUP = np.zeros((256, 256), np.bool_)  # by status and first data byte
_IS_SETUP[midi.CONTROL_CHANGE : midi.CONTROL_CHANGE + 16, SETUP_CONTROLLERS] = True
_IS_SETUP[[*range(midi.PROGRAM_CHANGE, midi.PROGRAM_CHANGE + 16), midi.SYSEX]] = True


class Setups:
    def __init__(self, tracks: list[bytes], metas: Metas, events: Events) -> None:
        self._ports = ports = metas.ports
        self._of_port: dict[int, ChannelSetup] = defaultdict(ChannelSetup)
        self._programs: dict[tuple[int, int], int] = {}  # the last of each port's channel
        self._managers: dict[tuple[int, int], int] = {}
        # The ticks at which each port's channel changed, and its transposition from then.
        self._changes: dict[tuple[int, int], list[tuple[int, int]]] = {}
        messages = events.compress(_IS_SETUP[events["status"], events["data1"]] | _deals(events))
        check_count(len(messages), MAX_OTHER_EVENTS, "set-up messages")
        in_order = messages.take(np.argsort(messages["tick"], kind="stable"))
        for tick, _, start, stop, track, status, data1, data2 in in_order.tolist():
            setup, kind, channel = self._of_port[ports[track]], status & 0xF0, status & 0x0F
            if kind == midi.NOTE_ON:
                setup.hear_onset(float(metas.seconds_at(tick)), channel)
            elif kind == midi.SYSEX:
                setup.hear((status, *tracks[track][start:stop]))
            else:
                setup.hear((status, data1, data2))
            if kind == midi.PROGRAM_CHANGE:
                self._programs[ports[track], channel] = data1
            may_reach_all = kind in (midi.SYSEX, midi.NOTE_ON) or data1 == DATA_ENTRY
            for own in range(16) if may_reach_all else (channel,):
                self._note_change(tick, ports[track], own)

    def manager(self, port: int, channel: int) -> int:
        """Of the channel's MPE zone; the channel itself if it is in none."""
        return self._managers.get((port, channel), channel)

    def program(self, port: int, channel: int) -> int:
        return self._programs.get((port, channel), 0)

    def transpositions(self, onsets: Events) -> NDArray[np.int64]:
        channels = onsets["status"] & 0x0F
        semitones = np.where(channels == midi.DRUM_CHANNEL, KIT, 0)
        for (port, channel), changes in self._changes.items():
            own = (channels == channel) & (np.take(self._ports, onsets["track"]) == port)
            ticks, values = np.array(changes).T
            semitones[own] = values[np.searchsorted(ticks, onsets["tick"][own], "right") - 1]
        return semitones

    def _note_change(self, tick: int, port: int, channel: int) -> None:
        setup = self._of_port[port]
        if channel in setup.managers:
            self._managers[port, channel] = setup.managers[channel]
        semitones = setup.transposition(channel)
        semitones = KIT if semitones is None else semitones
        changes = self._changes.get((port, channel), [(0, KIT * (channel == midi.DRUM_CHANNEL))])
        if semitones != changes[-1][1]:
            changes.append((tick, semitones))
            self._changes[port, channel] = changes


def _deals(events: Events) -> NDArray[np.bool_]:
    """The only onsets that could tell a set-up anything: those dealt up to channel 10."""
    onsets = np.flatnonzero(events["status"] & 0xF0 == midi.NOTE_ON)
    is_dealt = np.zeros(len(events), np.bool_)
    for run in re.finditer(DEALT_CHANNELS, (events["status"][onsets] & 0x0F).tobytes()):
        own = onsets[run.start() : run.end()]
        is_dealt[own] = events["track"][own[0]] == events["track"][own[-1]]
    return is_dealt
