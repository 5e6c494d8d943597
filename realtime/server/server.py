"""The live server, to be run by `sideman serve` or inside another asyncio program."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from importlib.metadata import version
from typing import Self

from sideman.models.music.performance import Performance
from sideman.realtime.config.settings import MidiSettings, Settings
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.engine import on_tick
from sideman.realtime.engine.opening import Opening
from sideman.realtime.outputs.build import build_outputs
from sideman.realtime.outputs.feed import Output
from sideman.realtime.outputs.publisher import Publisher
from sideman.realtime.ports import wire
from sideman.realtime.ports.status import PortStatus
from sideman.realtime.server.link import LinkSession
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.server.recording import Recording
from sideman.realtime.server.session import Session
from sideman.realtime.server.storage_commands import StorageCommand, StorageCommands

_NOTHING_REQUIRED = MidiSettings()


class Server:
    """Runs while it is entered with `async with`; leaving it ends every note.

    Entering raises SidemanError for a mistake in the settings. Ports that the settings name are
    awaited if they are absent, but those that are also in `required` must be there at the start.
    It installs no signal handlers, and prints nothing unless `json_lines` is set.
    """

    ready: events.Ready  # once entered

    def __init__(
        self,
        settings: Settings,
        *,
        outputs: Mapping[str, Output] | None = None,
        json_lines: bool = False,
        required: MidiSettings = _NOTHING_REQUIRED,
    ) -> None:
        self._settings, self._outputs = settings, dict(outputs or {})
        self._json_lines, self._required = json_lines, required
        self._origin_s = wire.clock_s()
        self._closing = AsyncExitStack()
        self._status: tuple[object, ...] = ()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as closing:
            await self._start(closing)
            self._closing = closing.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    def now_s(self) -> float:
        """The time by which events are stamped. From any thread."""
        return wire.clock_s() - self._origin_s

    def submit(self, command: commands.Command) -> None:
        """From any thread. What cannot be done is told as a warning."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._session.do, self._obey, self.now_s(), command)

    def play(self, performance: Performance) -> None:
        """Perform it in the player's place. From the server's loop."""
        session = self._session
        session.do(session.file_player.start, session.engine, self.now_s(), performance)

    async def wait(self) -> None:
        """Until the server is left; raises if faults of its own keep it from going on."""
        await asyncio.shield(self._session.ended)

    async def _start(self, closing: AsyncExitStack) -> None:
        settings, self._loop = self._settings, asyncio.get_running_loop()
        # Notes end first and outputs last, so that they can tell of everything that came before.
        outputs_closing = await closing.enter_async_context(AsyncExitStack())
        self._ports = ports = PortStatus(
            settings, self._origin_s, lambda batch: self._session.hear(batch)
        )
        ports.start()
        closing.push_async_callback(ports.close)
        store = ModelStore(settings.controls.style)
        models = await asyncio.to_thread(store.models, settings.model_files)
        await ports.check(self._required)
        built = build_outputs(
            settings,
            json_lines=self._json_lines,
            key_port=ports.key_port,
            takes_folder=settings.recording.path,
        )
        self._publisher = Publisher(built.outputs | self._outputs, self.submit, self.now_s)
        outputs_closing.push_async_callback(asyncio.to_thread, self._publisher.close)

        seed = secrets.randbits(31) if settings.seed is None else settings.seed
        opening = Opening(seed, settings.controls, on_tick(self.now_s()))
        recording = Recording(
            settings, store.portable, self.now_s, self._publisher.publish, self._refresh_status
        )
        outputs_closing.push_async_callback(asyncio.to_thread, recording.close)
        self._session = session = Session(
            opening, settings.input, models, ports, recording, self.now_s, self._publish
        )
        self._storage = StorageCommands(settings, session, ports, store, self.now_s)
        outputs_closing.push_async_callback(asyncio.to_thread, self._storage.close)
        self._link = LinkSession(session, self.now_s)
        closing.callback(self._link.close)
        closing.callback(session.close)
        if settings.recording.enabled:
            recording.begin(opening.time_s)

        self.ready = events.Ready(
            self.now_s(),
            version("sideman"),
            seed,
            ports.ports.inputs,
            ports.ports.output,
            built.page_url,
            built.mqtt_url,
            built.osc_port,
        )
        self._publish([self.ready])
        session.do(self._publish, [events.KeyHeard(self.now_s()), *ports.go_live(self.now_s())])
        session.do(self._storage.start)
        self._publisher.start()

    def _obey(self, time_s: float, command: commands.Command) -> None:
        if isinstance(command, StorageCommand):
            self._storage.obey(command)
        else:
            self._session.obey(time_s, command)
        if isinstance(command, commands.Unlearn):
            self._storage.forget(command.action)

    def _refresh_status(self) -> None:
        """From any thread."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._session.do, self._publish, ())

    def _publish(self, told: Sequence[events.Event]) -> None:
        self._publisher.publish(*told)
        for event in told:
            self._link.hear(event)
            if isinstance(event, events.Learned):
                self._storage.remember(event.binding)
        session, engine = self._session, self._session.engine
        status = (
            engine.turn,
            engine.controls,
            engine.wiring.bindings,
            engine.learning,
            self._ports.ports,
            tuple(engine.styles),
            self._storage.presets,
            self._storage.preset,
            session.recording.name,
            session.file_player.is_playing,
        )
        if status != self._status:
            self._status = status
            self._publisher.publish(changed := events.Status(self.now_s(), *status))
            self._link.hear(changed)
