"""From the merged stream to what was really played, and the one record of which keys are down.

After it, notes have the pitch that sounds, drums and nothing else are on channel 10, there is no
keyswitch, ghost note or doubled note, and a release that was lost has been made up.
"""

import math
from collections import deque
from dataclasses import dataclass
from operator import attrgetter

from sideman.models.listening.channel_setup import ChannelSetup
from sideman.models.listening.false_notes import (
    DOUBLE_S,
    GHOST_S,
    are_doubles,
    is_ghost,
    is_keyswitch,
)
from sideman.models.music import midi
from sideman.models.music.midi import DRUM_CHANNEL, Message

LONGEST_HOLD_S = 6.0  # after this, a key that is down alone is taken to have lost its release
LONGEST_CHORD_S = 30.0  # several releases are seldom lost together

_RECENT_NOTES = 16
_DUE_S = attrgetter("due_s")


@dataclass(slots=True, eq=False)
class _Note:
    onset_s: float
    channel: int
    pitch: int
    velocity: int
    keys: set[tuple[int, int]]  # that hold it, by channel and number as they were sent
    due_s: float = math.inf  # when it is to begin, or to be given up
    has_begun: bool = False
    is_in_unison: bool = False

    @property
    def release(self) -> list[Message]:
        return [(midi.NOTE_OFF | self.channel, self.pitch, 0)] * self.has_begun


class Tidier:
    def __init__(self) -> None:
        self._down: dict[tuple[int, int], _Note] = {}  # by channel and pitch as they are heard
        self._recent: deque[_Note] = deque(maxlen=_RECENT_NOTES)
        self._pedalled: dict[tuple[int, int], list[int]] = {}  # the channels that each pedal holds
        self.wake_s = math.inf

    def advance(self, time_s: float) -> list[Message]:
        """Begin the soft note, or give up the held one, that `wake_s` is about."""
        note = min(self._down.values(), key=_DUE_S)
        messages: list[Message] = []
        if not note.has_begun:
            messages = self._begin(note)
        elif self._is_in_a_held_chord(time_s, note):
            note.due_s += LONGEST_HOLD_S
        else:
            messages = self._down.pop((note.channel, note.pitch)).release
        self._set_wake()
        return messages

    def tidy(self, time_s: float, message: Message, setup: ChannelSetup) -> list[Message]:
        """`message` is a channel message from a `Merger`, and `setup` is that of its port."""
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            if kind == midi.NOTE_ON:
                messages = self._press(time_s, message, setup)
            else:
                messages = self._release((channel, message[1]))
            self._set_wake()
            return messages
        if kind == midi.CONTROL_CHANGE and message[1] in midi.PEDALS:
            return self._pedal(message, setup)
        # The notes are already retuned, and a take that kept this would retune them again.
        return [] if setup.is_tuning(message) else [message]

    def _press(self, time_s: float, message: Message, setup: ChannelSetup) -> list[Message]:
        sent_channel, number, velocity = message[0] & 0x0F, message[1], message[2]
        setup.hear_onset(time_s, sent_channel)
        transposition = setup.transposition(sent_channel)
        channel, pitch = _heard_channel(sent_channel, setup), number + (transposition or 0)
        if transposition is not None and (is_keyswitch(number) or not 0 <= pitch <= 127):
            return []
        note = _Note(time_s, channel, pitch, velocity, {(sent_channel, number)})
        if transposition is not None and (original := self._doubled_by(note)):
            original.keys |= note.keys
            return []
        restruck = self._down.pop((channel, pitch), None)
        self._down[channel, pitch] = note
        releases = restruck.release if restruck else []
        if is_ghost(velocity, 0.0):  # only its length will tell
            note.due_s = time_s + GHOST_S
            return releases
        return [*releases, *self._begin(note)]

    def _begin(self, note: _Note) -> list[Message]:
        note.has_begun, note.due_s = True, note.onset_s + LONGEST_HOLD_S
        return [(midi.NOTE_ON | note.channel, note.pitch, note.velocity)]

    def _release(self, key: tuple[int, int]) -> list[Message]:
        for note in self._down.values():
            if key in note.keys:
                note.keys.remove(key)
                return [] if note.keys else self._down.pop((note.channel, note.pitch)).release
        return []

    def _doubled_by(self, note: _Note) -> _Note | None:
        """The note that this one only repeats, if their channels have been playing as one."""
        since_s = note.onset_s - DOUBLE_S
        self._recent.append(note)
        for twin in self._down.values():
            if (
                twin.pitch == note.pitch
                and twin.onset_s >= since_s
                and twin.channel != DRUM_CHANNEL
            ):
                note.is_in_unison = twin.is_in_unison = True
                earlier = [own for own in self._recent if own.onset_s < since_s]
                channels = [own.channel for own in earlier]
                unisons = sum(own.is_in_unison for own in earlier if own.channel == note.channel)
                counts = channels.count(note.channel), channels.count(twin.channel)
                return twin if are_doubles(unisons, *counts) else None
        return None

    def _is_in_a_held_chord(self, time_s: float, note: _Note) -> bool:
        long_held = [
            own
            for own in self._down.values()
            if time_s - own.onset_s > LONGEST_HOLD_S / 2 and own.channel != DRUM_CHANNEL
        ]
        return len(long_held) > 1 and note.due_s + GHOST_S < note.onset_s + LONGEST_CHORD_S

    def _pedal(self, message: Message, setup: ChannelSetup) -> list[Message]:
        """The pedals of an MPE zone are sent on its manager's channel, and hold all its members."""
        channel, (pedal, value) = message[0] & 0x0F, message[1:]
        heard = self._pedalled.get((channel, pedal))
        if heard is None:
            members = [member for member, own in setup.managers.items() if own == channel]
            heard = sorted({_heard_channel(own, setup) for own in (channel, *members)})
        if value:  # it must rise wherever it went down, whatever is set up meanwhile
            self._pedalled[channel, pedal] = heard
        else:
            self._pedalled.pop((channel, pedal), None)
        return [(midi.CONTROL_CHANGE | own, pedal, value) for own in heard]

    def _set_wake(self) -> None:
        self.wake_s = min(map(_DUE_S, self._down.values())) if self._down else math.inf


def _heard_channel(channel: int, setup: ChannelSetup) -> int:
    if setup.transposition(channel) is None:
        return DRUM_CHANNEL
    return setup.managers.get(channel, 0) if channel == DRUM_CHANNEL else channel
