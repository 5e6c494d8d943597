"""Patching on JACK. RtMidi does not tell when a connection, or JACK itself, has gone."""

import ctypes
import errno
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_void_p

from sideman.models.music.midi import Message
from sideman.realtime.ports.binding import CALLBACK_DRAIN_S, Client, PortError, c_library
from sideman.realtime.ports.driver.patchbay import OwnPort, Patchbay

_NO_START_SERVER = 0x01
_PORT = "midi"
_OnShutdown = ctypes.CFUNCTYPE(None, c_void_p)


class JackPatchbay(Patchbay):
    """Its own client is never activated, and so takes no part in the audio periods."""

    def __init__(self) -> None:
        super().__init__("jack")
        self._jack = jack = c_library(self.api)
        jack.jack_client_open.restype = jack.jack_port_by_name.restype = c_void_p
        jack.jack_client_open.argtypes = (c_char_p, c_int, c_void_p)
        self._client = c_void_p(jack.jack_client_open(b"Sideman", _NO_START_SERVER, None))
        if not self._client:
            raise PortError("JACK is not running")
        self._frames_per_s: int = jack.jack_get_sample_rate(self._client)
        self._inputs: list[Client] = []
        self._on_shutdown = _OnShutdown(lambda _: setattr(self, "is_alive", False))
        jack.jack_on_shutdown(self._client, self._on_shutdown, None)

    @property
    def stalled_s(self) -> float:
        """This and the listing of ports read shared memory, so a frozen JACK holds up neither."""
        return int(self._jack.jack_frames_since_cycle_start(self._client)) / self._frames_per_s

    def open(self, label: str, hear: Callable[[Message], None] | None) -> OwnPort:
        # JACK would rename a second client of one name, and RtMidi would not say to what.
        labels = (f"{label} {number}" if number > 1 else label for number in itertools.count(1))
        label = next(label for label in labels if not self._port(f"{label}:{_PORT}"))
        with self._inputs_paused():
            client = Client(self.api, label, hear)
            client.open_virtual(_PORT)
        if hear:
            self._inputs.append(client)
        return OwnPort(client, f"{label}:{_PORT}")

    def discard(self, client: Client) -> None:
        self._inputs = [other for other in self._inputs if other is not client]
        with self._inputs_paused():
            client.close()

    def are_connected(self, source: str, destination: str) -> bool:
        port = self._port(source)
        return bool(port and self._jack.jack_port_connected_to(port, destination.encode()))

    def connect(self, source: str, destination: str) -> bool:
        failure = self._jack.jack_connect(self._client, source.encode(), destination.encode())
        return failure in (0, errno.EEXIST)

    def disconnect(self, source: str, destination: str) -> None:
        self._jack.jack_disconnect(self._client, source.encode(), destination.encode())

    def close(self) -> None:
        self.is_alive = False
        self._jack.jack_client_close(self._client)

    @contextmanager
    def _inputs_paused(self) -> Iterator[None]:
        """To add or remove a client, RtMidi holds the GIL until an audio period has ended.

        No period ends while an input's callback is waiting for the GIL, so all of JACK would stall.
        """
        for client in self._inputs:
            client.pause()
        time.sleep(CALLBACK_DRAIN_S)
        try:
            yield
        finally:
            for client in self._inputs:
                client.resume()

    def _port(self, name: str) -> c_void_p:
        return c_void_p(self._jack.jack_port_by_name(self._client, name.encode()))
