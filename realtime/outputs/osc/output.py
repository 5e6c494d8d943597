"""OSC over UDP: events out, and commands in."""

import asyncio
import contextlib
import socket
from collections.abc import Iterable
from functools import partial

from sideman.models.errors import SidemanError
from sideman.realtime.config.output_settings import OscMessage, OscSettings
from sideman.realtime.outputs.addresses import listen, parse_address
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.gate import Gate
from sideman.realtime.outputs.osc.messages import (
    OWN_ADDRESSES,
    Message,
    check_message,
    own_messages,
    wanted_messages,
)
from sideman.realtime.outputs.osc.packets import read_message, split_packet, write_message
from sideman.realtime.outputs.sure_key import SureKey

LOOK_UP_RETRY_S = 5.0

# Some surfaces send back whatever they get, and a refusal would be sent back in turn.
_ECHOES = {address.encode() for address in OWN_ADDRESSES}


class Osc:
    def __init__(self, settings: OscSettings) -> None:
        # For each receiver, the messages that it wants; with none, it gets Sideman's own.
        self._wanted: dict[tuple[str, int], list[OscMessage]] = {
            _receiver_address(text): [] for text in settings.send
        }
        for message in settings.on_key:
            check_message(message)
            if not (message.to or settings.send):
                raise SidemanError(f"{message.address} has nowhere to go; add --osc HOST:PORT.")
            for text in [message.to] if message.to else settings.send:
                self._wanted.setdefault(_receiver_address(text), []).append(message)
        self._listener: socket.socket | None = None
        self.port: int | None = None
        if settings.listen:
            address = parse_address(settings.listen, "The OSC input")
            self._listener = listen(*address, socket.SOCK_DGRAM, "OSC")
            self.port = self._listener.getsockname()[1]

    async def run(self, feed: Feed) -> None:
        loop = asyncio.get_running_loop()
        with contextlib.ExitStack() as stack:
            receivers = {_Receiver(*to, feed): wanted for to, wanted in self._wanted.items()}
            for receiver in receivers:
                stack.callback(receiver.close)
            if self._listener is not None:
                commands = partial(_Commands, Gate("OSC", feed.send, feed.warn))
                transport, _ = await loop.create_datagram_endpoint(commands, sock=self._listener)
                stack.callback(transport.close)
            sure_key = SureKey()
            async for event in feed:
                heard = sure_key.change(event)
                for receiver, wanted in receivers.items():
                    if not wanted:
                        receiver.send(own_messages(event))
                    elif heard:
                        receiver.send(wanted_messages(heard, wanted))


def _receiver_address(text: str) -> tuple[str, int]:
    return parse_address(text, "An OSC receiver", lowest_port=1)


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

    def send(self, messages: Iterable[Message]) -> None:
        try:
            if self._address is not None:
                for message in messages:
                    self._socket.sendto(write_message(*message), self._address)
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
        try:
            for message in list(split_packet(data)):
                if message.partition(b"\0")[0] not in _ECHOES:
                    self._gate.admit(partial(read_message, message))
        except SidemanError as error:
            self._gate.refuse(error)
