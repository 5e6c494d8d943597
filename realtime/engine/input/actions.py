"""The command that a press of a bound pedal or key stands for."""

from collections.abc import Sequence
from typing import TypeVar

from sideman.realtime.engine import commands
from sideman.realtime.engine.controls import Controls, ControlValue
from sideman.realtime.engine.input.bindings import Press

Step = TypeVar("Step")

_PLAIN: dict[str, commands.Command] = {
    "cue": commands.Cue(),
    "stop": commands.Stop(),
    "repeat": commands.Repeat(),
    "vary": commands.Vary(),
    "panic": commands.Panic(),
    "new_song": commands.NewSong(),
    "forget": commands.Forget(),
    "tap": commands.Tap(),
    "downbeat": commands.Downbeat(),
    "record": commands.Record(),
}
_LENGTHS_BEATS = (0.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_DIAL_STEPS = (0.0, 0.25, 0.5, 0.75, 1.0)


def command_for(
    press: Press, controls: Controls, is_locked: bool, styles: Sequence[str]
) -> commands.Command:
    binding = press.binding
    match binding.action:
        case "key_lock":
            return commands.UnlockKey() if is_locked else commands.LockKey()
        case "mute" | "loop" | "click":
            return commands.SetControls({binding.action: not getattr(controls, binding.action)})
        case "accompany":
            is_always = controls.accompany == "always"
            return commands.SetControls({"accompany": "auto" if is_always else "always"})
        case "style" | "length" | "adventurousness":
            return commands.SetControls({binding.control: _value(press, controls, styles)})
    return _PLAIN[binding.action]


def _value(press: Press, controls: Controls, styles: Sequence[str]) -> ControlValue:
    """A binding's own value, or a knob's position, or else the next step round."""
    binding, position = press
    if binding.value is not None:
        return binding.value
    if binding.action == "style":
        return _after(controls.style, styles)
    if binding.action == "length":
        if position is None:
            return _after(controls.length_beats, _LENGTHS_BEATS)
        return _LENGTHS_BEATS[round(position * (len(_LENGTHS_BEATS) - 1))]
    return _after(controls.adventurousness, _DIAL_STEPS) if position is None else round(position, 2)


def _after(present: Step, steps: Sequence[Step]) -> Step:
    return steps[(steps.index(present) + 1) % len(steps)] if present in steps else steps[0]
