"""Patching on ALSA's sequencer. RtMidi does not tell when a connection has gone."""

import ctypes
import os
from collections.abc import Callable
from contextlib import closing
from ctypes import c_uint8, c_void_p

from sideman.models.music.midi import Message
from sideman.realtime.ports.binding import Client, PortError, c_library, hear_nothing
from sideman.realtime.ports.driver.patchbay import OwnPort, Patchbay

_DUPLEX = 3


class AlsaPatchbay(Patchbay):
    def __init__(self) -> None:
        super().__init__("alsa")
        self._alsa = alsa = c_library(self.api)
        self._sequencer, self._subscription = c_void_p(), c_void_p()
        if alsa.snd_seq_open(ctypes.byref(self._sequencer), b"default", _DUPLEX, 0) < 0:
            raise PortError("ALSA's sequencer will not open")
        alsa.snd_seq_set_client_name(self._sequencer, b"Sideman")
        alsa.snd_seq_port_subscribe_malloc(ctypes.byref(self._subscription))

    def open(self, label: str, hear: Callable[[Message], None] | None) -> OwnPort:
        """RtMidi keeps the new port's address to itself, so it is looked up by a passing name."""
        passing = f"{label} {os.getpid()}"
        client = Client(self.api, passing, hear)
        client.open_virtual(label)
        for name in self._listed(sources=hear is None):
            if name.startswith(f"{passing}:"):
                client.rename(label)
                return OwnPort(client, name)
        client.close()
        raise PortError(f"ALSA does not list {label}")

    def holders(self, name: str, is_source: bool) -> list[str]:
        return [
            other.partition(":")[0]
            for other in self._listed(sources=not is_source)
            if self.are_connected(*(name, other) if is_source else (other, name))
        ]

    def are_connected(self, source: str, destination: str) -> bool:
        return self._ask(self._alsa.snd_seq_get_port_subscription, source, destination) == 0

    def connect(self, source: str, destination: str) -> bool:
        self._ask(self._alsa.snd_seq_subscribe_port, source, destination)
        return self.are_connected(source, destination)  # "busy" may mean that they already were

    def disconnect(self, source: str, destination: str) -> None:
        self._ask(self._alsa.snd_seq_unsubscribe_port, source, destination)

    def close(self) -> None:
        self._alsa.snd_seq_port_subscribe_free(self._subscription)
        self._alsa.snd_seq_close(self._sequencer)

    def _listed(self, sources: bool) -> list[str]:
        with closing(Client(self.api, "Sideman scan", hear_nothing if sources else None)) as client:
            return list(client.ports())

    def _ask(self, call: Callable[..., int], source: str, destination: str) -> int:
        alsa, subscription = self._alsa, self._subscription
        # A query leaves the flags of whichever connection it found.
        ctypes.memset(subscription, 0, alsa.snd_seq_port_subscribe_sizeof())
        alsa.snd_seq_port_subscribe_set_sender(subscription, _address(source))
        alsa.snd_seq_port_subscribe_set_dest(subscription, _address(destination))
        return call(self._sequencer, subscription)


def _address(name: str) -> "ctypes.Array[c_uint8]":
    """RtMidi ends each name with it, as in `20:0`."""
    return (c_uint8 * 2)(*map(int, name.rpartition(" ")[2].split(":")))
