"""An MQTT broker on loopback, for a player who has none."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from amqtt.broker import Broker

# amqtt logs each client that leaves without a goodbye, which would scribble on the terminal view.
logging.getLogger("amqtt").addHandler(logging.NullHandler())


@asynccontextmanager
async def serving(listener: socket.socket) -> AsyncIterator[None]:
    broker = Broker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}},
            # amqtt drops a client at its keep-alive exactly; MQTT allows it half as long again.
            "timeout_disconnect_delay": 30,
        }
    )
    connected = partial(_serve_client, broker)
    await broker.start()
    server = await asyncio.start_server(connected, sock=listener)
    try:
        yield
    finally:
        server.close()
        await broker.shutdown()


async def _serve_client(
    broker: Broker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    # asyncio turns Nagle's delay off only on the listening sockets that it made itself.
    writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        await broker.stream_connected(reader, writer, "default")
    finally:
        writer.close()
