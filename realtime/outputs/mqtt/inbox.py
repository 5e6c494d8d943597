"""Commands from the `/set` topics, and the subscriptions that bring them."""

import asyncio
from functools import partial

import aiomqtt
from paho.mqtt.subscribeoptions import SubscribeOptions

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command
from sideman.realtime.outputs.command_reader import read_json, read_text
from sideman.realtime.outputs.gate import Gate

_FIRST_REFUSAL_CODE = 0x80  # in a SUBACK
_MOST_WAITING = 100  # of those that are no commands


class Inbox(asyncio.Queue[aiomqtt.Message]):
    """aiomqtt's queue for one connection. A command is obeyed as it is put, and never waits here.

    aiomqtt reads a burst faster than it hands it on, and discards what does not fit its queue,
    which could be a held key's release.

    A retained topic is cleared with an empty message, which only MQTT 5 can tell from an empty
    command. The embedded broker speaks 3.1.1, but passes no clearing on.
    """

    def __init__(self, base: str, gate: Gate, is_version_5: bool, is_embedded: bool) -> None:
        super().__init__(_MOST_WAITING)
        self._base, self._gate = base, gate
        self._is_version_5, self._is_embedded = is_version_5, is_embedded

    async def subscribe(self, client: aiomqtt.Client, others: list[str]) -> bool:
        """To the command topics, and to others whose messages are queued. Whether all were let."""
        topics = [f"{self._base}/{levels}" for levels in ("set", "+/set", "controls/+/set")]
        if self._is_version_5:
            live = SubscribeOptions(
                noLocal=True,
                retainAsPublished=True,
                retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND,
            )
            codes = await client.subscribe([(topic, live) for topic in topics + others])
        else:
            codes = await client.subscribe([(topic, 0) for topic in topics + others])
        return all(code < _FIRST_REFUSAL_CODE for code in codes)

    def put_nowait(self, message: aiomqtt.Message) -> None:
        topic, payload = message.topic.value, message.payload
        if message.retain and not (self._is_version_5 and payload):
            return  # a clearing, or left by some earlier sender and no longer meant
        if topic.endswith("/set"):
            self._gate.admit(partial(self._read, topic, payload))
        else:
            super().put_nowait(message)

    def _read(self, topic: str, payload: bytes) -> Command | None:
        if not (payload or self._is_version_5 or self._is_embedded):
            raise SidemanError(
                "this broker sends an empty command and a cleared topic alike; send {} or a value."
            )
        if topic == f"{self._base}/set":
            return read_json(payload)
        return read_text(topic.removeprefix(f"{self._base}/").removesuffix("/set"), payload)
