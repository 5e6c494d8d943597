"""Turns what several inputs send into one clean stream, in which every note begun is ended.

After it, a release is always a note-off, no key is pressed twice, pedals read the right way up,
and mode messages have become the releases that they stand for.
"""

import math

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.time.clock import CLOCK_LOST_S, CLOCK_MESSAGES

_SENSING_LOST_S = 1.0  # MIDI 1.0 promises a message every 300 ms once active sensing has begun
_PEDALS = (midi.DAMPER, midi.SOSTENUTO)


class Merger:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self._owed: dict[Message, set[str]] = {}  # each release still to come, and from where
        self._sensed_s: dict[str, float] = {}
        self._clock_source, self._clocked_s = "", -math.inf

    @property
    def wake_s(self) -> float:
        """When an input that sends active sensing will be given up for lost."""
        return min(self._sensed_s.values(), default=math.inf) + _SENSING_LOST_S

    def admits(self, time_s: float, message: Message, source: str) -> bool:
        status = message[0]
        if status == midi.ACTIVE_SENSING or source in self._sensed_s:
            self._sensed_s[source] = time_s
        if status < midi.SYSTEM:
            return not self.wiring.channels or (status & 0x0F) + 1 in self.wiring.channels
        if status not in CLOCK_MESSAGES:
            return False
        # Two clocks would add up to double the tempo, so the first to be heard is kept.
        if source != self._clock_source and time_s - self._clocked_s < CLOCK_LOST_S:
            return False
        self._clock_source, self._clocked_s = source, time_s
        return True

    def upright(self, message: Message) -> Message:
        """Turn over the reading of a pedal that is wired backwards."""
        inverted = {
            midi.DAMPER: self.wiring.invert_damper,
            midi.SOSTENUTO: self.wiring.invert_sostenuto,
        }
        if message[0] & 0xF0 == midi.CONTROL_CHANGE and inverted.get(message[1]):
            return (*message[:2], 127 - message[2])
        return message

    def as_music(self, message: Message) -> Message:
        """MPE deals notes out to channels 2 to 16, so those on the tenth are not drums."""
        is_tenth = message[0] in (
            midi.NOTE_ON | midi.DRUM_CHANNEL,
            midi.NOTE_OFF | midi.DRUM_CHANNEL,
        )
        return (message[0] & 0xF0, *message[1:]) if self.wiring.mpe and is_tenth else message

    def clean(self, message: Message, source: str) -> list[Message]:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            release = (midi.NOTE_OFF | channel, message[1], 0)
            if is_release(message):
                return self._settle([release], source)
            restruck = [release] if release in self._owed else []
            self._owed.setdefault(release, set()).add(source)
            return [*restruck, message]
        if kind == midi.CONTROL_CHANGE and message[1] in _PEDALS:
            return self._pedal(message, source)
        if kind == midi.CONTROL_CHANGE and message[1] >= midi.ALL_SOUND_OFF:
            return self._mode(message, source)
        return [message]

    def release(self, source: str | None = None) -> list[Message]:
        """Lift the keys and pedals of one input, or of all."""
        if source is None:
            owed, self._owed = sorted(self._owed), {}
            return owed
        self._sensed_s.pop(source, None)
        return self._settle(sorted(self._owed), source)

    def lift_pedals(self) -> list[Message]:
        lifts = [owed for owed in self._owed if owed[0] & 0xF0 == midi.CONTROL_CHANGE]
        for lift in lifts:
            del self._owed[lift]
        return lifts

    def silent_source(self) -> str:
        """The input that `wake_s` is about."""
        return min(self._sensed_s, key=self._sensed_s.__getitem__)

    def _pedal(self, message: Message, source: str) -> list[Message]:
        status, pedal, value = message
        if value:
            self._owed.setdefault((status, pedal, 0), set()).add(source)
        else:
            self._owed.pop((status, pedal, 0), None)
        return [message]

    def _mode(self, message: Message, source: str) -> list[Message]:
        status, mode, _ = message
        if mode == midi.RESET_CONTROLLERS:
            return [*self._settle([(status, pedal, 0) for pedal in _PEDALS], source), message]
        if mode == midi.LOCAL_CONTROL:
            return []
        note_off = midi.NOTE_OFF | status & 0x0F
        releases = self._settle([owed for owed in self._owed if owed[0] == note_off], source)
        # Only "all sound off" means more than its releases: it also cuts what the pedals hold.
        return [*releases, message] if mode == midi.ALL_SOUND_OFF else releases

    def _settle(self, releases: list[Message], source: str) -> list[Message]:
        """Those of `releases` that `source` was the last to owe."""
        settled = []
        for release in releases:
            if source in (holders := self._owed.get(release, set())):
                holders.remove(source)
                if not holders:
                    del self._owed[release]
                    settled.append(release)
        return settled


def is_release(message: Message) -> bool:
    kind = message[0] & 0xF0
    return kind == midi.NOTE_OFF or (kind == midi.NOTE_ON and not message[2])
