"""A running engine, joined to the ports, the outputs, a file being played and a take."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from sideman.models.errors import SidemanError
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.engine import Engine, on_tick
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.schedule import PARTS, Hush, Order, Reset, StartAtOnce
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.ports import wire
from sideman.realtime.ports.status import PortStatus
from sideman.realtime.server.demo import demo
from sideman.realtime.server.file_player import FilePlayer
from sideman.realtime.server.recording import Recording

_MOST_FAULTS, _FAULT_MEMORY_S = 5, 10.0
_HANDOVER_S = 0.003  # for the driver and the MIDI system, which breeding could keep from this core
_ECHO_WARNING = (
    "Sideman's output is coming back to its input and is being ignored; "
    "turn off MIDI thru on the synth or in the DAW."
)

_log = logging.getLogger(__name__)


class Session:
    """Belongs to the server's loop. Whatever touches the engine goes through `do`."""

    def __init__(
        self,
        opening: Opening,
        wiring: Wiring,
        models: Models,
        ports: PortStatus,
        recording: Recording,
        now_s: Callable[[], float],
        publish: Callable[[Sequence[events.Event]], None],
    ) -> None:
        self._seed, self._models, self._ports = opening.seed, models, ports
        self._now_s, self._publish = now_s, publish
        self._loop = asyncio.get_running_loop()
        self._told: list[events.Event] = []
        self._timer: asyncio.TimerHandle | None = None
        self._timer_s = math.inf
        self._faults_s: deque[float] = deque(maxlen=_MOST_FAULTS)
        self._sources: set[str] = set()
        self._lost_output = False
        self.ended: asyncio.Future[None] = self._loop.create_future()
        self.recording = recording
        self.file_player = FilePlayer()
        self._sinks = Sinks(
            self._send, self.tell, recording.note_entry, recording.begin_song, self._obey_pedal
        )
        self.engine = Engine(opening, wiring, models, self._sinks)

    def do(self, action: Callable[..., object], *arguments: Any) -> None:
        """Events wait until the action is over, so that no output runs before a note is sent."""
        if self.ended.done():
            return
        self._guarded(action, *arguments)
        told, self._told = self._told, []
        self._publish(told)
        wake_s = min(self.engine.wake_s, self.file_player.wake_s)
        if wake_s < self._timer_s:  # a timer that proves early merely sets the next
            if self._timer:
                self._timer.cancel()
            self._timer_s = wake_s
            self._timer = self._loop.call_later(wake_s - self._now_s(), self._wake)

    def hear(self, reports: Sequence[wire.Report]) -> None:
        self.do(self._hear_all, reports)

    def obey(self, time_s: float, command: commands.Command | commands.FollowLink) -> None:
        engine, player = self.engine, self.file_player
        player.advance(engine, time_s)
        match command:
            case commands.Connect(inputs, output):
                self._ports.connect(inputs, output)
            case commands.Demo(on=True):
                engine.obey(time_s, commands.NewSong(keep=True))
                player.start(engine, time_s, demo())
                if engine.key_lock:
                    notice = f"The key is locked, so the demo is answered in {engine.key_lock}."
                    self.tell(events.Notice(engine.now_s, notice))
            case commands.Demo():
                player.stop(engine, time_s)
                engine.obey(time_s, commands.Stop())
            case commands.Record(on):
                engine.arrive(time_s)
                if not self.recording.name and on is not False:
                    self.recording.begin(engine.now_s)
                elif not on:
                    self.recording.end()
            case _:
                engine.obey(time_s, command)

    def tell(self, event: events.Event) -> None:
        self._told.append(event)
        self.recording.note_event(event)
        if isinstance(event, events.Panicked):  # which a pedal may have asked for
            self.file_player.halt()

    def warn(self, message: object) -> None:
        self.tell(events.Warned(self._now_s(), str(message)))

    def close(self) -> None:
        self.do(self.obey, self._now_s(), commands.Stop())
        self.recording.end()
        if self._timer:
            self._timer.cancel()
        if not self.ended.done():
            self.ended.set_result(None)

    def _wake(self) -> None:
        self._timer, self._timer_s = None, math.inf
        self.do(self._advance, self._now_s())

    def _advance(self, now_s: float) -> None:
        self.file_player.advance(self.engine, now_s)
        self.engine.advance(now_s)

    def _hear_all(self, reports: Sequence[wire.Report]) -> None:
        for report in reports:
            self._guarded(self._hear, report)

    def _hear(self, report: wire.Report) -> None:
        match report:
            case wire.Heard(time_s, source, message):
                self._sources.add(source)
                self.file_player.advance(self.engine, time_s)
                self.engine.hear(time_s, message, source)
            case wire.Unplugged(source):
                self._sources.discard(source)
                self.engine.unplug(self._now_s(), source)
            case wire.Echoed():
                self.warn(_ECHO_WARNING)
            case wire.Scanned():
                self._rescanned(report)

    def _rescanned(self, scanned: wire.Scanned) -> None:
        old, new = self._ports.ports, scanned.ports
        self._told += self._ports.update(self._now_s(), scanned)
        while self._sources and not new.api:
            self.engine.unplug(self._now_s(), self._sources.pop())
        if old.api and not new.api:  # what was queued has gone with the driver
            self.engine.obey(self._now_s(), commands.Stop())
        if old.output and not new.output:
            self._lost_output = True
        elif new.output and new.output != old.output:
            if self._lost_output:  # it may have been cut off between a note-on and its note-off
                self._ports.link.send(Reset(self.engine.controls.channel - 1))
            self._lost_output = False
            self.engine.greet_output(self._now_s())

    def _send(self, time_s: float, order: Order) -> None:
        self._ports.link.send(order)
        if isinstance(order, StartAtOnce):
            time.sleep(_HANDOVER_S)
        self.recording.note_order(time_s, order)

    def _obey_pedal(self, command: commands.ServerCommand) -> None:
        self.obey(self.engine.now_s, command)

    def _guarded(self, action: Callable[..., object], *arguments: Any) -> None:
        try:
            action(*arguments)
        except SidemanError as error:
            self.warn(error)
        except Exception as fault:
            self._recover(fault)

    def _recover(self, fault: Exception) -> None:
        """The show goes on: fall silent and start a new engine, unless that keeps happening."""
        old, now_s = self.engine, self._now_s()
        for part in PARTS:
            self._send(now_s, Hush(part))
        self._send(now_s, Reset(old.controls.channel - 1))
        self.recording.end()
        self._faults_s.append(now_s)
        if len(self._faults_s) == _MOST_FAULTS and now_s - self._faults_s[0] < _FAULT_MEMORY_S:
            if not self.ended.done():
                self.ended.set_exception(fault)
            return
        _log.error("A fault in Sideman, which is worth reporting:", exc_info=fault)
        self.tell(events.Panicked(now_s))
        self.warn(f"Sideman recovered from a fault of its own ({fault!r}) and starts afresh.")
        opening = Opening(
            self._seed, old.controls, on_tick(now_s), old.key_lock or None, bool(old.key_lock)
        )
        self.engine = Engine(opening, old.wiring, self._models, self._sinks)
        self.engine.styles = old.styles
