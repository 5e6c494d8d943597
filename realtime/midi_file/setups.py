"""Gives a file's set-up messages to a `ChannelSetup` for each port, as its cables would."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from sideman.models.music import midi
from sideman.models.music.channel_setup import SETUP_CONTROLLERS, ChannelSetup
from sideman.realtime.midi_file.track import MAX_OTHER_EVENTS, Events, check_count

KIT = 1000  # as a transposition, which takes a drum out of any range of pitch

_IS_SETUP = np.zeros((256, 256), np.bool_)  # by status and first data byte
_IS_SETUP[midi.CONTROL_CHANGE : midi.CONTROL_CHANGE + 16, SETUP_CONTROLLERS] = True
_IS_SETUP[[*range(midi.PROGRAM_CHANGE, midi.PROGRAM_CHANGE + 16), midi.SYSEX]] = True


class Setups:
    def __init__(self, tracks: list[bytes], ports: list[int], events: Events) -> None:
        self._ports = np.array(ports, int)
        self.of_port: dict[int, ChannelSetup] = defaultdict(ChannelSetup)
        # The ticks at which each port's channel changed, and its transposition from then.
        self._changes: dict[tuple[int, int], list[tuple[int, int]]] = {}
        messages = events.compress(_IS_SETUP[events["status"], events["data1"]])
        check_count(len(messages), MAX_OTHER_EVENTS, "set-up messages")
        in_order = messages.take(np.argsort(messages["tick"], kind="stable"))
        for tick, _, start, stop, track, status, data1, data2 in in_order.tolist():
            is_sysex = status == midi.SYSEX
            data = tracks[track][start:stop] if is_sysex else (data1, data2)
            self.of_port[ports[track]].hear((status, *data))
            for channel in range(16) if is_sysex else (status & 0x0F,):
                self._note_change(tick, ports[track], channel)

    def transpositions(self, onsets: Events) -> NDArray[np.int64]:
        channels = onsets["status"] & 0x0F
        semitones = np.where(channels == midi.DRUM_CHANNEL, KIT, 0)
        for (port, channel), changes in self._changes.items():
            own = (channels == channel) & (self._ports[onsets["track"]] == port)
            ticks, values = np.array(changes).T
            semitones[own] = values[np.searchsorted(ticks, onsets["tick"][own], "right") - 1]
        return semitones

    def _note_change(self, tick: int, port: int, channel: int) -> None:
        semitones = self.of_port[port].transposition(channel)
        semitones = KIT if semitones is None else semitones
        changes = self._changes.get((port, channel), [(0, KIT * (channel == midi.DRUM_CHANNEL))])
        if semitones != changes[-1][1]:
            changes.append((tick, semitones))
            self._changes[port, channel] = changes
