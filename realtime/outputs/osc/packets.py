"""OSC packets: writing messages, and reading commands."""

import struct
from collections.abc import Iterator, Sequence

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command
from sideman.realtime.outputs.command_reader import check_size, read_named

_PREFIX = "/sideman/"

_BUNDLE_HEADER_BYTES = 16  # "#bundle\0" and a time tag, which is ignored: commands act at once
_PLAINER_TYPES = bytes.maketrans(b"IS", b"Ts")  # an impulse is a press, and a symbol a string
_TAGS = {int: "i", float: "f", str: "s"}


def write_message(address: str, arguments: Sequence[int | float | str]) -> bytes:
    """Several times quicker than python-osc's builder, which parses all that it has built."""
    tags = "".join([_TAGS[type(argument)] for argument in arguments])
    head = osc_types.write_string(address) + osc_types.write_string(f",{tags}")
    if "s" not in tags:
        return head + struct.pack(f">{tags}", *arguments)
    return head + b"".join(map(_write_argument, arguments, tags))


def _write_argument(argument: int | float | str, tag: str) -> bytes:
    if isinstance(argument, str):
        return osc_types.write_string(argument.replace("\0", ""))  # a null would end it early
    return struct.pack(f">{tag}", argument)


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
        message = OscMessage(_with_known_types(packet))
    except (ParseError, osc_types.ParseError, ValueError) as error:
        raise SidemanError("it is not a well-formed OSC message.") from error
    if not message.address.startswith(_PREFIX):
        raise SidemanError(f"addresses begin with {_PREFIX}, unlike {message.address[:40]!r}.")
    arguments = [_plain(argument) for argument in message.params if argument is not None]
    return read_named(message.address.removeprefix(_PREFIX), arguments)


def _with_known_types(packet: bytes) -> bytes:
    """python-osc logs a type that it does not know, and then misreads what follows."""
    _, types_start = osc_types.get_string(packet, 0)
    types, null, values = packet[types_start:].partition(b"\0")
    types = types.translate(_PLAINER_TYPES)
    if not set(types[1:]) <= set(b"ihfdsTFN[]"):
        raise SidemanError("arguments must be numbers, strings or booleans.")
    return packet[:types_start] + types + null + values


def _plain(argument: object) -> object:
    """Control surfaces send every number, even a switch, as a float of about seven digits."""
    if isinstance(argument, float):
        return int(argument) if argument.is_integer() else round(argument, 6)
    return argument
