"""Everything that Sideman can be told to do. The JSON form is `{"type": "cue", ...}`."""

from typing import Annotated

from msgspec import Meta, Struct

from sideman.models.errors import SidemanError
from sideman.models.music.scales import Scale
from sideman.realtime.engine.controls import Controls, ControlValue, DataByte, check_name
from sideman.realtime.engine.input.wiring import Action

_PortName = Annotated[str, Meta(max_length=256)]
_KeyName = Annotated[str, Meta(max_length=32)]


def _check_key(name: str | None) -> None:
    try:
        if name is not None:
            Scale.parse(name)
    except SidemanError as error:
        raise ValueError(str(error).rstrip(".")) from error


class _Command(Struct, frozen=True, forbid_unknown_fields=True, tag_field="type"):
    pass


class PlayNote(_Command, frozen=True, tag="note"):
    """Press a key, as the player. Velocity 0 releases it."""

    pitch: DataByte
    velocity: DataByte = 80


class Sustain(_Command, frozen=True, tag="sustain"):
    down: bool


class Cue(_Command, frozen=True, tag="cue"):
    """Answer now."""


class Stop(_Command, frozen=True, tag="stop"):
    """End the answer."""


class Repeat(_Command, frozen=True, tag="repeat"):
    """Play the last answer again."""


class Vary(_Command, frozen=True, tag="vary"):
    """Play the last answer again, with some notes changed."""


class Panic(_Command, frozen=True, tag="panic"):
    """Silence the synth, and forget every held key."""


class Forget(_Command, frozen=True, tag="forget"):
    """Take back the last phrase, so that no answer draws on it."""


class NewSong(_Command, frozen=True, tag="new_song"):
    """Forget the key, the beat, the chords and every phrase."""

    keep: bool = False  # a key lock, and the phrases that have been learned


class Tap(_Command, frozen=True, tag="tap"):
    """Mark a beat. Two or more set a fixed tempo."""


class Downbeat(_Command, frozen=True, tag="downbeat"):
    """Say that the nearest beat is the first of a bar."""


class FollowLink(_Command, frozen=True, tag="link"):
    """Where an Ableton Link session is. Only the server sends it, whenever that changes."""

    bar_line_s: float
    tempo_bpm: Annotated[float, Meta(ge=1, le=1000)]
    beats_per_bar: Annotated[int, Meta(ge=1, le=16)]


class LockKey(_Command, frozen=True, tag="lock_key"):
    """Hold the given key or scale, or else the present one."""

    key: _KeyName | None = None

    def __post_init__(self) -> None:
        _check_key(self.key)


class UnlockKey(_Command, frozen=True, tag="unlock_key"):
    pass


class SetKey(_Command, frozen=True, tag="set_key"):
    """Say what the key is now, and let the tracker carry on from there."""

    key: _KeyName

    def __post_init__(self) -> None:
        _check_key(self.key)


class SetControls(_Command, frozen=True, tag="set"):
    """Change some of the `Controls`, by name."""

    controls: dict[str, ControlValue]

    def __post_init__(self) -> None:
        Controls().changed(self.controls)
        if "style" in self.controls:
            check_name(self.controls["style"])


class Learn(_Command, frozen=True, tag="learn"):
    """Bind the next pedal, knob, key or program change to an action. No action cancels."""

    action: Action | None = None


class Unlearn(_Command, frozen=True, tag="unlearn"):
    action: Action


class Connect(_Command, frozen=True, tag="connect"):
    """Choose ports. What is left out stays as it is; an empty list or name chooses unaided."""

    inputs: Annotated[tuple[_PortName, ...], Meta(max_length=16)] | None = None
    output: _PortName | None = None


class LoadPreset(_Command, frozen=True, tag="preset"):
    name: str

    def __post_init__(self) -> None:
        check_name(self.name)


class SavePreset(_Command, frozen=True, tag="save_preset"):
    """Keep the present key lock, controls, bindings and ports under a name."""

    name: str
    replace: bool = False  # one of that name, whose file is then kept as a copy

    def __post_init__(self) -> None:
        check_name(self.name)


class SaveStyle(_Command, frozen=True, tag="save_style"):
    """Keep the present style, with what it has learned of the player, under a new name."""

    name: str

    def __post_init__(self) -> None:
        check_name(self.name)


class Record(_Command, frozen=True, tag="record"):
    """Start or end a take; with no `on`, whichever is due."""

    on: bool | None = None


class Demo(_Command, frozen=True, tag="demo"):
    on: bool = True


MusicalCommand = (
    Cue
    | Stop
    | Repeat
    | Vary
    | Panic
    | Forget
    | NewSong
    | Tap
    | Downbeat
    | LockKey
    | UnlockKey
    | SetKey
    | SetControls
)
InputCommand = PlayNote | Sustain | Learn | Unlearn
ServerCommand = Connect | LoadPreset | SavePreset | SaveStyle | Record | Demo
Command = MusicalCommand | InputCommand | ServerCommand
