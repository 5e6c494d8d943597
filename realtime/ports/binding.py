"""RtMidi, through python-rtmidi for as long as that has wheels, and supriya-midi after.

mido's wrapper would make a new client for each listing of ports, cannot name a client without
making it virtual, and drops active sensing.
"""

import ctypes
import importlib
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sideman.models.music.midi import Message

_IS_SUPRIYA = sys.version_info >= (3, 13)
MODULE, _EXTENSION = ("supriya_midi", "rtmidi_ext") if _IS_SUPRIYA else ("rtmidi", "_rtmidi")

# A JACK server speaks only to the libjack of its own release, so that must beat the wheel's copy.
_system_jack = None
if sys.platform == "linux":
    with suppress(OSError):
        _system_jack = ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)

try:
    library: Any = importlib.import_module(MODULE)
except ImportError:  # the Linux wheels need ALSA's library, even to speak to JACK
    library = None

CALLBACK_DRAIN_S = 0.01  # for a callback that is waiting for the GIL to run

_APIS = {"coremidi": "core", "winmm": "winmm", "alsa": "alsa", "jack": "jack"}
_WARNINGS = (0, 1)  # of RtMidi's kinds of error
_MOST_LISTINGS = 5
_never_freed: list[object] = []


class PortError(Exception):
    pass


def built_in_apis() -> list[str]:
    """The likeliest first."""
    return [api for api, own in _APIS.items() if library and library.get_compiled_api_by_name(own)]


def c_library(api: str) -> ctypes.CDLL:
    """The very libasound or libjack that RtMidi uses."""
    if api == "jack" and _system_jack:
        return _system_jack
    return ctypes.CDLL(getattr(library, _EXTENSION).__file__)


def hear_nothing(_: Message) -> None:
    """For an input that only lists ports."""


class Client:
    """At most one port: an input if it is given `hear`, and otherwise an output.

    RtMidi's errors are noted and raised afterwards. The bindings' own handlers raise from inside
    it, each in its own way, and leave it deaf to the next error.
    """

    def __init__(self, api: str, label: str, hear: Callable[[Message], None] | None = None) -> None:
        self._api, self._hear = api, hear
        errors: list[tuple[object, str]] = []
        self._errors = errors
        kind = library.MidiIn if hear else library.MidiOut
        try:
            self._rtmidi = kind(library.get_compiled_api_by_name(_APIS[api]), label)
        except (library.RtMidiError, RuntimeError) as error:
            raise PortError(str(error)) from error
        self._rtmidi.set_error_callback(
            lambda kind, text, _: errors.append((getattr(kind, "value", kind), text))
        )
        self._rtmidi.get_port_count()  # supriya-midi tells only now that JACK is absent
        if errors:
            self._rtmidi.delete()
            raise PortError(errors[0][1])
        if hear:
            self._rtmidi.ignore_types(sysex=False, timing=False, active_sense=False)
            self.resume()

    def ports(self) -> dict[str, int]:
        """Those that it could open, with their indices. The second of a name is `Name #2`."""
        names = self._names()
        for _ in range(_MOST_LISTINGS):  # one that goes in mid-listing shifts the rest
            earlier, names = names, self._names()
            if names == earlier:
                break
        seen: Counter[str] = Counter()
        ports = {}
        for index, name in enumerate(names):
            seen[name] += 1
            is_twin = seen[name] > 1 and self._api in ("coremidi", "winmm")
            if name:
                ports[f"{name} #{seen[name]}" if is_twin else name] = index
        return ports

    def open(self, index: int, label: str) -> None:
        self._attempt(self._rtmidi.open_port, index, label)

    def open_virtual(self, label: str) -> None:
        self._attempt(self._rtmidi.open_virtual_port, label)

    def rename(self, label: str) -> None:
        """On ALSA."""
        self._attempt(self._rtmidi.set_client_name, label)

    def send(self, message: Message) -> bool:
        self._errors.clear()
        self._rtmidi.send_message(message)
        return not self._errors

    def pause(self) -> None:
        """Let an input's messages queue up inside RtMidi, which needs no GIL."""
        time.sleep(0)  # its callback must not be waiting for the GIL as it is freed
        self._rtmidi.cancel_callback()

    def resume(self) -> None:
        hear = self._hear
        assert hear
        while queued := self._rtmidi.get_message():
            hear(tuple(queued[0]))
        if _IS_SUPRIYA:
            self._rtmidi.set_callback(lambda message, *_: hear(tuple(message)))
        else:
            self._rtmidi.set_callback(lambda event, _: hear(tuple(event[0])))

    def close(self) -> None:
        if self._hear:
            self.pause()  # closing holds the GIL while it waits for the callback's thread
            time.sleep(CALLBACK_DRAIN_S)
        with suppress(PortError):
            self._attempt(self._rtmidi.close_port)
            self._rtmidi.delete()
            return
        # On Windows this follows an unplugging, and deleting it would free its buffers again.
        _never_freed.append(self._rtmidi)

    def _names(self) -> list[str]:
        # RtMidi gives UTF-8 everywhere, which python-rtmidi would read as MacRoman or Latin-1.
        listed = self._rtmidi.get_ports(*() if _IS_SUPRIYA else ("utf-8",))
        self._errors.clear()
        names = [name or "" for name in listed]  # nameless: just unplugged
        if self._api == "winmm":
            # RtMidi appends each port's index, which moves when another device comes or goes.
            return [name.rpartition(" ")[0] for name in names]
        return names

    def _attempt(self, call: Callable[..., object], *arguments: object) -> None:
        self._errors.clear()
        call(*arguments)
        for kind, text in self._errors:
            if kind not in _WARNINGS:
                raise PortError(text)
