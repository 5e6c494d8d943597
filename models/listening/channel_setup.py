"""What a port's set-up messages say about its channels: drum kits, coarse tuning and MPE zones.

A cable and a file are followed alike, a message at a time.
"""

import re
from collections import deque

from sideman.models.music.midi import (
    CONTROL_CHANGE,
    DRUM_CHANNEL,
    PROGRAM_CHANGE,
    RESET_CONTROLLERS,
    SYSEX,
    Message,
)

_BANK, DATA_ENTRY, _NRPN_LOW, _NRPN_HIGH, _RPN_LOW, _RPN_HIGH = 0, 6, 98, 99, 100, 101
SETUP_CONTROLLERS = (_BANK, DATA_ENTRY, *range(_NRPN_LOW, _RPN_HIGH + 1), RESET_CONTROLLERS)
DEALT_CHANNELS = bytes(range(1, DRUM_CHANNEL + 1))  # as an MPE keyboard deals nine notes

_COARSE_TUNING, _MPE_ZONE, _NO_PARAMETER = (0, 2), (0, 6), (127, 127)  # registered parameters
_IN_TUNE = 64
_LOWER_MANAGER, _UPPER_MANAGER = 0, 15
_SHORTEST_DEAL_S = 0.25  # a band's nine channels may also strike in order, but all at once

_GM2_DRUM_BANK, _GM2_MELODY_BANK = 120, 121
_XG_DRUM_BANKS = (126, 127)  # which in GS hold melodic sounds
_GS_PART_CHANNELS = (DRUM_CHANNEL, *range(9), *range(10, 16))
_GS_RESET = re.compile(rb"\x41.\x42\x12\x40\x00\x7f", re.DOTALL)
_OTHER_RESET = re.compile(rb"\x7e.\x09[\x01\x03]|\x43[\x10-\x1f]\x4c\x00\x00\x7e", re.DOTALL)
_GS_PART_MODE = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
_MASTER_TUNING = re.compile(rb"\x7f.\x04\x04.([\x00-\x7f])", re.DOTALL)


class ChannelSetup:
    def __init__(self) -> None:
        self.managers: dict[
            int, int
        ] = {}  # of each channel in an MPE zone, the one with its pedals
        self._onsets: deque[tuple[float, int]] = deque(maxlen=len(DEALT_CHANNELS))
        self._reset(is_gs=False)

    def transposition(self, channel: int) -> int | None:
        """In semitones, from the key that is struck to the pitch that sounds; None for a kit."""
        if channel in self.managers:
            return self._master_tuning + self._tunings[self.managers[channel]]
        return None if self._is_kit[channel] else self._master_tuning + self._tunings[channel]

    def is_tuning(self, message: Message) -> bool:
        """Whether it would retune its channel."""
        is_entry = message[0] & 0xF0 == CONTROL_CHANGE and message[1] == DATA_ENTRY
        return is_entry and self._parameters[message[0] & 0x0F] == _COARSE_TUNING

    def hear(self, message: Message) -> None:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if message[0] == SYSEX:
            self._hear_sysex(bytes(message[1:]))
        elif kind == CONTROL_CHANGE:
            self._hear_controller(channel, message[1], message[2])
        elif kind == PROGRAM_CHANGE and channel in self._banks:
            self._take_up_bank(channel, self._banks.pop(channel))

    def hear_onset(self, time_s: float, channel: int) -> None:
        """A keyboard that announced its zone before anyone listened shows it by dealing notes."""
        self._onsets.append((time_s, channel))
        if channel == DRUM_CHANNEL and not self.managers:
            times_s, channels = zip(*self._onsets, strict=True)
            if bytes(channels) == DEALT_CHANNELS and time_s - times_s[0] > _SHORTEST_DEAL_S:
                self.open_zone()

    def open_zone(self, manager: int = _LOWER_MANAGER, size: int = 15) -> None:
        step = 1 if manager == _LOWER_MANAGER else -1
        others = {member: own for member, own in self.managers.items() if own != manager}
        self.managers = others | {manager + step * (n + 1): manager for n in range(min(size, 15))}

    def _reset(self, is_gs: bool) -> None:
        self._is_gs = is_gs
        self._is_kit = [channel == DRUM_CHANNEL for channel in range(16)]
        self._banks: dict[int, int] = {}  # chosen, and awaiting a program change
        self._swapped_by_bank: set[int] = set()
        self._parameters = [_NO_PARAMETER] * 16
        self._tunings, self._master_tuning = [0] * 16, 0

    def _hear_controller(self, channel: int, controller: int, value: int) -> None:
        high, low = parameter = self._parameters[channel]
        if controller == _BANK:
            self._banks[channel] = value
        elif controller in (_RPN_HIGH, _RPN_LOW):
            self._parameters[channel] = (value, low) if controller == _RPN_HIGH else (high, value)
        elif controller in (_NRPN_HIGH, _NRPN_LOW, RESET_CONTROLLERS):
            self._parameters[channel] = _NO_PARAMETER
        elif controller == DATA_ENTRY and parameter == _COARSE_TUNING:
            self._tunings[channel] = value - _IN_TUNE
        elif (controller, parameter) == (DATA_ENTRY, _MPE_ZONE) and channel in (
            _LOWER_MANAGER,
            _UPPER_MANAGER,
        ):
            self.open_zone(channel, value)

    def _take_up_bank(self, channel: int, bank: int) -> None:
        """An ordinary bank undoes only what a bank did: a kit made by sysex stays one."""
        if channel == DRUM_CHANNEL:
            swaps = bank == _GM2_MELODY_BANK
        else:
            swaps = bank == _GM2_DRUM_BANK or (bank in _XG_DRUM_BANKS and not self._is_gs)
        if swaps != (channel in self._swapped_by_bank):
            self._swapped_by_bank ^= {channel}
            self._is_kit[channel] = swaps != (channel == DRUM_CHANNEL)

    def _hear_sysex(self, sysex: bytes) -> None:
        if (is_gs := bool(_GS_RESET.match(sysex))) or _OTHER_RESET.match(sysex):
            self._reset(is_gs)
        elif gs := _GS_PART_MODE.match(sysex):
            self._is_kit[_GS_PART_CHANNELS[gs[1][0] & 0x0F]] = gs[2] != b"\0"
        elif xg := _XG_PART_MODE.match(sysex):
            self._is_kit[xg[1][0]] = xg[2] != b"\0"
        elif tuning := _MASTER_TUNING.match(sysex):
            self._master_tuning = tuning[1][0] - _IN_TUNE
