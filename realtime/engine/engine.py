"""The engine: timestamped MIDI and commands in, orders for the sender and events out.

It reads no clock. Whoever runs it says what time it is, and advances it by `wake_s`.

    inputs -> responder -> sender
       |          '-----> events
       '-> commands, thru, and the take
"""

import math
from collections.abc import Iterable, Sequence

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.models.music.timeline import SURE_BAR
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.input.actions import command_for
from sideman.realtime.engine.input.backing import Backing
from sideman.realtime.engine.input.bindings import Press
from sideman.realtime.engine.input.inputs import Inputs, Music, Outcome, Thru
from sideman.realtime.engine.input.wiring import Action, Wiring
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.schedule import Hush, Order, Reset, Send
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.responder import Responder
from sideman.realtime.engine.time.clock import ClockSender

TICKS_PER_S = 1920  # inputs are timed to a MIDI file's ticks, so that a take holds them exactly
_MOST_BARS_WITHOUT_CLOCK = 4  # after which the likeliest bar line has to do
REMOTE = "remote"  # the source of notes that come as commands


def on_tick(time_s: float) -> float:
    return math.floor(time_s * TICKS_PER_S + 1e-4) / TICKS_PER_S


class Engine:
    def __init__(self, opening: Opening, wiring: Wiring, models: Models, sinks: Sinks) -> None:
        self._sinks = sinks
        self._inputs = Inputs(wiring)
        self._clock = ClockSender()
        self.responder = Responder(opening, models, sinks)
        self.styles: Sequence[str] = (opening.controls.style,)  # that a pedal steps through
        self._send_programs()
        self._run_clock()

    @property
    def now_s(self) -> float:
        return self.responder.context.now_s

    @property
    def key_lock(self) -> str:
        """The key or scale that is held; empty if none is."""
        context = self.responder.context
        return str(context.scale) if context.key.locked else ""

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
        return "answering" if self.responder.answer.line.is_playing else "listening"

    @property
    def wake_s(self) -> float:
        """When `advance` next has work to do; infinite when idle."""
        return min(self.responder.wake_s, self._own_wake_s())

    def advance(self, time_s: float) -> None:
        while (wake_s := self._own_wake_s()) <= time_s:
            self.responder.advance(wake_s)
            if wake_s == self._clock.wake_s:
                timeline, is_heard = self.responder.context.timeline, self.controls.pulse == "free"
                self._send(self._clock.plan_beat(timeline, is_heard))
            else:
                self._move_to(wake_s)
                self._follow(self._inputs.advance(self.now_s, time_s))
        self.responder.advance(time_s)

    def arrive(self, time_s: float) -> None:
        """Make it the present. Every method that takes a time does this first."""
        self.advance(on_tick(time_s))
        self._move_to(time_s)

    def hear(self, time_s: float, message: Message, source: str = "") -> None:
        """Any whole MIDI message."""
        self.arrive(time_s)
        self._follow(self._inputs.hear(self.now_s, message, source))

    def perform(self, time_s: float, message: Message, source: str) -> None:
        """A channel message that comes by no cable, so that no filter or binding applies."""
        self.arrive(time_s)
        self._follow(self._inputs.perform(self.now_s, message, source))

    def obey(self, time_s: float, command: commands.Command | commands.FollowLink) -> None:
        self.arrive(time_s)
        match command:
            case commands.PlayNote(pitch, velocity):
                self.perform(time_s, (midi.NOTE_ON, pitch, velocity), REMOTE)
            case commands.Sustain(down):
                self.perform(time_s, (midi.CONTROL_CHANGE, midi.DAMPER, 127 * down), REMOTE)
            case commands.Learn(action):
                self._follow(self._inputs.learn(self.now_s, action))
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
        self.arrive(time_s)
        self._follow(self._inputs.release(self.now_s, source))

    def rewire(self, time_s: float, wiring: Wiring) -> None:
        self.arrive(time_s)
        self._follow(self._inputs.rewire(self.now_s, wiring))

    def greet_output(self, time_s: float) -> None:
        """Tell a synth that has just been connected what it missed."""
        self.arrive(time_s)
        self._send_programs()
        self._run_clock(afresh=True)

    def _send_programs(self) -> None:
        for channel, program in _programs(self.controls):
            change = (midi.PROGRAM_CHANGE | channel - 1, program - 1)
            self._send(Send("thru", [(self.now_s, change)]))

    def _run_clock(self, afresh: bool = False) -> None:
        context, clock = self.responder.context, self._clock
        should_run = (
            self.controls.send_clock and self.controls.pulse != "clock"
        )  # or it could chase itself
        if clock.is_running and (afresh or clock.is_astray or not should_run):
            self._send(clock.stop())
        if should_run and context.is_counting and not clock.is_running:
            timeline = context.timeline
            has_waited = context.bar_at(timeline.next_bar_s(self.now_s)) >= _MOST_BARS_WITHOUT_CLOCK
            # A heard bar line is aimed at only from close by.
            is_near = timeline.next_bar_s(self.now_s) - self.now_s < timeline.period_s
            is_sure = timeline.bar_confidence >= SURE_BAR and (
                is_near or self.controls.pulse != "free"
            )
            if has_waited or is_sure:
                self._send(clock.start(self.now_s, timeline))

    def _own_wake_s(self) -> float:
        return min(self._clock.wake_s, self._inputs.wake_s)

    def _move_to(self, time_s: float) -> None:
        """To a whole tick, which for a late input is the first that is not yet past."""
        tick = math.floor(self.now_s * TICKS_PER_S)
        soonest_s = (tick + (tick / TICKS_PER_S < self.now_s)) / TICKS_PER_S
        self.responder.move_to(max(on_tick(time_s), soonest_s))

    def _enter(self, entry: Entry) -> None:
        self.responder.take(self.now_s, entry)
        self._sinks.note_down(self.now_s, entry)
        self._run_clock()

    def _follow(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Music):
                self._enter(outcome.message)
            elif isinstance(outcome, Thru):
                if self.controls.thru:
                    self._send(Send("thru", [(self.now_s, outcome.message)]))
            elif isinstance(outcome, Press):
                is_locked = bool(self.key_lock)
                self.obey(self.now_s, command_for(outcome, self.controls, is_locked, self.styles))
            elif isinstance(outcome, Backing):
                if self.responder.answer.awaits_pause:
                    self._sinks.publish(events.Warned(self.now_s, outcome.warning))
            else:
                self._sinks.publish(outcome)

    def _panic(self) -> None:
        self._enter(commands.Panic())
        self._send(Hush("thru"))
        self._follow(self._inputs.release(self.now_s))
        self._send(Reset(self.controls.channel - 1))
        self._sinks.publish(events.Panicked(self.now_s))

    def _apply_controls(self, before: Controls) -> None:
        controls = self.controls
        if before.thru and not controls.thru:
            self._send(Hush("thru"))
        if _programs(before) != _programs(controls):
            self._send_programs()

    def _send(self, order: Order) -> None:
        self._sinks.send(self.now_s, order)


def _programs(controls: Controls) -> list[tuple[int, int]]:
    """Each channel's. A part that shares the answers' channel shares their sound."""
    own = {
        controls.chords_channel or controls.channel: controls.chords_program,
        controls.bass_channel or controls.channel: controls.bass_program,
        controls.channel: controls.program,
    }
    return [(channel, program) for channel, program in own.items() if program]
