"""The WebSocket: every event to every client, and each client's commands to the server."""

import asyncio
import contextlib
from functools import partial

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from sideman.realtime.engine.events import Event, Warned
from sideman.realtime.outputs.command_reader import MAX_MESSAGE_BYTES, read_json
from sideman.realtime.outputs.feed import MOST_UNREAD_BYTES, Feed
from sideman.realtime.outputs.gate import Gate
from sideman.realtime.outputs.web.catch_up import CatchUp

MOST_SOCKETS = 64
HEARTBEAT_S = 10.0


class Sockets:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._clients: dict[web.WebSocketResponse, asyncio.Transport] = {}
        self._latest_s = 0.0
        self._catch_up = CatchUp()

    async def broadcast(self, event: Event) -> None:
        self._latest_s = event.time_s
        if self._clients:
            frame = msgspec.json.encode(event)
            for client in list(self._clients):
                await self._send(client, frame)
        self._catch_up.hear(event)

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._clients) >= MOST_SOCKETS:
            raise web.HTTPServiceUnavailable(text=f"The limit is {MOST_SOCKETS} open sockets.")
        client = web.WebSocketResponse(
            heartbeat=HEARTBEAT_S,
            compress=False,
            # Somewhat oversized messages are refused in words; huge ones end the connection.
            max_msg_size=16 * MAX_MESSAGE_BYTES,
            # With a limit never reached, a send never waits for a slow client.
            writer_limit=2**62,
        )
        await client.prepare(request)
        if request.transport is not None:
            self._clients[client] = request.transport
            try:
                if "catch_up" in request.query:  # the page asks for it
                    await self._send(client, msgspec.json.encode(self._catch_up.message()))
                for event in self._feed.state():
                    await self._send(client, msgspec.json.encode(event))
                await self._take_commands(client)
            finally:
                del self._clients[client]
        return client

    async def close(self) -> None:
        goodbyes = (client.close(code=WSCloseCode.GOING_AWAY) for client in self._clients)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*goodbyes), timeout=0.2)

    async def _take_commands(self, client: web.WebSocketResponse) -> None:
        refusals: list[str] = []
        gate = Gate("this socket", self._feed.send, refusals.append)
        try:
            async for message in client:
                if message.type is WSMsgType.TEXT:
                    gate.admit(partial(read_json, message.data.encode()))
                elif message.type is WSMsgType.BINARY:
                    gate.admit(partial(read_json, message.data))
                if refusals:
                    refusal = Warned(self._latest_s, refusals.pop())
                    await self._send(client, msgspec.json.encode(refusal))
                await asyncio.sleep(0)  # a flood from one client must not starve the rest
        finally:
            gate.release_all()

    async def _send(self, client: web.WebSocketResponse, frame: bytes) -> None:
        """A client that has stopped reading is cut off; the page then reconnects, up to date."""
        transport = self._clients.get(client)
        if transport is None or transport.is_closing():
            return
        if transport.get_write_buffer_size() > MOST_UNREAD_BYTES:
            transport.abort()
            return
        with contextlib.suppress(ConnectionError):
            await client.send_frame(frame, WSMsgType.TEXT)
