"""What a player may change while playing, and the pedals and keys that change it."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

Channel = Annotated[int, Meta(ge=1, le=16)]  # as printed on instruments
DataByte = Annotated[int, Meta(ge=0, le=127)]
Dial = Annotated[float, Meta(ge=0, le=1)]
ControlValue = bool | int | float | str

SLOWEST_BPM = 20
FASTEST_BPM = 400
LONGEST_ANSWER_BEATS = 128
MOST_BINDINGS = 256


_PLAIN_NAME = re.compile(r"(?!\.)[^/\\:\x00-\x1f]{1,100}")


def check_name(name: object) -> None:
    """Commands may come from the network, so they never lead outside Sideman's own folders."""
    if not _PLAIN_NAME.fullmatch(str(name)) or str(name).endswith((".safetensors", ".toml")):
        raise ValueError("a style or preset is picked by its name, not by a file's path")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Controls(Section, frozen=True):
    """`configs/default.toml` explains each one."""

    style: str = "default"
    adventurousness: Dial = 0.5
    quoting: Dial = 0.5
    density: Dial = 0.5
    length_beats: Annotated[float, Meta(ge=0, le=LONGEST_ANSWER_BEATS)] = 0.0  # 0: as the phrase
    lowest: DataByte = 0  # 0, here and next: follow the player
    highest: DataByte = 0
    remember: bool = True

    cue: Literal["pause", "bars", "manual"] = "pause"
    pause_beats: Annotated[float, Meta(ge=0.25, le=16)] = 1.5
    trade_bars: Annotated[int, Meta(ge=1, le=16)] = 4
    beats_per_bar: Annotated[int, Meta(ge=1, le=8)] = 4
    split: DataByte = 0  # the right hand's lowest note
    overlap: bool = False
    loop: bool = False
    mute: bool = False

    pulse: Literal["free", "fixed", "clock"] = "free"
    tempo_bpm: Annotated[float, Meta(ge=SLOWEST_BPM, le=FASTEST_BPM)] = 100.0
    on_beat: bool = True
    send_clock: bool = False
    offset_ms: Annotated[float, Meta(ge=0, le=500)] = 0.0

    channel: Channel = 1
    program: Annotated[int, Meta(ge=0, le=128)] = 0  # 0 leaves the synth's sound alone
    thru: bool = False

    def changed(self, changes: Mapping[str, ControlValue]) -> "Controls":
        """Numbers and switches may come as text, as they do over MQTT."""
        return msgspec.convert(msgspec.structs.asdict(self) | dict(changes), Controls, strict=False)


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
    bindings: Annotated[tuple[Binding, ...], Meta(max_length=MOST_BINDINGS)] = (
        Binding("cue", controller=67),  # the soft pedal
    )
