"""What a player may change while playing."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sideman.models.files.names import name_fault

Channel = Annotated[int, Meta(ge=1, le=16)]  # as printed on instruments
DataByte = Annotated[int, Meta(ge=0, le=127)]
Dial = Annotated[float, Meta(ge=0, le=1)]
ControlValue = bool | int | float | str

SLOWEST_BPM = 20
FASTEST_BPM = 400
LONGEST_ANSWER_BEATS = 128


def check_name(name: object) -> None:
    if fault := name_fault(str(name)):
        raise ValueError(fault)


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
