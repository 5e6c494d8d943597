"""The one way in: each call gives back, in order, all that a message or a moment amounts to.

message -> bindings -> merge -> tidy -> Music, and the events that show it
              '-> Press   '-> Thru
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from sideman.models.listening.channel_setup import ChannelSetup
from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.engine import events
from sideman.realtime.engine.input.backing import Backing, BackingWatch
from sideman.realtime.engine.input.bindings import LEARNING_S, Bindings, Press
from sideman.realtime.engine.input.merge import Merger
from sideman.realtime.engine.input.sources import ClockChoice, Sensing
from sideman.realtime.engine.input.tidy import Tidier
from sideman.realtime.engine.input.wiring import Action, Wiring
from sideman.realtime.engine.time.clock import CLOCK_MESSAGES


@dataclass(slots=True)
class Music:
    """For listening: a channel message with nothing left to tidy, or the followed clock's."""

    message: Message


@dataclass(slots=True)
class Thru:
    """For the synth, as it was played."""

    message: Message


Outcome = Music | Thru | Press | Backing | events.Event


class Inputs:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._bindings = Bindings(wiring.bindings)
        self._merger, self._tidier = Merger(), Tidier()
        self._sensing, self._clocks = Sensing(), ClockChoice()
        self._setups: dict[str, ChannelSetup] = defaultdict(self._new_setup)
        self._backing = BackingWatch()
        self._damped_channels: set[int] = set()

    @property
    def wiring(self) -> Wiring:
        return replace(self._wiring, bindings=self._bindings.bindings)

    @property
    def learning(self) -> Action | None:
        return self._bindings.learning

    @property
    def wake_s(self) -> float:
        return min(self._tidier.wake_s, self._bindings.wake_s, self._sensing.wake_s)

    def advance(self, time_s: float, until_s: float) -> list[Outcome]:
        """Do what is due at `wake_s`, on the engine's way from `time_s` to `until_s`."""
        if self.wake_s == self._tidier.wake_s:
            return self._heard(time_s, self._tidier.advance(time_s))
        if self.wake_s == self._bindings.wake_s:
            if binding := self._bindings.finish_learning(time_s):
                return [events.Learned(time_s, binding)]
            warning = f"MIDI learn has ended, as nothing was pressed for {LEARNING_S:g} seconds."
            return [events.Warned(time_s, warning)]
        source = self._sensing.lost_source(until_s)
        if source is not None and (releases := self.release(time_s, source)):
            warning = f"{source or 'An input'} fell silent with keys down; check its cable."
            return [*releases, events.Warned(time_s, warning)]
        return []

    def hear(self, time_s: float, message: Message, source: str) -> list[Outcome]:
        """Any whole MIDI message from a port."""
        self._sensing.hear(time_s, message[0], source)
        if message[0] >= midi.SYSTEM:
            return self._hear_system(time_s, message, source)
        if midi.is_release(
            message
        ):  # always, in case a filter or binding came in while it was down
            return self.perform(time_s, message, source)
        if (presses := self._bindings.hear(time_s, message)) is not None:
            return [*presses]
        setup, channel = self._setups[source], message[0] & 0x0F
        is_onset = message[0] & 0xF0 == midi.NOTE_ON
        if not is_onset:
            setup.hear(message)
            message = self._upright(message)
        if self._wiring.channels and channel + 1 not in self._wiring.channels:
            return []
        outcomes = self.perform(time_s, message, source)
        is_pitched = is_onset and setup.transposition(channel) is not None
        if is_pitched and (backing := self._backing.hear_onset(time_s, channel + 1)):
            outcomes.append(backing)
        return outcomes

    def perform(self, time_s: float, message: Message, source: str) -> list[Outcome]:
        """A channel message that comes by no cable, so that no filter or binding applies."""
        return self._play(time_s, self._merger.merge(time_s, message, source), source)

    def release(self, time_s: float, source: str | None = None) -> list[Outcome]:
        """Lift the keys and pedals of one input, or of all."""
        if source is not None:
            self._sensing.forget(source)
        return self._play(time_s, self._merger.release(source), source or "")

    def rewire(self, time_s: float, wiring: Wiring) -> list[Outcome]:
        lifts = self._lift_pedals(time_s)
        if wiring.mpe != self._wiring.mpe:
            for setup in self._setups.values():
                setup.open_zone(size=15 * wiring.mpe)
        self._wiring = wiring
        self._bindings.rebind(wiring.bindings)
        return lifts

    def learn(self, time_s: float, action: Action | None) -> list[Outcome]:
        self._bindings.learn(time_s, action)
        return self._lift_pedals(time_s)

    def unlearn(self, action: Action) -> None:
        self._bindings.rebind(tuple(own for own in self._bindings.bindings if own.action != action))

    def _new_setup(self) -> ChannelSetup:
        setup = ChannelSetup()
        setup.open_zone(size=15 * self._wiring.mpe)
        return setup

    def _hear_system(self, time_s: float, message: Message, source: str) -> list[Outcome]:
        status, outcomes = message[0], list[Outcome]()
        if status == midi.SYSEX:
            self._setups[source].hear(message)
        elif status == midi.SYSTEM_RESET:
            outcomes = self.release(time_s, source)
            self._setups.pop(source, None)
        elif status in CLOCK_MESSAGES and self._clocks.follows(time_s, status, source):
            outcomes.append(Music(message))
        if status == midi.CLOCK and (news := self._clocks.news(source)):
            outcomes.append(events.Notice(time_s, news))
        return outcomes

    def _upright(self, message: Message) -> Message:
        """Turn over the reading of a pedal that is wired backwards."""
        inverted = {
            midi.DAMPER: self._wiring.invert_damper,
            midi.SOSTENUTO: self._wiring.invert_sostenuto,
        }
        if message[0] & 0xF0 == midi.CONTROL_CHANGE and inverted.get(message[1]):
            return (*message[:2], 127 - message[2])
        return message

    def _lift_pedals(self, time_s: float) -> list[Outcome]:
        """A pedal that is about to be bound or filtered would never be heard to rise."""
        return self._play(time_s, self._merger.lift_pedals(), "")

    def _play(self, time_s: float, messages: Iterable[Message], source: str) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for message in messages:
            # Listening comes first, so that the answer has yielded before this note sounds.
            outcomes += self._heard(
                time_s, self._tidier.tidy(time_s, message, self._setups[source])
            )
            outcomes.append(Thru(message))
        return outcomes

    def _heard(self, time_s: float, music: list[Message]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for message in music:
            outcomes.append(Music(message))
            outcomes += self._told(time_s, message)
        return outcomes

    def _told(self, time_s: float, message: Message) -> list[events.Event]:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if channel == midi.DRUM_CHANNEL:
            return []
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            return [events.NotePlayed(time_s, message[1], message[2])]
        if kind == midi.CONTROL_CHANGE and message[1] == midi.DAMPER:
            damped, was_down = self._damped_channels, bool(self._damped_channels)
            (damped.add if message[2] >= midi.PEDAL_DOWN else damped.discard)(channel)
            if bool(damped) != was_down:
                return [events.Sustained(time_s, bool(damped))]
        return []
