"""OSC over UDP: the key and answers out, with flat typed arguments, and commands in."""

import asyncio
import contextlib
import difflib
import re
import socket
from collections.abc import Iterator, Sequence
from functools import partial

from pythonosc.osc_message_builder import build_msg

from sideman.models.errors import SidemanError
from sideman.models.keys import Key
from sideman.realtime.engine.events import Answered, AnswerEnded, Event, KeyHeard, Status, Warned
from sideman.realtime.outputs.addresses import listen, parse_address
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.gate import Gate
from sideman.realtime.outputs.osc_packets import PREFIX, read_message, split_packet
from sideman.realtime.outputs.settings import OscMessage, OscSettings

Argument = int | float | str
Message = tuple[str, Sequence[Argument]]

LOOK_UP_RETRY_S = 5.0

_ADDRESS = re.compile(r"(/[^\x00-\x20#*,/?\[\]{}\x7f-\U0010ffff]+)+")  # as OSC 1.0 allows
_PLACEHOLDER = re.compile(r"\{(\w*)\}")


class Osc:
    def __init__(self, settings: OscSettings) -> None:
        self._receivers = [parse_address(text, "An OSC receiver") for text in settings.send]
        self._on_key = settings.on_key
        for message in self._on_key:
            _check(message)
        self._listener: socket.socket | None = None
        self.port: int | None = None
        if settings.listen:
            address = parse_address(settings.listen, "The OSC input")
            self._listener = listen(*address, socket.SOCK_DGRAM, "OSC")
            self.port = self._listener.getsockname()[1]

    async def run(self, feed: Feed) -> None:
        loop = asyncio.get_running_loop()
        with contextlib.ExitStack() as stack:
            receivers = [_Receiver(host, port, feed) for host, port in self._receivers]
            for receiver in receivers:
                stack.callback(receiver.close)
            if self._listener is not None:
                commands = partial(_Commands, Gate("OSC", feed.send, feed.warn))
                transport, _ = await loop.create_datagram_endpoint(commands, sock=self._listener)
                stack.callback(transport.close)
            async for event in feed:
                for address, arguments in self._messages(event) if receivers else ():
                    packet = build_msg(address, list(arguments)).dgram
                    for receiver in receivers:
                        receiver.send(packet)

    def _messages(self, event: Event) -> Iterator[Message]:
        if not self._on_key:
            yield from ((PREFIX + name, arguments) for name, arguments in _flat_messages(event))
        elif isinstance(event, KeyHeard) and event.changed and event.key is not None:
            values = _key_values(Key.parse(event.key))
            for message in self._on_key:
                yield message.address, [_filled(argument, values) for argument in message.arguments]


def _flat_messages(event: Event) -> Iterator[Message]:
    """None shares its address with a command, so a surface that echoes cannot start a loop."""
    match event:
        case KeyHeard(key=str(key), tonic_number=int(tonic), mode=str(mode), camelot=str(camelot)):
            yield "key", (key, tonic, mode, float(event.confidence), camelot)
            yield "probabilities", [*map(float, event.probabilities)]
            yield "tempo", [float(event.tempo_bpm)]
        case KeyHeard(changed=True):
            yield "no_key", ()
        case Status():
            yield "turn", [event.turn]
        case Answered():
            yield "answer", (event.number, len(event.notes), event.key or "", event.style)
            for note in event.notes:
                delay_s = note.time_s - event.time_s
                yield "answer/note", (note.pitch, note.velocity, delay_s, note.duration_s)
        case AnswerEnded():
            yield "answer_end", (event.number, int(event.interrupted))
        case Warned():
            yield "warning", [event.message]


def _key_values(key: Key) -> dict[str, Argument]:
    return {
        "key": str(key),
        "tonic": key.tonic_name,
        "tonic_number": key.tonic,
        "mode": key.mode,
        "Mode": key.mode.capitalize(),
        "mode_number": int(key.mode == "minor"),
        "sharps": key.sharps,
        "camelot": key.camelot,
    }


def _filled(argument: Argument, values: dict[str, Argument]) -> Argument:
    """A placeholder that stands alone keeps its type."""
    if not isinstance(argument, str):
        return argument
    if alone := _PLACEHOLDER.fullmatch(argument):
        return values[alone[1]]
    return _PLACEHOLDER.sub(lambda placeholder: str(values[placeholder[1]]), argument)


def _check(message: OscMessage) -> None:
    if not _ADDRESS.fullmatch(message.address):
        raise SidemanError(
            f"{message.address!r} is not an OSC address; write one like /song/key, in ASCII,"
            " with no spaces or # * , ? [ ] { }."
        )
    known = _key_values(Key(0, "major"))
    for argument in message.arguments:
        if not isinstance(argument, str) and abs(argument) >= 2**31:
            raise SidemanError(f"osc.on_key: {argument} does not fit OSC's 32 bits.")
        for name in _PLACEHOLDER.findall(str(argument)):
            if name not in known:
                nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
                raise SidemanError(f"osc.on_key has no {{{name}}}; did you mean {{{nearest}}}?")


class _Receiver:
    """Its name is looked up in the background, since a tablet may join the network late."""

    def __init__(self, host: str, port: int, feed: Feed) -> None:
        self._host, self._port, self._feed = host, port, feed
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM
        )
        self._socket.setblocking(False)
        self._address: tuple[object, ...] | None = None
        self._warned = False
        self._look_up = asyncio.create_task(self._find())
        with contextlib.suppress(OSError):  # a number needs no look-up
            socket.inet_pton(self._socket.family, host)
            self._address = (host, port)

    def send(self, packet: bytes) -> None:
        try:
            if self._address is not None:
                self._socket.sendto(packet, self._address)
        except OSError as error:
            self._warn_once(error)

    def close(self) -> None:
        self._look_up.cancel()
        self._socket.close()

    async def _find(self) -> None:
        loop = asyncio.get_running_loop()
        while self._address is None:
            try:
                found = await loop.getaddrinfo(self._host, self._port, family=self._socket.family)
                self._address = found[0][4]
            except (OSError, UnicodeError) as error:
                self._warn_once(error)
                await asyncio.sleep(LOOK_UP_RETRY_S)

    def _warn_once(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            self._feed.warn(
                f"Cannot send OSC to {self._host}:{self._port} ({error}); still trying."
            )


class _Commands(asyncio.DatagramProtocol):
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def datagram_received(self, data: bytes, addr: object) -> None:
        if data.startswith(f"{PREFIX}warning".encode()):
            return  # our own, echoed: refusing it would send another
        try:
            for message in list(split_packet(data)):
                self._gate.admit(partial(read_message, message))
        except SidemanError as error:
            self._gate.refuse(error)
