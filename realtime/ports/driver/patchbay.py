"""Ports on ALSA and JACK, where any program may connect any two, and ask what is connected.

An output is one port with many connections, so that patching it by hand doubles nothing. An input
would merge its sources, so each has a port of its own, and is heard under its own name.
"""

import functools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.ports.binding import Client, PortError
from sideman.realtime.ports.driver.port import Hear, MidiSystem, Port

LINK = "Sideman link"
STALLED_S = 0.5


class OwnPort(NamedTuple):
    client: Client
    name: str


class Patchbay(MidiSystem, ABC):
    def new_port(self, label: str, virtual: bool, hear: Hear | None = None) -> Port:
        """`virtual` can hide nothing, as these systems show every port."""
        return _PatchedPort(self, label, hear)

    @abstractmethod
    def open(self, label: str, hear: Callable[[Message], None] | None) -> OwnPort: ...

    def discard(self, client: Client) -> None:
        client.close()

    def holders(self, name: str, is_source: bool) -> list[str]:
        return []

    @abstractmethod
    def are_connected(self, source: str, destination: str) -> bool: ...

    @abstractmethod
    def connect(self, source: str, destination: str) -> bool: ...

    @abstractmethod
    def disconnect(self, source: str, destination: str) -> None: ...


class _PatchedPort(Port):
    def __init__(self, patchbay: Patchbay, label: str, hear: Hear | None) -> None:
        self._patchbay = patchbay
        self._made: dict[str, OwnPort] = {}  # the port at our end of each connection
        self._by_hand: list[str] = []
        self._put_off: dict[Message, Message] = {}
        self._hear = hear
        self._front = patchbay.open(label, hear and self._hear_unlinked)
        super().__init__(patchbay.api, label, self._front.client, is_virtual=True, hear=hear)

    def available(self) -> list[str]:
        with self._sending:
            self._catch_up()
        names = super().available()
        # Other ports' coming and going can hide one from a listing.
        return names if self._made.keys() <= set(names) else super().available()

    def connected(self, available: Sequence[str]) -> set[str]:
        """An output's include any that were patched by hand."""
        ends = self._made if self._hear else dict.fromkeys(available, self._front)
        return {
            name
            for name, own in ends.items()
            if name in available and self._patchbay.are_connected(*self._ends(own, name))
        }

    def patched_by_hand(self, available: Sequence[str]) -> list[str]:
        if self._hear:
            are_connected, front = self._patchbay.are_connected, self._front.name
            self._by_hand = [name for name in available if are_connected(name, front)]
        return self._by_hand

    def connect(self, name: str) -> bool:
        own = self._front
        if self._hear:
            try:
                own = self._patchbay.open(LINK, functools.partial(self._hear, name))
            except PortError:
                return False
        self._made[name] = own
        if not self._patchbay.connect(*self._ends(own, name)):
            self.disconnect(name)
        return name in self._made

    def disconnect(self, name: str) -> None:
        own = self._made.pop(name)
        self._patchbay.disconnect(*self._ends(own, name))
        if self._hear:
            self._patchbay.discard(own.client)

    def holders(self, name: str) -> list[str]:
        return self._patchbay.holders(name, is_source=self._hear is not None)

    def send(self, message: Message) -> None:
        """A stalled JACK would play all that it was sent at once, and hangs when it is full."""
        kind = message[0] & 0xF0
        with self._sending:
            if self._catch_up():
                self._own.send(message)
            elif kind != midi.NOTE_ON and message[0] != midi.CLOCK:
                subject = message[: 2 if kind in (midi.NOTE_OFF, midi.CONTROL_CHANGE) else 1]
                self._put_off.pop(subject, None)
                self._put_off[subject] = message

    def close(self) -> None:
        while self._put_off:  # the last releases wait for a stalled JACK
            self.available()
            time.sleep(STALLED_S)
        for name in list(self._made) if self._hear else ():
            self.disconnect(name)
        self._patchbay.discard(self._own)

    def _catch_up(self) -> bool:
        if self._patchbay.stalled_s > STALLED_S:
            return False
        for message in self._put_off.values():
            self._own.send(message)
        self._put_off.clear()
        return True

    def _hear_unlinked(self, message: Message) -> None:
        """What is patched to the input is heard here only until it has a port of its own."""
        if self._hear and not any(name in self._made for name in self._by_hand):
            self._hear("", message)

    def _ends(self, own: OwnPort, other: str) -> tuple[str, str]:
        return (other, own.name) if self._hear else (own.name, other)
