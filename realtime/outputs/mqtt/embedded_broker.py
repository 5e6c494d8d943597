"""An MQTT broker on loopback, for a player who has none."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from amqtt.broker import Broker
from amqtt.session import Session

from sideman.realtime.outputs.feed import MOST_UNREAD_BYTES

# amqtt logs each client that leaves without a goodbye, which would scribble on the terminal view.
logging.getLogger("amqtt").addHandler(logging.NullHandler())


class _Broker(Broker):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(
            {
                "listeners": {"default": {"type": "external"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}},
            }
        )
        self._transports: set[asyncio.WriteTransport] = set()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio turns Nagle's delay off only on the listening sockets that it made itself.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        writer.transport.set_write_buffer_limits(high=MOST_UNREAD_BYTES)
        self._transports.add(writer.transport)
        # What goes wrong with one client is that client's affair, and asyncio would print it.
        with closing(writer), suppress(Exception, asyncio.CancelledError):
            await self.stream_connected(reader, writer, "default")
        self._transports.remove(writer.transport)

    async def publish(self, topic: str, payload: bytes, *, retain: bool) -> None:
        """Straight to the subscribers, which spares each event a trip through a socket."""
        for transport in self._transports:
            # amqtt enforces no keep-alive, and would queue for a stalled subscriber for ever.
            if transport.get_write_buffer_size() > MOST_UNREAD_BYTES:
                transport.abort()
        if retain:
            await self.retain_message(None, topic, payload, 0)
        await self.internal_message_broadcast(topic, payload, 0)

    async def _handle_message_delivery(
        self, client_session: Session, handler: object, wait_deliver: asyncio.Future[Any]
    ) -> bool:
        """The clearing of a retained command goes no further, where it would pass for a command."""
        message = wait_deliver.result()
        is_clearing = message and not message.data and message.publish_packet.retain_flag
        if is_clearing and message.topic.endswith("/set"):
            await self.retain_message(client_session, message.topic, b"")
            return True
        return bool(await super()._handle_message_delivery(client_session, handler, wait_deliver))

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt 0.12 greets each client with the retained messages of everyone's subscriptions.

        A subscriber then gets topics that it never asked for. Worse, `mosquitto_pub` closes with
        them unread, which resets the connection and loses its command.
        """
        topic_filter, _ = subscription
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(topic_filter, ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


@asynccontextmanager
async def serving(listener: socket.socket) -> AsyncIterator[_Broker]:
    broker = _Broker()
    await broker.start()
    server = await asyncio.start_server(broker.serve, sock=listener)
    try:
        yield broker
    finally:
        server.close()
        await broker.shutdown()
