"""One of Sideman's own ports, with its connections to other devices' ports.

This drives python-rtmidi itself. mido's wrapper around it makes a new client for each listing of
ports, cannot name a client without making it virtual, and drops active sensing.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import rtmidi

from sideman.models.music.midi import Message
from sideman.realtime.ports.systems import port_names

Hear = Callable[[tuple[list[int], float], str], None]  # rtmidi's event, and its source

_CALLBACK_DRAIN_S = 0.01


class Port:
    """An input if it is given `hear`, and otherwise an output."""

    def __init__(self, api: int, label: str, virtual: bool, hear: Hear | None = None) -> None:
        self._api, self._label, self._hear = api, label, hear
        self._links: dict[str, Any] = {}
        self._sending = threading.Lock()  # a client that is deleted in mid-send would crash
        self._own = self._client("")  # does every scan, so that scans make no clients
        self._is_virtual = virtual and api != rtmidi.API_WINDOWS_MM
        if self._is_virtual:
            self._own.open_virtual_port(label)

    @property
    def is_alive(self) -> bool:
        return True

    def available(self) -> list[str]:
        return port_names(self._own)

    def connected(self, available: Sequence[str]) -> set[str]:
        return self._links.keys() & available

    def source_of(self, name: str) -> str:
        """The source that `hear` is given with a port's messages."""
        return name

    def connect(self, name: str) -> bool:
        client = self._client(name)
        try:
            client.open_port(self.available().index(name), f"{self._label} link")
        except (rtmidi.RtMidiError, ValueError):
            self._discard(client)
            return False
        with self._sending:
            self._links[name] = client
        return True

    def disconnect(self, name: str) -> None:
        with self._sending:
            client = self._links.pop(name)
        self._discard(client)

    def send(self, message: Message) -> None:
        with self._sending:
            for client in (*self._links.values(), *[self._own] * self._is_virtual):
                with suppress(rtmidi.RtMidiError):  # unplugged; the next scan will say so
                    client.send_message(message)

    def close(self) -> None:
        for client in (*self._links.values(), self._own):
            self._discard(client)

    def _client(self, source: str) -> Any:
        if self._hear is None:
            return rtmidi.MidiOut(self._api, self._label)
        client = rtmidi.MidiIn(self._api, self._label)
        client.ignore_types(sysex=True, timing=False, active_sense=False)
        client.set_callback(self._hear, source)
        return client

    def _discard(self, client: Any) -> None:
        if self._hear is not None:
            # Closing waits for the callback's thread, which may itself be waiting for the GIL.
            client.cancel_callback()
            time.sleep(_CALLBACK_DRAIN_S)
        client.close_port()
        client.delete()
