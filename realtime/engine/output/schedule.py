"""The engine's orders to the sender, and the book-keeping that ends every note begun.

One `Schedule` sits behind the real port, and another behind a take or a replay.
"""

import heapq
import itertools
import math
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from sideman.models.music import midi
from sideman.models.music.midi import Message

PartName = Literal["answer", "bass", "chords", "click", "thru", "clock"]
PARTS: tuple[PartName, ...] = get_args(PartName)

TRACK_NAMES: dict[PartName, str] = {"answer": "Sideman", "bass": "Bass", "chords": "Chords"}

# After a stall, skipping what was missed beats playing it all at once.
_STALE_S = {midi.CLOCK: 0.1} | {midi.NOTE_ON | channel: 0.25 for channel in range(16)}
_BEND_AT_REST = (0, 64)


class Send(Struct, frozen=True, tag=True, array_like=True):
    part: PartName
    messages: list[tuple[float, Message]]  # each with its time


class Hush(Struct, frozen=True, tag=True, array_like=True):
    """Drop what a part has still to send, and end whatever it began."""

    part: PartName


class Replace(Struct, frozen=True, tag=True, array_like=True):
    """Send these in place of what a part was to send from a time on."""

    part: PartName
    from_s: float
    messages: list[tuple[float, Message]]


class StartAtOnce(Struct, frozen=True, tag=True, array_like=True):
    """A cue's first note. Whoever passes this on lets it go out before doing anything else."""

    part: PartName
    message: Message


class Reset(Struct, frozen=True, tag=True, array_like=True):
    """Tell the synth to fall silent, on this channel and on every other that was used."""

    channel: int


Order = Send | Replace | StartAtOnce | Hush | Reset


class Schedule:
    def __init__(self) -> None:
        self._queue: list[tuple[float, int, PartName, Message]] = []
        self._arrivals = itertools.count()
        self._endings: dict[Message, PartName] = {}  # the messages that are owed, and by whom
        self._channels: set[int] = set()

    @property
    def next_s(self) -> float:
        return self._queue[0][0] if self._queue else math.inf

    def take(self, order: Order) -> list[Message]:
        """Accept an order, and return what must go out at once."""
        match order:
            case Send(part, messages):
                for time_s, message in messages:
                    heapq.heappush(self._queue, (time_s, next(self._arrivals), part, message))
            case Replace(part, from_s, messages):
                self._drop(part, from_s)
                self.take(Send(part, messages))
                # If this order came late, a note that it meant to recall has begun.
                queued = {message for _, _, own, message in self._queue if own == part}
                return self._end(
                    ending
                    for ending, own in self._endings.items()
                    if own == part
                    if ending not in queued
                )
            case StartAtOnce(part, message):
                return self._account(part, message)
            case Hush(part):
                self._drop(part, -math.inf)
                return self.end_sounding(part)
            case Reset(channel):
                self._channels.add(channel)
                return self._resets()
        return []

    def due(self, now_s: float) -> list[Message]:
        sent: list[Message] = []
        while self.next_s <= now_s:
            time_s, _, part, message = heapq.heappop(self._queue)
            if now_s - time_s <= _STALE_S.get(message[0], math.inf):
                sent += self._account(part, message)
        return sent

    def end_sounding(self, *parts: PartName) -> list[Message]:
        """Release the parts' notes, then their pedals, but keep what they have still to send."""
        return self._end(ending for ending, part in self._endings.items() if part in parts)

    def close(self) -> list[Message]:
        """The last messages that a port should get."""
        self._queue.clear()
        return self.end_sounding(*PARTS) + self._resets()

    def _drop(self, part: PartName, from_s: float) -> None:
        self._queue = sorted(own for own in self._queue if own[2] != part or own[0] < from_s)

    def _end(self, endings: Iterable[Message]) -> list[Message]:
        owed = sorted(endings)
        for ending in owed:
            del self._endings[ending]
        return owed

    def _account(self, part: PartName, message: Message) -> list[Message]:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind == midi.NOTE_ON:
            self._channels.add(channel)
            ending = (midi.NOTE_OFF | channel, message[1], 0)
            # A synth given two note-ons may wait for two note-offs.
            restruck = [ending] if ending in self._endings else []
            self._endings[ending] = part
            return [*restruck, message]
        if kind == midi.NOTE_OFF:
            ending = (message[0], message[1], 0)
            if self._endings.get(ending) != part:
                return []  # already ended, or taken over by another part
            del self._endings[ending]
        elif rest := _rest_position(message):
            self._endings[rest] = part
            if message == rest:
                del self._endings[rest]
        return [message]

    def _resets(self) -> list[Message]:
        return [
            (midi.CONTROL_CHANGE | channel, controller, 0)
            for channel in sorted(self._channels)
            for controller in (midi.DAMPER, midi.ALL_NOTES_OFF, midi.ALL_SOUND_OFF)
        ]


def _rest_position(message: Message) -> Message | None:
    """What undoes a message whose effect would outlast Sideman."""
    kind = message[0] & 0xF0
    if kind == midi.CONTROL_CHANGE and message[1] in (midi.DAMPER, midi.SOSTENUTO):
        return (message[0], message[1], 0)
    if kind == midi.PITCH_BEND:
        return (message[0], *_BEND_AT_REST)
    return (midi.STOP,) if message[0] == midi.START else None
