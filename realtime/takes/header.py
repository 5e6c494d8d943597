"""A take's header. These types are the format, so they change only with `FORMAT`."""

from typing import Annotated, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from sideman.models.melody.turn import CuePhrase
from sideman.models.music.chords import ChordChange
from sideman.models.music.harte import NO_CHORD, read_harte
from sideman.models.music.performance import NOTE
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, Timeline
from sideman.realtime.engine.controls import Controls, ControlValue, DataByte
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.time.sources import TimeSources

FORMAT = 2


class StoredClock(Struct, frozen=True):
    ticks_s: list[float]
    position: int
    is_running: bool


class StoredTime(Struct, frozen=True):
    clock: StoredClock
    taps_s: list[float]
    beat_s: float
    clock_downbeat: int | None = 0  # this and what follows are of format 2
    counted_beats: int = 0
    link: tuple[float, float, int] | None = None


class StoredPhrase(Struct, frozen=True):
    notes: list[tuple[float, float, DataByte, DataByte]]  # onset, release, pitch and velocity
    scale: str | None
    is_locked: bool
    bar_line_s: float
    period_s: Annotated[float, Meta(ge=0.05, le=10)]
    metre: str
    confidences_and_swing: tuple[float, float, float]
    chords: list[tuple[float, str]]  # in Harte's syntax

    @classmethod
    def of(cls, cue: CuePhrase) -> Self:
        origin_s, period_s, metre, *rest = cue.timeline
        return cls(
            [row[:4] for row in cue.notes.tolist()],
            str(cue.scale) if cue.scale else None,
            cue.is_locked,
            float(origin_s),
            float(period_s),
            str(metre),
            (float(rest[0]), float(rest[1]), float(rest[2])),
            [(time_s, chord.harte() if chord else NO_CHORD) for time_s, chord in cue.chords],
        )

    def for_engine(self) -> CuePhrase:
        metre = Metre.parse(self.metre)
        return CuePhrase(
            np.array([(*note, 0) for note in self.notes], NOTE),
            Scale.parse(self.scale) if self.scale else None,
            Timeline(self.bar_line_s, self.period_s, metre, *self.confidences_and_swing),
            [ChordChange(time_s, read_harte(label)) for time_s, label in self.chords],
            self.is_locked,
        )


class StoredOpening(Struct, frozen=True):
    seed: int
    controls: dict[str, ControlValue]  # by their names in the settings
    time_s: float
    key: str | None
    locked: bool
    answers: int
    time: StoredTime = field(name="timekeeper")
    pedals: tuple[tuple[int, DataByte, DataByte], ...] = ()  # this and what follows are of format 2
    phrases: tuple[StoredPhrase, ...] = ()
    follows_silence: bool = False

    @classmethod
    def of(cls, opening: Opening) -> Self:
        return cls(
            opening.seed,
            msgspec.structs.asdict(opening.controls),
            opening.time_s,
            opening.key,
            opening.locked,
            opening.answers,
            msgspec.convert(opening.sources, StoredTime, from_attributes=True),
            tuple((status, pedal, value) for status, pedal, value in opening.pedals),
            tuple(map(StoredPhrase.of, opening.phrases)),
            opening.follows_silence,
        )

    def for_engine(self) -> Opening:
        return Opening(
            self.seed,
            Controls().changed(self.controls),
            self.time_s,
            self.key,
            self.locked,
            self.answers,
            msgspec.convert(self.time, TimeSources, from_attributes=True),
            self.pedals,
            tuple(phrase.for_engine() for phrase in self.phrases),
            self.follows_silence,
        )


class TakeFormat(Struct, frozen=True):
    format: int


class TakeHeader(TakeFormat, frozen=True):
    opening: StoredOpening  # of the song in which the take began
    key_model: str = ""
    start_s: float = 0.0  # of the take; format 1 has none, and starts at its opening
    other_models: dict[str, str] = {}  # their files, by their settings
