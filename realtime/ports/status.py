"""The server's view of the ports: what is plugged in, and what to say and do when that changes."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from sideman.models.errors import SidemanError
from sideman.models.files.overwriting import check_output
from sideman.models.music.midi import Message
from sideman.realtime.config.settings import MidiSettings, Settings
from sideman.realtime.engine.events import Notice, Ports, Warned
from sideman.realtime.ports import names, systems, wire
from sideman.realtime.ports.driver_client import MidiLink


class KeyPort:
    """Where the key goes as controllers. A receiver that arrives late is brought up to date."""

    def __init__(self, link: MidiLink) -> None:
        self._link, self._loop = link, asyncio.get_running_loop()
        self._latest: dict[Message, Message] = {}  # of each controller

    def send_message(self, message: Sequence[int], /) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self._send, tuple(message))

    def resend(self) -> None:
        for message in self._latest.values():
            self._link.send(wire.SendKey(message))

    def _send(self, message: Message) -> None:
        self._latest[message[:2]] = message
        self._link.send(wire.SendKey(message))


class PortStatus:
    """Belongs to the server's loop. `hear` is given each batch of the driver's reports."""

    def __init__(
        self, settings: Settings, origin_s: float, hear: Callable[[Sequence[wire.Report]], None]
    ) -> None:
        midi, controllers = settings.midi, settings.controllers
        self._api, self._hear = midi.api, hear
        self._is_used = midi.api.lower() != systems.NO_PORTS
        self._can_run = self._is_used and bool(systems.candidates(midi.api))
        key_output = controllers.port if controllers.enabled else None
        wanted = wire.Wanted(midi.inputs, midi.output, key_output)
        log = midi.log and str(Path(midi.log).expanduser())
        if log:
            check_output(Path(log), "log")
        setup = wire.Setup(midi.api, midi.virtual, log, origin_s, wanted)
        self.link = MidiLink(setup, self._receive)
        self.scanned = wire.Scanned(Ports())
        self.key_port = KeyPort(self.link)
        self._task: asyncio.Task[None] | None = None
        self._has_scanned = asyncio.Event()
        self._is_live = False

    @property
    def ports(self) -> Ports:
        return self.scanned.ports

    def start(self) -> None:
        if self._can_run:
            self._task = asyncio.create_task(self.link.run())
        else:
            self._has_scanned.set()

    async def check(self, required: MidiSettings) -> None:
        """Wait for the first scan, and refuse to start without what is `required`."""
        await self._has_scanned.wait()
        if self._is_used and not self.ports.api and required != MidiSettings():
            raise SidemanError(f"{systems.absence(self._api)}.")
        for name in required.inputs:
            names.require_port(name, self.ports.available_inputs, "input")
        if required.output:
            names.require_port(required.output, self.ports.available_outputs, "output")

    async def close(self) -> None:
        self._is_live = False
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def connect(self, inputs: tuple[str, ...] | None, output: str | None) -> None:
        wanted = self.link.wanted
        inputs = wanted.inputs if inputs is None else inputs
        output = wanted.output if output is None else output
        self.link.want(replace(wanted, inputs=inputs, output=output))

    def go_live(self, now_s: float) -> Iterator[Warned]:
        """Begin to pass reports on, and tell what is amiss."""
        self._is_live = True
        if self._is_used and not self.ports.api:
            yield Warned(now_s, f"{systems.absence(self._api)}; Sideman carries on without ports.")
        yield from _troubles(now_s, wire.Scanned(Ports()), self.scanned)

    def update(self, now_s: float, new: wire.Scanned) -> list[Warned | Notice]:
        old, self.scanned = self.scanned, new
        if (new.ports.api, new.key_output) != (old.ports.api, old.key_output):
            self.key_port.resend()
        let_go = [
            Notice(now_s, f"Left the idle input {name!r} to other programs; choose it to keep it.")
            for name in new.let_go
            if name not in old.let_go
        ]
        return [*_changes(now_s, old.ports, new.ports), *let_go, *_troubles(now_s, old, new)]

    def _receive(self, reports: Sequence[wire.Report]) -> None:
        if self._is_live:
            if news := [report for report in reports if report != self.scanned]:
                self._hear(news)
            return
        for report in reports:
            if isinstance(report, wire.Scanned):
                self.scanned = report
                self._has_scanned.set()


def _changes(now_s: float, old: Ports, new: Ports) -> Iterator[Warned | Notice]:
    if old.api and not new.api:
        yield Warned(now_s, f"The MIDI system ({old.api}) has stopped; waiting for its return.")
        return
    if new.api and not old.api:
        yield Notice(now_s, f"The MIDI system ({new.api}) is running.")
    for role, before, after in (
        ("input", old.inputs, new.inputs),
        ("output", (old.output,), (new.output,)),
    ):
        for name in after:
            if name and name not in before:
                yield Notice(now_s, f"Connected the {role} {name!r}.")


def _troubles(now_s: float, old: wire.Scanned, new: wire.Scanned) -> Iterator[Warned]:
    for problem in new.problems:
        if problem not in old.problems:
            yield Warned(now_s, problem)
    for name in new.ports.missing:
        if name not in old.ports.missing and not (old.problems or new.problems):
            yield Warned(now_s, f"There is no MIDI port {name!r} yet; waiting for it.")
