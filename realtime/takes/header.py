"""A take's header. These types are the format, so they change only with `FORMAT`."""

from typing import Self

import msgspec
import numpy as np
from msgspec import Struct, field

from sideman.models.melody.cue import CuePhrase
from sideman.models.music.keys import Key
from sideman.models.music.performance import NOTE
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


class StoredPhrase(Struct, frozen=True):
    notes: list[tuple[float, float, DataByte, DataByte]]  # onset, release, pitch and velocity
    key: str | None
    beat_s: float
    period_s: float

    @classmethod
    def of(cls, cue: CuePhrase) -> Self:
        notes = [row[:4] for row in cue.notes.tolist()]
        return cls(notes, str(cue.key) if cue.key else None, cue.beat_s, cue.period_s)

    def for_engine(self) -> CuePhrase:
        notes = np.array([(*note, 0) for note in self.notes], NOTE)
        return CuePhrase(
            notes, Key.parse(self.key) if self.key else None, self.beat_s, self.period_s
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
        )


class TakeFormat(Struct, frozen=True):
    format: int


class TakeHeader(TakeFormat, frozen=True):
    opening: StoredOpening  # of the song in which the take began
    key_model: str = ""
    start_s: float = 0.0  # of the take; format 1 has none, and starts at its opening
