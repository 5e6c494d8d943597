"""Which channels play drums: the tenth, unless a GM2, GS or XG file says otherwise."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sideman.models.music.midi import DRUM_CHANNEL
from sideman.realtime.midi_file.track import Track

# Sysex that makes a part rhythmic (its last byte is above 0) or melodic.
_GS_PART_MODE = re.compile(rb"\x41[\x00-\x7f]\x42\x12\x40([\x10-\x1f])\x15([\x00-\x7f])")
_XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\x00-\x0f])\x07([\x00-\x7f])")
_GS_RESET, _XG_RESET = b"\x42\x12\x40\x00\x7f", b"\x4c\x00\x00\x7e"
_GS_PART_CHANNELS = (DRUM_CHANNEL, *range(9), *range(10, 16))

_GM2_DRUM_BANK, _GM2_MELODY_BANK = 120, 121
_XG_DRUM_BANKS = (126, 127)  # which in GS hold melodic sounds


def has_part_mode(content: bytes) -> bool:
    return bool(_GS_PART_MODE.search(content) or _XG_PART_MODE.search(content))


def is_unusual_bank(channel: int, bank: int) -> bool:
    """Whether choosing it may turn drums into notes, or notes into drums."""
    if channel == DRUM_CHANNEL:
        return bank == _GM2_MELODY_BANK
    return bank == _GM2_DRUM_BANK or bank in _XG_DRUM_BANKS


class Drums:
    """When each channel of each port plays drums."""

    def __init__(self, content: bytes, tracks_on_ports: Iterable[tuple[int, Track]]) -> None:
        self._changes: dict[tuple[int, int], list[tuple[int, bool]]] = defaultdict(list)
        for port, track in tracks_on_ports:
            for tick, sysex in track.sysexes:
                if gs := _GS_PART_MODE.match(sysex):
                    channel = _GS_PART_CHANNELS[gs[1][0] & 0x0F]
                    self._changes[port, channel].append((tick, gs[2] != b"\0"))
                elif xg := _XG_PART_MODE.match(sysex):
                    self._changes[port, xg[1][0]].append((tick, xg[2] != b"\0"))
            if track.banks:
                self._follow_banks(port, track, _GS_RESET in content and _XG_RESET not in content)

    def _follow_banks(self, port: int, track: Track, is_gs: bool) -> None:
        swapped = [False] * 16
        for tick, channel, bank in track.banks:
            unusual = is_unusual_bank(channel, bank) and not (is_gs and bank in _XG_DRUM_BANKS)
            if unusual != swapped[channel]:
                swapped[channel] = unusual
                self._changes[port, channel].append((tick, unusual != (channel == DRUM_CHANNEL)))

    def without(self, port: int, channel: int, notes: NDArray[np.int64]) -> NDArray[np.int64]:
        """The channel's notes, less those that strike a drum."""
        if (port, channel) not in self._changes:
            return notes[:, :0] if channel == DRUM_CHANNEL else notes
        ticks, drumming = zip(
            *sorted(self._changes[port, channel], key=lambda c: c[0]), strict=True
        )
        is_drum = np.array([channel == DRUM_CHANNEL, *drumming])
        return notes[:, ~is_drum[np.searchsorted(ticks, notes[0], side="right")]]
