"""An MQTT broker on loopback, for a player who has none."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial

from amqtt.broker import Broker
from amqtt.session import Session

# amqtt logs each client that leaves without a goodbye, which would scribble on the terminal view.
logging.getLogger("amqtt").addHandler(logging.NullHandler())


class _Broker(Broker):  # type: ignore[misc]
    async def publish(self, topic: str, payload: bytes, *, retain: bool) -> None:
        """Straight to the subscribers, which spares each event a trip through a socket."""
        if retain:
            await self.retain_message(None, topic, payload, 0)
        await self.internal_message_broadcast(topic, payload, 0)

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
    broker = _Broker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}},
        }
    )
    connected = partial(_serve_client, broker)
    await broker.start()
    server = await asyncio.start_server(connected, sock=listener)
    try:
        yield broker
    finally:
        server.close()
        await broker.shutdown()


async def _serve_client(
    broker: Broker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    # asyncio turns Nagle's delay off only on the listening sockets that it made itself.
    writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # What goes wrong with one client is that client's affair, and asyncio would print it.
    with closing(writer), suppress(Exception, asyncio.CancelledError):
        await broker.stream_connected(reader, writer, "default")
