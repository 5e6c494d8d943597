"""The MIDI systems that this machine may have."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sideman.models.errors import SidemanError
from sideman.realtime.engine.events import Ports
from sideman.realtime.ports import binding
from sideman.realtime.ports.binding import Client, PortError, hear_nothing

NO_PORTS = "none"

_SCAN = "Sideman scan"
_REMEDIES = {"alsa": "load ALSA's sequencer (modprobe snd-seq)", "jack": "start JACK"}


def candidates(asked: str) -> list[str]:
    """The named system, or all that are built in, the likeliest first."""
    built_in = binding.built_in_apis()
    if not asked or not built_in:
        return built_in
    if asked.lower() not in built_in:
        choices = ", ".join([*built_in, NO_PORTS])
        raise SidemanError(f"There is no MIDI system {asked!r} here; choose from {choices}.")
    return [asked.lower()]


def absence(asked: str) -> str:
    """The start of a sentence for when no candidate answers."""
    if binding.library is None:
        is_linux = sys.platform == "linux"
        remedy = "install ALSA's library (libasound2)" if is_linux else "install Sideman again"
        return f"RtMidi cannot be loaded: {remedy}"
    remedies = (_REMEDIES.get(name, "restart the MIDI service") for name in candidates(asked))
    return f"No MIDI system is running: {' or '.join(remedies)}"


def first_running(asked: str) -> str | None:
    for api in candidates(asked):
        with suppress(PortError):
            Client(api, _SCAN, hear_nothing).close()  # an output that fails leaks 16 kB
            return api
    return None


def list_ports(asked: str) -> Ports:
    with _c_libraries_silenced():
        api = first_running(asked)
        if api is None:
            raise SidemanError(f"{absence(asked)}.")
        with closing(Client(api, _SCAN, hear_nothing)) as inlet:
            sources = tuple(inlet.ports())
        with closing(Client(api, _SCAN)) as outlet:
            destinations = tuple(outlet.ports())
    return Ports(api, available_inputs=sources, available_outputs=destinations)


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
