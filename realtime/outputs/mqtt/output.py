"""MQTT: retained state, events, and commands on `/set` topics."""

import asyncio
import contextlib
import errno
import logging
import re
import secrets
import socket
from functools import partial
from math import inf
from typing import Any, Protocol

import aiomqtt
import msgspec
from aiomqtt import ProtocolVersion
from aiomqtt.exceptions import MqttConnectError

from sideman.models.errors import SidemanError
from sideman.realtime.config.output_settings import MqttSettings
from sideman.realtime.engine.events import STATE_EVENTS, Event, Ready, Status
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.gate import Gate
from sideman.realtime.outputs.mqtt.broker import Broker
from sideman.realtime.outputs.mqtt.home_assistant import Discovery
from sideman.realtime.outputs.mqtt.inbox import Inbox

FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 5.0
KEEPALIVE_S = 5  # a frozen broker is given up after twice this
PATIENCE_S = 5.0
STEADY_S = 2.0  # a broker that drops the connection sooner, as for a forbidden topic, is not back

# paho logs each lost connection to stderr, when the player has already been warned.
_LOGGER = logging.getLogger(__name__)
_LOGGER.addHandler(logging.NullHandler())

_UNSUPPORTED_VERSION = 0x84  # a CONNACK's reason code
_TIMED_OUT = "Operation timed out"  # aiomqtt has no class for it
_OFFLINE = b'{"type":"status","online":false}'
# No wildcards, control characters or empty levels; topics that begin with $ are the broker's.
_LEVEL = r"[^/+#\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]{1,100}"
_TOPIC = re.compile(rf"(?!\$){_LEVEL}(/{_LEVEL}){{0,9}}")


class _Outlet(Protocol):
    async def publish(self, topic: str, payload: bytes, *, retain: bool) -> None: ...


class _Presence(msgspec.Struct):
    """What the status topic has beside the event."""

    online: bool
    client: str = ""


