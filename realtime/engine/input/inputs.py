"""The one way in: each call gives back, in order, all that a message or a moment amounts to."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.engine import events
from sideman.realtime.engine.input.bindings import Bindings, Press
from sideman.realtime.engine.input.merge import Merger, is_release
from sideman.realtime.engine.input.wiring import Action, Wiring


class Music(NamedTuple):
    """For listening: a channel message with nothing left to tidy, or the followed clock's."""

    message: Message


class Thru(NamedTuple):
    """For the synth, as it was played."""

    message: Message


Outcome = Music | Thru | Press | events.Event


class Inputs:
    def __init__(self, wiring: Wiring) -> None:
        self._merger = Merger(wiring)
        self._bindings = Bindings(wiring.bindings)
        self._damped_channels: set[int] = set()

    @property
    def wiring(self) -> Wiring:
        return replace(self._merger.wiring, bindings=self._bindings.bindings)

    @property
    def learning(self) -> Action | None:
        return self._bindings.learning

    @property
    def wake_s(self) -> float:
        return min(self._bindings.wake_s, self._merger.wake_s)

    def advance(self, time_s: float, until_s: float) -> list[Outcome]:
        """Do what is due at `wake_s`, on the engine's way from `time_s` to `until_s`."""
        if self._bindings.wake_s <= self._merger.wake_s:
            return [events.Learned(time_s, self._bindings.finish_learning())]
        if releases := self.release(time_s, self._merger.silent_source()):
            warning = "An input fell silent with keys down; check its cable."
            return [*releases, events.Warned(time_s, warning)]
        return []

    def hear(self, time_s: float, message: Message, source: str) -> list[Outcome]:
        """Any whole MIDI message from a port."""
        is_admitted = self._merger.admits(time_s, message, source)
        if message[0] == midi.SYSTEM_RESET:
            return self.release(time_s, source)
        if message[0] >= midi.SYSTEM:
            return [Music(message)] if is_admitted else []
        if is_release(message):  # always, in case a filter or binding came in while it was down
            return self.perform(time_s, message, source)
        if (presses := self._bindings.hear(time_s, message)) is not None:
            return [*presses]
        return self.perform(time_s, self._merger.upright(message), source) if is_admitted else []

    def perform(self, time_s: float, message: Message, source: str) -> list[Outcome]:
        """A channel message that comes by no cable, so that no filter or binding applies."""
        return self._play(time_s, self._merger.clean(message, source))

    def release(self, time_s: float, source: str | None = None) -> list[Outcome]:
        """Lift the keys and pedals of one input, or of all."""
        return self._play(time_s, self._merger.release(source))

    def rewire(self, time_s: float, wiring: Wiring) -> list[Outcome]:
        lifts = self._lift_pedals(time_s)
        self._merger.wiring = wiring
        self._bindings.rebind(wiring.bindings)
        return lifts

    def learn(self, time_s: float, action: Action | None) -> list[Outcome]:
        self._bindings.learn(action)
        return self._lift_pedals(time_s)

    def unlearn(self, action: Action) -> None:
        self._bindings.rebind(tuple(own for own in self._bindings.bindings if own.action != action))

    def _lift_pedals(self, time_s: float) -> list[Outcome]:
        """A pedal that is about to be bound or filtered would never be heard to rise."""
        return self._play(time_s, self._merger.lift_pedals())

    def _play(self, time_s: float, messages: Iterable[Message]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for message in messages:
            music = self._merger.as_music(message)
            # Listening comes first, so that the answer has yielded before this note sounds.
            outcomes += [Music(music), Thru(message), *self._told(time_s, music)]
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
