"""OSC packets: writing messages, and reading commands."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command
from sideman.realtime.outputs.command_reader import check_size, read_named

_PREFIX = "/sideman/"

_BUNDLE_HEADER_BYTES = 16  # "#bundle\0" and a time tag, which is ignored: commands act at once
_WRITERS: dict[type, tuple[str, Callable[[Any], bytes]]] = {
    int: ("i", osc_types.write_int),
    float: ("f", osc_types.write_float),
    str: ("s", osc_types.write_string),
}


def write_message(address: str, arguments: Sequence[int | float | str]) -> bytes:
    """Several times quicker than python-osc's builder, which parses all that it has built."""
    types, values = ",", b""
    for argument in arguments:
        tag, write = _WRITERS[type(argument)]
        types += tag
        values += write(argument)
    return osc_types.write_string(address) + osc_types.write_string(types) + values


def split_packet(packet: bytes) -> Iterator[bytes]:
    """Its messages. python-osc's own bundle parser loops for ever on a negative size."""
    check_size(packet)
    if not OscBundle.dgram_is_bundle(packet):
        yield packet
        return
    rest = packet[_BUNDLE_HEADER_BYTES:]
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        if end > len(rest):
            raise SidemanError("its bundle is cut short.")
        yield from split_packet(rest[4:end])
        rest = rest[end:]


def read_message(packet: bytes) -> Command | None:
    try:
        _check_types(packet)
        message = OscMessage(packet)
    except (ParseError, osc_types.ParseError, ValueError) as error:
        raise SidemanError("it is not a well-formed OSC message.") from error
    if not message.address.startswith(_PREFIX):
        raise SidemanError(f"addresses begin with {_PREFIX}, unlike {message.address[:40]!r}.")
    return read_named(message.address.removeprefix(_PREFIX), [*map(_plain, message.params)])


def _check_types(packet: bytes) -> None:
    """python-osc logs a type that it does not know, and then misreads what follows."""
    _, types_start = osc_types.get_string(packet, 0)
    types = packet[types_start + 1 :].partition(b"\0")[0]
    if not set(types) <= set(b"ihfdsTFN[]"):
        raise SidemanError("arguments must be numbers, strings or booleans.")


def _plain(argument: object) -> object:
    """Control surfaces send every number, even a switch, as a float of about seven digits."""
    if isinstance(argument, float):
        return int(argument) if argument.is_integer() else round(argument, 6)
    return argument
