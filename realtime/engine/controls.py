"""What a player may change while playing."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sideman.models.errors import SidemanError
from sideman.models.files.names import name_fault
from sideman.models.music.chart import Chart

Channel = Annotated[int, Meta(ge=1, le=16)]  # as printed on instruments
OwnChannel = Annotated[int, Meta(ge=0, le=16)]  # 0: the answer's
Program = Annotated[int, Meta(ge=0, le=128)]  # 0 leaves the synth's sound alone
DataByte = Annotated[int, Meta(ge=0, le=127)]
Dial = Annotated[float, Meta(ge=0, le=1)]
ControlValue = bool | int | float | str

SLOWEST_BPM = 20
FASTEST_BPM = 400
LONGEST_ANSWER_BEATS = 128


def check_name(name: object) -> None:
    if fault := name_fault(str(name)):
        raise ValueError(fault)


@lru_cache(maxsize=4)
def read_chart(text: str) -> Chart | None:
    return Chart.parse(text) if text.strip() else None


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

    cue: Literal["pause", "bars", "solo", "manual"] = "pause"
    pause_beats: Annotated[float, Meta(ge=0.25, le=16)] = 1.5
    trade_bars: Annotated[int, Meta(ge=1, le=16)] = 4
    beats_per_bar: Annotated[int, Meta(ge=0, le=8)] = 0  # 0, here and next: heard
    split: DataByte = 0  # the right hand's lowest note
    chart: str = ""
    overlap: bool = False
    loop: bool = False
    mute: bool = False

    pulse: Literal["free", "fixed", "clock", "link"] = "free"
    tempo_bpm: Annotated[float, Meta(ge=SLOWEST_BPM, le=FASTEST_BPM)] = 100.0
    on_beat: bool = True
    send_clock: bool = False
    lead_link: bool = False
    click: bool = False
    click_channel: Channel = 10
    offset_ms: Annotated[float, Meta(ge=0, le=500)] = 0.0

    channel: Channel = 1
    program: Program = 0
    thru: bool = False

    accompany: Literal["auto", "answers", "always", "off"] = "auto"
    bass_channel: OwnChannel = 0
    bass_program: Program = 0
    bass_level: Dial = 0.5
    bass_mute: bool = False
    chords_channel: OwnChannel = 0
    chords_program: Program = 0
    chords_level: Dial = 0.5
    chords_mute: bool = False

    @property
    def has_chart(self) -> bool:
        return bool(self.chart.strip())

    @property
    def plays_along(self) -> bool:
        """Whether the accompaniment needs no playing to start."""
        return self.accompany == "always" and self.pulse != "free" and self.has_chart

    @property
    def leads_time(self) -> bool:
        """Whether Sideman sounds the beat before the player does."""
        return self.click or (self.pulse == "fixed" and (self.send_clock or self.plays_along))

    def __post_init__(self) -> None:
        try:
            read_chart(self.chart)
        except SidemanError as error:
            raise ValueError(str(error).rstrip(".")) from error

    def changed(self, changes: Mapping[str, ControlValue]) -> "Controls":
        """Numbers and switches may come as text, as they do over MQTT."""
        return msgspec.convert(msgspec.structs.asdict(self) | dict(changes), Controls, strict=False)
