"""The engine: timestamped MIDI and commands in, orders for the sender and events out.

It reads no clock. Whoever runs it says what time it is, and advances it by `wake_s`.

    inputs -> responder -> sender
       |          '-----> events
       '-> commands, thru, and the take
"""

import math
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.input.actions import command_for
from sideman.realtime.engine.input.backing import Backing
from sideman.realtime.engine.input.bindings import Press
from sideman.realtime.engine.input.inputs import Inputs, Music, Outcome, Thru
from sideman.realtime.engine.input.wiring import Action, Wiring
from sideman.realtime.engine.output.schedule import Hush, Order, Reset, Send
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.responder import Models, Opening, Responder
from sideman.realtime.engine.time.clock import ClockSender

TICKS_PER_S = 1920  # inputs are timed to a MIDI file's ticks, so that a take holds them exactly
REMOTE = "remote"  # the source of notes that come as commands


class Engine:
    def __init__(self, opening: Opening, wiring: Wiring, models: Models, sinks: Sinks) -> None:
        self._models, self._sinks = models, sinks
        self._inputs = Inputs(wiring)
        self._clock = ClockSender()
        self._now_s = opening.time_s
        self.responder = Responder(opening, models, sinks)
        self.styles: Sequence[str] = (opening.controls.style,)  # that a pedal steps through
        self._apply_controls(replace(opening.controls, program=0))

    @property
    def controls(self) -> Controls:
        return self.responder.context.controls

    @property
    def wiring(self) -> Wiring:
        return self._inputs.wiring

    @property
    def learning(self) -> Action | None:
        return self._inputs.learning

    @property
    def turn(self) -> events.Turn:
        return "answering" if self.responder.answer_part.voice.is_answering else "listening"

    @property
    def wake_s(self) -> float:
        """When `advance` next has work to do; infinite when idle."""
        return min(self.responder.wake_s, self._own_wake_s())

    def advance(self, time_s: float) -> None:
        while (wake_s := self._own_wake_s()) <= time_s:
            self.responder.advance(wake_s)
            self._now_s = max(self._now_s, wake_s)
            if wake_s == self._clock.wake_s:
                self._send(self._clock.plan_beat(self.responder.context.grid()))
            else:
                self._settle_time(wake_s)
                self._follow(self._inputs.advance(self._now_s, time_s))
        self.responder.advance(time_s)

    def hear(self, time_s: float, message: Message, source: str = "") -> None:
        """Any whole MIDI message."""
        self._arrive(time_s)
        self._follow(self._inputs.hear(self._now_s, message, source))

    def perform(self, time_s: float, message: Message, source: str) -> None:
        """A channel message that comes by no cable, so that no filter or binding applies."""
        self._arrive(time_s)
        self._follow(self._inputs.perform(self._now_s, message, source))

    def obey(self, time_s: float, command: commands.Command) -> None:
        self._arrive(time_s)
        match command:
            case commands.PlayNote(pitch, velocity):
                self.perform(time_s, (midi.NOTE_ON, pitch, velocity), REMOTE)
            case commands.Sustain(down):
                self.perform(time_s, (midi.CONTROL_CHANGE, midi.DAMPER, 127 * down), REMOTE)
            case commands.Learn(action):
                self._follow(self._inputs.learn(self._now_s, action))
            case commands.Unlearn(action):
                self._inputs.unlearn(action)
            case commands.Panic():
                self._panic()
            case _ if isinstance(command, commands.ServerCommand):
                self._sinks.request(command)
            case _:
                before = self.controls
                self._enter(command)
                self._apply_controls(before)

    def unplug(self, time_s: float, source: str) -> None:
        self._arrive(time_s)
        self._follow(self._inputs.release(self._now_s, source))

    def rewire(self, time_s: float, wiring: Wiring) -> None:
        self._arrive(time_s)
        self._follow(self._inputs.rewire(self._now_s, wiring))

    def begin_take(self, time_s: float) -> Opening:
        """Start afresh from an opening that is small enough to be kept in a file."""
        self._arrive(time_s)
        opening = self.responder.hand_over(self._now_s)
        self.responder = Responder(opening, self._models, self._sinks)
        return opening

    def greet_output(self, time_s: float) -> None:
        """Tell a synth that has just been connected what it missed."""
        self._arrive(time_s)
        self._send_program()
        if self._clock.is_running:
            self._send(self._clock.stop())
            self._send(self._clock.start(self._now_s, self.responder.context.grid()))

    def _send_program(self) -> None:
        if program := self.controls.program:
            change = (midi.PROGRAM_CHANGE | self.controls.channel - 1, program - 1)
            self._send(Send("thru", [(self._now_s, change)]))

    def _own_wake_s(self) -> float:
        return min(self._clock.wake_s, self._inputs.wake_s)

    def _arrive(self, time_s: float) -> None:
        self.advance(math.floor(time_s * TICKS_PER_S + 1e-4) / TICKS_PER_S)
        self._settle_time(time_s)

    def _settle_time(self, time_s: float) -> None:
        """Move to a whole tick, which for a late input is the first that is not yet past."""
        past_s = max(self._now_s, self.responder.context.now_s)
        tick = max(math.floor(time_s * TICKS_PER_S + 1e-4), math.floor(past_s * TICKS_PER_S))
        self._now_s = (tick + (tick / TICKS_PER_S < past_s)) / TICKS_PER_S
        self.responder.advance(self._now_s)

    def _enter(self, entry: Entry) -> None:
        self.responder.take(self._now_s, entry)
        self._sinks.note_down(self._now_s, entry)

    def _follow(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Music):
                self._enter(outcome.message)
            elif isinstance(outcome, Thru):
                if self.controls.thru:
                    self._send(Send("thru", [(self._now_s, outcome.message)]))
            elif isinstance(outcome, Press):
                is_locked = self.responder.context.listener.reading.locked
                self.obey(self._now_s, command_for(outcome, self.controls, is_locked, self.styles))
            elif isinstance(outcome, Backing):
                is_waiting = self.turn == "listening" and self.responder.context.phrase
                if is_waiting and self.controls.cue == "pause" and not self.controls.mute:
                    self._sinks.publish(events.Warned(self._now_s, outcome.warning))
            else:
                self._sinks.publish(outcome)

    def _panic(self) -> None:
        self._enter(commands.Panic())
        self._send(Hush("thru"))
        self._follow(self._inputs.release(self._now_s))
        self._send(Reset(self.controls.channel - 1))
        self._sinks.publish(events.Panicked(self._now_s))

    def _apply_controls(self, before: Controls) -> None:
        controls = self.controls
        if before.thru and not controls.thru:
            self._send(Hush("thru"))
        if (before.channel, before.program) != (controls.channel, controls.program):
            self._send_program()
        should_clock = controls.send_clock and controls.pulse != "clock"  # or it could chase itself
        if should_clock and not self._clock.is_running:
            self._send(self._clock.start(self._now_s, self.responder.context.grid()))
        elif self._clock.is_running and not should_clock:
            self._send(self._clock.stop())

    def _send(self, order: Order) -> None:
        self._sinks.send(self._now_s, order)
