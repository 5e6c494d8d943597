"""A plug on JACK, where one port takes any number of connections.

rtmidi would make a client for each connection, and every client costs a wake-up in each audio
period. Nor does it tell when a connection, or JACK itself, has gone. So patching goes straight to
the libjack that rtmidi has loaded.
"""

import ctypes
import errno
import functools
import itertools
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_void_p

import rtmidi

from sideman.realtime.ports.driver.port import Hear, Port

_NO_START_SERVER = 0x01
_PORT = "midi"
_OnShutdown = ctypes.CFUNCTYPE(None, c_void_p)


class _Patcher:
    """A client that is never activated, and so takes no part in the audio periods."""

    def __init__(self) -> None:
        self.jack = jack = ctypes.CDLL(rtmidi._rtmidi.__file__)
        jack.jack_client_open.restype = jack.jack_port_by_name.restype = c_void_p
        jack.jack_client_open.argtypes = (c_char_p, c_int, c_void_p)
        self.client = c_void_p(jack.jack_client_open(b"Sideman", _NO_START_SERVER, None))
        if not self.client:
            raise rtmidi.SystemError("JACK is not running")
        self.is_alive = True
        self.plugs = 0
        self._on_shutdown = _OnShutdown(lambda _: setattr(self, "is_alive", False))
        jack.jack_on_shutdown(self.client, self._on_shutdown, None)

    def free_name(self, label: str) -> str:
        """JACK would rename a second Sideman's client, and rtmidi would not say to what."""
        names = (f"{label} {number}" if number > 1 else label for number in itertools.count(1))
        return next(name for name in names if not self._port(f"{name}:{_PORT}"))

    def are_connected(self, own: str, other: str) -> bool:
        port = self._port(own)
        return bool(port and self.jack.jack_port_connected_to(port, other.encode()))

    def _port(self, name: str) -> c_void_p:
        return c_void_p(self.jack.jack_port_by_name(self.client, name.encode()))


_patcher = functools.cache(_Patcher)


class JackPlug(Port):
    def __init__(self, api: int, label: str, virtual: bool, hear: Hear | None = None) -> None:
        self._patcher = _patcher()
        client = self._patcher.free_name(label)
        self._name = f"{client}:{_PORT}"
        super().__init__(api, client, virtual=False, hear=hear)
        self._own.open_virtual_port(_PORT)  # `virtual` cannot hide it: JACK shows every port
        self._is_virtual = True
        self._patcher.plugs += 1

    @property
    def is_alive(self) -> bool:
        return self._patcher.is_alive

    def connected(self, available: Sequence[str]) -> set[str]:
        """These include any that were patched by hand."""
        return {name for name in available if self._patcher.are_connected(self._name, name)}

    def source_of(self, name: str) -> str:
        return ""  # JACK merges them

    def connect(self, name: str) -> bool:
        failure = self._patcher.jack.jack_connect(self._patcher.client, *self._ends(name))
        return failure in (0, errno.EEXIST)

    def disconnect(self, name: str) -> None:
        self._patcher.jack.jack_disconnect(self._patcher.client, *self._ends(name))

    def close(self) -> None:
        super().close()
        self._patcher.plugs -= 1
        if not self._patcher.plugs:
            self._patcher.is_alive = False
            self._patcher.jack.jack_client_close(self._patcher.client)

    def _ends(self, name: str) -> tuple[bytes, bytes]:
        own, other = self._name.encode(), name.encode()
        return (own, other) if self._hear is None else (other, own)
