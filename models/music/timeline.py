"""Where the beats and the bar lines fall."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from sideman.models.errors import SidemanError

SURE_BAR = 0.6  # the confidence from which a bar line is relied on

_WRITTEN_METRE = re.compile(r"([1-9]\d?)/(1|2|4|8|16|32)")
_HAIR_BEATS = 1e-6  # so that a time computed from a beat counts as that beat


@dataclass(frozen=True, slots=True)
class Metre:
    beats: int = 4  # in a bar
    is_compound: bool = False  # each beat divides in three, as in 6/8

    @classmethod
    def parse(cls, text: str) -> Self:
        """As it is counted: 6/8 in two, 3/8 in three, and 2/2 in four."""
        written = _WRITTEN_METRE.fullmatch(text.strip())
        if written is None:
            raise SidemanError(f"{text!r} is not a metre; write one like '3/4' or '6/8'.")
        count, unit = int(written[1]), int(written[2])
        if count > 3 and count % 3 == 0 and unit >= 8:
            return cls(count // 3, is_compound=True)
        return cls(count * max(4 // unit, 1))

    def __str__(self) -> str:
        return f"{3 * self.beats}/8" if self.is_compound else f"{self.beats}/4"


class Beat(NamedTuple):
    time_s: float
    place: int  # in the bar, from 1
    metre: Metre


class Timeline(NamedTuple):
    """The beat and the bar as they are known at one moment, carried on evenly from there."""

    origin_s: float  # the time of beat 0, which is on a bar line
    period_s: float
    metre: Metre = Metre()
    beat_confidence: float = 1.0  # the probability that the beats are right
    bar_confidence: float = 1.0  # and that the bar lines are
    swing: float = 0.5  # how far through the beat its second quaver comes

    @property
    def tempo_bpm(self) -> float:
        return 60 / self.period_s

    @property
    def bar_s(self) -> float:
        return self.metre.beats * self.period_s

    def time_s(self, beats: float) -> float:
        return self.origin_s + beats * self.period_s

    def beats(self, time_s: float) -> float:
        return (time_s - self.origin_s) / self.period_s

    def place(self, time_s: float) -> int:
        """Of the nearest beat in its bar, from 1."""
        return round(self.beats(time_s)) % self.metre.beats + 1

    def nearest_s(self, time_s: float, every_beats: int = 1) -> float:
        return self.time_s(every_beats * round(self.beats(time_s) / every_beats))

    def next_s(self, time_s: float, every_beats: int = 1) -> float:
        """The first beat, or whole multiple of `every_beats`, at or after a time."""
        count = math.ceil((self.beats(time_s) - _HAIR_BEATS) / every_beats)
        return self.time_s(every_beats * count)

    def nearest_bar_s(self, time_s: float) -> float:
        return self.nearest_s(time_s, self.metre.beats)

    def next_bar_s(self, time_s: float) -> float:
        return self.next_s(time_s, self.metre.beats)


class PlannedNote(NamedTuple):
    """Counted from a bar line, so that it can be played at any tempo."""

    onset_beats: float
    release_beats: float
    pitch: int
    velocity: int
