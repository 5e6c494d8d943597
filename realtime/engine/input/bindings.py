"""Picks out the pedals, keys and program changes that are bound to actions, and learns new ones."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.engine.input.wiring import Action, Binding, rebound

_RELEASED = 40  # well below the middle, where a continuous pedal wavers
_BOUNCE_S = 0.05
_TRIGGER_REPEAT_S = 0.4
_GESTURE_ENDS_S = 0.6
LEARNING_S = 10.0  # after which a note is music again, and not a choice of key
_CLEAR_MOVE = 20  # more than a resting pedal wavers
# Bank select, data entry, the fine halves of controllers, the velocity prefix and parameter
# numbers come along with what the player means, and modes are no controls at all.
_UNLEARNABLE = {0, 6, *range(32, 64), 88, *range(96, 102), *range(120, 128)}


class Press(NamedTuple):
    binding: Binding
    position: float | None = None  # from 0 to 1, for a knob


@dataclass(slots=True)
class _Pedal:
    is_down: bool = False
    has_risen: bool = False
    pressed_s: float = -math.inf
    moved_s: float = -math.inf

    def is_pressed_by(self, time_s: float, value: int) -> bool:
        # Many foot controllers send one fixed value at each press, and nothing at the release.
        is_trigger = not self.has_risen and time_s - self.moved_s > _TRIGGER_REPEAT_S
        self.moved_s = time_s
        if value <= _RELEASED:
            self.is_down, self.has_risen = False, True
        elif value >= midi.PEDAL_DOWN and (not self.is_down or is_trigger):
            self.is_down = True
            if time_s - self.pressed_s > _BOUNCE_S:
                self.pressed_s = time_s
                return True
        return False


@dataclass(slots=True)
class _Gesture:
    """A controller being learned, with the values that it has sent."""

    binding: Binding
    ends_s: float
    values: list[int]

    @property
    def is_reversed(self) -> bool:
        """A switch first sends its pressed value; a continuous pedal first moves towards it."""
        first = self.values[0]
        moved = next((value for value in self.values if abs(value - first) > _CLEAR_MOVE), None)
        is_switch = len(set(self.values)) <= 2 and min(self.values) <= 1
        return first < midi.PEDAL_DOWN if is_switch or moved is None else moved < first

    def pedal(self) -> _Pedal:
        """As it was left, so that letting go of it is no press."""
        is_down = (self.values[-1] >= midi.PEDAL_DOWN) != self.is_reversed
        return _Pedal(is_down, has_risen=len(set(self.values)) > 1)


class Bindings:
    def __init__(self, bindings: tuple[Binding, ...]) -> None:
        self.bindings = bindings
        self.learning: Action | None = None
        self._learning_ends_s = math.inf
        self._gesture: _Gesture | None = None
        self._pedals: dict[Binding, _Pedal] = {}

    @property
    def wake_s(self) -> float:
        """When `finish_learning` is due."""
        return self._gesture.ends_s if self._gesture else self._learning_ends_s

    def rebind(self, bindings: tuple[Binding, ...]) -> None:
        self.bindings = bindings
        self._pedals = {own: pedal for own, pedal in self._pedals.items() if own in self.bindings}

    def learn(self, time_s: float, action: Action | None) -> None:
        self.learning, self._gesture = action, None
        self._learning_ends_s = time_s + LEARNING_S if action else math.inf

    def finish_learning(self, time_s: float) -> Binding | None:
        """None if nothing was pressed in time."""
        gesture = self._gesture
        self.learn(time_s, None)
        if gesture is None:
            return None
        new = replace(gesture.binding, invert=gesture.is_reversed and not _is_knob(gesture.binding))
        self.rebind(rebound(self.bindings, (new,)))
        self._pedals[new] = gesture.pedal()
        return new

    def hear(self, time_s: float, message: Message) -> list[Press] | None:
        """What a channel message sets off; None if it is music. Note-offs are not asked about."""
        if self.learning and self._hear_gesture(time_s, message):
            return []
        bound = [binding for binding in self.bindings if _matches(binding, message)]
        if not bound:
            return None
        return [press for own in bound if (press := self._press(time_s, own, message))]

    def _press(self, time_s: float, binding: Binding, message: Message) -> Press | None:
        pedal = self._pedals.setdefault(binding, _Pedal())
        if binding.controller is None:
            pedal.is_down = False  # so only a bounce, or a layered twin, is held back
            return Press(binding) if pedal.is_pressed_by(time_s, 127) else None
        value = 127 - message[2] if binding.invert else message[2]
        if _is_knob(binding):
            return Press(binding, value / 127)
        return Press(binding) if pedal.is_pressed_by(time_s, value) else None

    def _hear_gesture(self, time_s: float, message: Message) -> bool:
        assert self.learning
        kind, channel, number = message[0] & 0xF0, (message[0] & 0x0F) + 1, message[1]
        value = message[2] if kind == midi.CONTROL_CHANGE else 127
        if gesture := self._gesture:
            if kind != midi.CONTROL_CHANGE or not _matches(gesture.binding, message):
                return False
            gesture.values.append(value)
            gesture.ends_s = min(time_s, self._learning_ends_s) + _GESTURE_ENDS_S
        elif kind == midi.CONTROL_CHANGE and number not in _UNLEARNABLE:
            binding = Binding(self.learning, controller=number, channel=channel)
            self._gesture = _Gesture(binding, time_s + _GESTURE_ENDS_S, [value])
        elif kind == midi.NOTE_ON:
            binding = Binding(self.learning, note=number, channel=channel)
            self._gesture = _Gesture(binding, time_s, [value])
        elif kind == midi.PROGRAM_CHANGE:
            binding = Binding(self.learning, program=number + 1, channel=channel)
            self._gesture = _Gesture(binding, time_s, [value])
        return self._gesture is not None


def _is_knob(binding: Binding) -> bool:
    """A controller sweeps a length or a dial; for anything else it is a switch."""
    sweeps = binding.action in ("length", "adventurousness") and binding.value is None
    return sweeps and binding.controller is not None


def _matches(binding: Binding, message: Message) -> bool:
    if binding.channel not in (None, (message[0] & 0x0F) + 1):
        return False
    match message[0] & 0xF0:
        case midi.CONTROL_CHANGE:
            return binding.controller == message[1]
        case midi.NOTE_ON:
            return binding.note == message[1]
        case midi.PROGRAM_CHANGE:
            return binding.program == message[1] + 1
    return False
