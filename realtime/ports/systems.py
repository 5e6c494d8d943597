"""The MIDI systems that this machine may have."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sideman.models.errors import SidemanError
from sideman.realtime.engine.events import Ports

try:
    import rtmidi
except ImportError:  # its Linux wheel needs ALSA's library, even to speak to JACK
    rtmidi = None

NO_PORTS = "none"

_APIS = {
    "coremidi": "MACOSX_CORE",
    "winmm": "WINDOWS_MM",
    "alsa": "LINUX_ALSA",
    "jack": "UNIX_JACK",
}
_REMEDIES = {"alsa": "load ALSA's sequencer (modprobe snd-seq)", "jack": "start JACK"}


def candidates(asked: str) -> dict[str, int]:
    """rtmidi's number for the named system, or for all that are built in, the likeliest first."""
    if rtmidi is None:
        return {}
    numbers = {name: getattr(rtmidi, f"API_{own}") for name, own in _APIS.items()}
    built_in = {name: api for name, api in numbers.items() if api in rtmidi.get_compiled_api()}
    if not asked:
        return built_in
    if asked.lower() not in built_in:
        choices = ", ".join([*built_in, NO_PORTS])
        raise SidemanError(f"There is no MIDI system {asked!r} here; choose from {choices}.")
    return {asked.lower(): built_in[asked.lower()]}


def absence(asked: str) -> str:
    """The start of a sentence for when no candidate answers."""
    if rtmidi is None:
        return "python-rtmidi cannot be loaded: install ALSA's library (libasound2)"
    remedies = (_REMEDIES.get(name, "restart the MIDI service") for name in candidates(asked))
    return f"No MIDI system is running: {' or '.join(remedies)}"


def first_running(asked: str) -> tuple[str, int] | None:
    for name, api in candidates(asked).items():
        try:
            rtmidi.MidiIn(api, "Sideman scan").delete()  # a MidiOut that fails leaks 16 kB
        except rtmidi.RtMidiError:
            continue
        return name, api
    return None


def list_ports(asked: str) -> Ports:
    with _c_libraries_silenced():
        running = first_running(asked)
        if running is None:
            raise SidemanError(f"{absence(asked)}.")
        name, api = running
        inlet, outlet = rtmidi.MidiIn(api, "Sideman scan"), rtmidi.MidiOut(api, "Sideman scan")
        sources, destinations = port_names(inlet), port_names(outlet)
        inlet.delete()
        outlet.delete()
    return Ports(name, available_inputs=tuple(sources), available_outputs=tuple(destinations))


def port_names(client: "rtmidi.MidiIn | rtmidi.MidiOut") -> list[str]:
    """The ports that a client could open, in rtmidi's order."""
    names: list[str] = [name or "" for name in client.get_ports()]  # None: just unplugged
    if client.get_current_api() == rtmidi.API_WINDOWS_MM:
        # rtmidi appends each port's index, which moves when another device comes or goes.
        return [name.rpartition(" ")[0] for name in names]
    return names


@contextmanager
def _c_libraries_silenced() -> Iterator[None]:
    """ALSA and JACK print several lines of their own when they are absent."""
    sys.stderr.flush()
    stderr = os.dup(2)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
