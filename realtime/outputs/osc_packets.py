"""Reading commands from OSC packets."""

from collections.abc import Iterator

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command
from sideman.realtime.outputs.command_reader import check_size, read_named

_PREFIX = "/sideman/"

_BUNDLE_HEADER_BYTES = 16  # "#bundle\0" and a time tag, which is ignored: commands act at once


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
        message = OscMessage(packet)
    except (ParseError, ValueError, OverflowError) as error:
        raise SidemanError("it is not a well-formed OSC message.") from error
    if not message.address.startswith(_PREFIX):
        raise SidemanError(f"addresses begin with {_PREFIX}, unlike {message.address[:40]!r}.")
    return read_named(message.address.removeprefix(_PREFIX), [*map(_plain, message.params)])


def _plain(argument: object) -> object:
    """Control surfaces send every number, even a switch, as a float of about seven digits."""
    if isinstance(argument, float):
        return int(argument) if argument.is_integer() else round(argument, 6)
    return argument
