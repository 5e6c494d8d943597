"""How the inputs are to be read, and the pedals and keys that are bound to actions."""

from typing import Annotated, Literal

from msgspec import Meta

from sideman.realtime.engine.controls import Channel, Controls, DataByte, Section, check_name

MOST_BINDINGS = 256

Action = Literal[
    "cue",
    "stop",
    "repeat",
    "vary",
    "loop",
    "mute",
    "panic",
    "key_lock",
    "new_song",
    "forget",
    "tap",
    "downbeat",
    "click",
    "accompany",
    "record",
    "style",
    "length",
    "adventurousness",
]

_VALUE_CONTROLS = {"style": "style", "length": "length_beats", "adventurousness": "adventurousness"}


class Binding(Section, frozen=True):
    """A controller, note or program change that does something in place of making music."""

    action: Action
    controller: Annotated[int, Meta(ge=0, le=119)] | None = None  # from 120 up are mode messages
    note: DataByte | None = None
    program: Annotated[int, Meta(ge=1, le=128)] | None = None
    channel: Channel | None = None  # None: any
    invert: bool = False  # for a pedal that reads high at rest
    value: float | str | None = None  # the style, length or adventurousness that a press picks

    def __post_init__(self) -> None:
        if [self.controller, self.note, self.program].count(None) != 2:
            raise ValueError("a binding needs exactly one of controller, note and program")
        if self.value is not None:
            if self.action not in _VALUE_CONTROLS:
                raise ValueError(f"{self.action} takes no value")
            Controls().changed({self.control: self.value})
            if self.action == "style":
                check_name(self.value)

    def clashes_with(self, other: "Binding") -> bool:
        """Whether one pedal or key would set off both."""
        same = (self.controller, self.note, self.program) == (
            other.controller,
            other.note,
            other.program,
        )
        return same and (self.channel == other.channel or None in (self.channel, other.channel))

    @property
    def control(self) -> str:
        """The control that it sets, for the actions that take a value."""
        return _VALUE_CONTROLS.get(self.action, "")


def rebound(old: tuple[Binding, ...], new: tuple[Binding, ...]) -> tuple[Binding, ...]:
    """Each new binding takes its pedal or key from whatever had it."""
    kept = (binding for binding in old if not any(map(binding.clashes_with, new)))
    return (*kept, *new)[-MOST_BINDINGS:]


class Wiring(Section, frozen=True):
    """How to read what the inputs send."""

    channels: tuple[Channel, ...] = ()  # empty: all
    mpe: bool = False
    invert_damper: bool = False
    invert_sostenuto: bool = False
    bindings: Annotated[tuple[Binding, ...], Meta(max_length=MOST_BINDINGS)] = ()
