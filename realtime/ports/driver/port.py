"""One of Sideman's own ports, with its connections to other devices' ports.

This is the way of CoreMIDI and Windows: a client for each connection, opened by its index.
"""

import csv
import ctypes
import functools
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sideman.models.music.midi import Message
from sideman.realtime.ports.binding import Client, PortError

Hear = Callable[[str, Message], None]  # given the source: a port's name, or "" for Sideman's own

_ASLEEP_S = 5.0  # between two scans
_MIDI_PROGRAMS = (
    "ableton", "bitwig", "cakewalk", "cantabile", "chrome", "cubase", "dorico", "fl64",
    "gigperformer", "kontakt", "midiox", "msedge", "musescore", "pianoteq", "protools", "reaper",
    "reason", "sibelius", "studio one", "synthesia",
)  # fmt: skip


class MidiSystem:
    is_alive = True

    def __init__(self, api: str) -> None:
        self.api = api

    @property
    def has_exclusive_ports(self) -> bool:
        """Windows' classic drivers give each port to one program."""
        return self.api == "winmm"

    @property
    def stalled_s(self) -> float:
        """For how long it has moved no message."""
        return 0.0

    def new_port(self, label: str, virtual: bool, hear: Hear | None = None) -> "Port":
        """An input if it is given `hear`, and otherwise an output."""
        own = Client(self.api, label, hear and functools.partial(hear, ""))
        is_virtual = virtual and self.api != "winmm"
        if is_virtual:
            own.open_virtual(label)
        return Port(self.api, label, own, is_virtual, hear)

    def close(self) -> None:
        pass


class _Link(NamedTuple):
    client: Client
    device: object  # differs if the name has passed to another device


class Port:
    """`own` does every scan, so that scans make no clients."""

    def __init__(
        self, api: str, label: str, own: Client, is_virtual: bool, hear: Hear | None
    ) -> None:
        self._api, self._label, self._hear = api, label, hear
        self._own, self._is_virtual = own, is_virtual
        self._ports: dict[str, int] = {}
        self._links: dict[str, _Link] = {}
        self._broken: set[str] = set()
        self._awake_s = time.time()  # the one clock that runs on through sleep everywhere
        self._sending = threading.Lock()  # a client that is deleted in mid-send would crash

    def available(self) -> list[str]:
        self._ports = self._own.ports()
        return list(self._ports)

    def connected(self, available: Sequence[str]) -> set[str]:
        """A device that went and came back unseen has left its old connection dead."""
        if time.time() - self._awake_s > _ASLEEP_S:
            self._broken.update(self._links)
        self._awake_s = time.time()
        return {
            name
            for name, link in self._links.items()
            if name in available and name not in self._broken and link.device == self._device(name)
        }

    def patched_by_hand(self, available: Sequence[str]) -> list[str]:
        """The sources that the player has connected to this input, where the system tells."""
        return []

    def connect(self, name: str) -> bool:
        client = Client(self._api, self._label, self._hear and functools.partial(self._hear, name))
        with suppress(PortError, KeyError):
            self.available()
            client.open(self._ports[name], f"{self._label} link")
            with self._sending:
                self._links[name] = _Link(client, self._device(name))
        if name not in self._links:
            client.close()
        self._awake_s = time.time()
        return name in self._links

    def disconnect(self, name: str) -> None:
        with self._sending:
            link = self._links.pop(name)
            self._broken.discard(name)
        link.client.close()

    def holders(self, name: str) -> list[str]:
        """Who may have a port that will not open. Windows does not say, so these are suspects."""
        if self._api != "winmm":
            return []
        listing = subprocess.getoutput("tasklist /fo csv /nh", errors="replace")
        running = {row[0] for row in csv.reader(listing.splitlines()) if row}
        suspects = (program for program in running if program.lower().startswith(_MIDI_PROGRAMS))
        return sorted(program.removesuffix(".exe") for program in suspects)

    def send(self, message: Message) -> None:
        with self._sending:
            for name, link in self._links.items():
                if not link.client.send(message):
                    self._broken.add(name)
            if self._is_virtual:
                self._own.send(message)

    def close(self) -> None:
        for name in list(self._links):
            self.disconnect(name)
        self._own.close()

    def _device(self, name: str) -> object:
        """When one of two twins goes, the other may take its name."""
        first = name.partition(" #")[0]
        twins = sum(other.partition(" #")[0] == first for other in self._ports)
        return twins, _endpoint(self._ports[name], is_source=self._hear is not None)


def _endpoint(index: int, is_source: bool) -> int:
    """CoreMIDI's own number for a port, which is new each time that a program makes it."""
    if sys.platform != "darwin":
        return 0
    find = _core_midi().MIDIGetSource if is_source else _core_midi().MIDIGetDestination
    return int(find(ctypes.c_ulong(index)))


@functools.cache
def _core_midi() -> ctypes.CDLL:
    return ctypes.CDLL("/System/Library/Frameworks/CoreMIDI.framework/CoreMIDI")