class Mqtt:
    def __init__(self, settings: MqttSettings) -> None:
        if not settings.url:
            raise SidemanError(
                "Home Assistant is reached through its broker;"
                " add --mqtt mqtt://USER@homeassistant.local or set mqtt.url."
            )
        self._base = _topic(settings.base_topic, "mqtt.base_topic")
        self._status_topic = f"{self._base}/status"
        prefix = _topic(settings.discovery_prefix, "mqtt.discovery_prefix")
        self._discovery = Discovery(self._base, prefix) if settings.home_assistant else None
        self.broker = Broker.from_settings(settings)
        self._serving: contextlib.AbstractAsyncContextManager[_Outlet | None] = (
            contextlib.nullcontext()
        )
        self._embedded: _Outlet | None = None
        if self.broker.embedded is not None:
            from sideman.realtime.outputs.mqtt.embedded_broker import serving

            self._serving = serving(self.broker.embedded)
        # Kept across reconnections, so that the broker retires the old session and its will.
        self._identifier = f"sideman{secrets.token_hex(6)}"
        self._known_clients = [self._identifier]
        self._is_version_5 = self.broker.embedded is None  # for the next connection
        self._has_version_5 = False  # the broker has shown that it does
        self._failures = 0  # since the last steady connection
        self._was_turned_away = False  # likewise

    async def run(self, feed: Feed) -> None:
        asyncio.get_running_loop().set_exception_handler(_unless_socket_closed)
        async with self._serving as self._embedded:
            while not await self._connect_and_publish(feed):
                retry_s = FIRST_RETRY_S * 2 ** min(self._failures - 1, 16)
                if await _ends_within(feed, min(retry_s, LONGEST_RETRY_S)):
                    return

    async def _connect_and_publish(self, feed: Feed) -> bool:
        """Whether the feed ended, rather than the connection."""
        ended = connected = False
        gate = Gate("MQTT", feed.send, feed.warn)
        inbox = Inbox(self._base, gate, self._is_version_5, self._embedded is not None)
        watched = [self._status_topic, *([self._discovery.birth_topic] if self._discovery else [])]
        try:
            async with self._client(inbox) as client, asyncio.TaskGroup() as tasks:
                is_subscribed = await inbox.subscribe(client, watched)
                connected = True
                self._has_version_5 |= self._is_version_5
                settling = tasks.create_task(self._settle(feed, is_subscribed))
                watching = tasks.create_task(self._watch(client, feed))
                await self._publish_state(client, feed)
                async for event in feed:
                    await self._publish(client, event)
                ended = True
                settling.cancel()
                watching.cancel()
                # A clean disconnection discards the will.
                await client.publish(self._status_topic, _OFFLINE, qos=1, retain=True)
        except* aiomqtt.MqttError as errors:
            if connected or not self._try_other_version(errors.exceptions[0]):
                self._fail(feed, errors.exceptions[0], connected)
        finally:
            gate.release_all()
        return ended

    def _try_other_version(self, cause: Exception) -> bool:
        """Whether the failure may be only that the broker is too old for MQTT 5.

        Such a broker should say so, but some hang up or keep silent.
        """
        was_version_5 = self._is_version_5
        is_silent = str(cause) == _TIMED_OUT and not self._has_version_5
        is_refused = isinstance(cause, MqttConnectError) and cause.rc == _UNSUPPORTED_VERSION
        is_too_old = was_version_5 and (is_silent or is_refused)
        self._is_version_5 = not (is_too_old or self._embedded)
        return is_too_old

    def _fail(self, feed: Feed, cause: Exception, was_connected: bool) -> None:
        """One warning for an outage, and one more if the broker returns but will not have us."""
        url = self.broker.url
        if isinstance(cause, MqttConnectError) and not self._was_turned_away:
            self._was_turned_away = True
            feed.warn(f"The MQTT broker at {url} refused the login ({cause.rc}); still trying.")
        elif not self._failures:
            lost = f"Lost the MQTT broker at {url}"
            absent = f"No MQTT broker at {url} ({cause})"
            feed.warn(f"{lost if was_connected else absent}; still trying.")
        self._failures += 1

    async def _settle(self, feed: Feed, is_subscribed: bool) -> None:
        await asyncio.sleep(STEADY_S)
        if self._failures:
            feed.notify(f"Connected to the MQTT broker at {self.broker.url}.")
        if not is_subscribed:
            feed.warn("The MQTT broker refused a subscription, so commands may not reach Sideman.")
        self._failures, self._was_turned_away = 0, False

    def _client(self, inbox: Inbox) -> aiomqtt.Client:
        return aiomqtt.Client(
            self.broker.host,
            self.broker.port,
            username=self.broker.username,
            password=self.broker.password,
            tls_context=self.broker.tls,
            logger=_LOGGER,
            identifier=self._identifier,
            will=aiomqtt.Will(self._status_topic, _OFFLINE, qos=1, retain=True),
            keepalive=KEEPALIVE_S,
            timeout=PATIENCE_S,
            protocol=ProtocolVersion.V5 if self._is_version_5 else ProtocolVersion.V311,
            queue_type=lambda maxsize: inbox,  # type: ignore[arg-type]
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def _publish_state(self, client: aiomqtt.Client, feed: Feed) -> None:
        if self._discovery:
            self._discovery.forget()
        for event in feed.state():
            await self._publish(client, event)

    async def _publish(self, client: aiomqtt.Client, event: Event) -> None:
        if isinstance(event, Ready):
            return  # its link may hold the page's token, and the status says as much
        # A time limit would cost each event a task, and the keep-alive notices a frozen broker.
        publish = self._embedded.publish if self._embedded else partial(client.publish, timeout=inf)
        payload = msgspec.json.encode(event)
        if isinstance(event, Status):
            presence = {"online": True, "client": self._identifier}
            payload = msgspec.json.encode(msgspec.to_builtins(event) | presence)
            for topic, config in self._discovery.due(event) if self._discovery else ():
                await publish(topic, config, retain=True)
        topic = f"{self._base}/{event.__struct_config__.tag}"
        await publish(topic, payload, retain=isinstance(event, STATE_EVENTS))

    async def _watch(self, client: aiomqtt.Client, feed: Feed) -> None:
        """Says the state again whenever another client has lost or overwritten it."""
        async for message in client.messages:
            if message.topic.value != self._status_topic:
                is_due = message.payload == b"online"  # Home Assistant has restarted
            elif (presence := _read_presence(message.payload)) is None:
                is_due = False
            elif not presence.online:
                is_due = True
            elif is_due := presence.client not in self._known_clients:
                self._known_clients.append(presence.client)
                feed.warn(
                    f"Another Sideman is using the MQTT topic {self._base}, so both obey its"
                    " commands; give each its own mqtt.base_topic."
                )
            if is_due:
                await self._publish_state(client, feed)


def _read_presence(status: bytes) -> _Presence | None:
    try:
        return msgspec.json.decode(status, type=_Presence)
    except (ValueError, RecursionError):
        return None


def _unless_socket_closed(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """aiomqtt asks to watch its socket a moment late, by when a lost broker may have closed it."""
    if getattr(context.get("exception"), "errno", None) != errno.EBADF:
        loop.default_exception_handler(context)


async def _ends_within(feed: Feed, wait_s: float) -> bool:
    """Events that pass meanwhile are stale by the time the broker is back; the state is kept."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(wait_s):
            async for _ in feed:
                pass
            return True
    return False


def _topic(text: str, setting: str) -> str:
    topic = text.strip().rstrip("/")
    if not _TOPIC.fullmatch(topic):
        raise SidemanError(
            f"{setting} must be a topic such as studio/piano, with no + or # and no leading $"
            f" or /, not {text!r}."
        )
    return topic
