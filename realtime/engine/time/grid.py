"""Evenly spaced beats."""

import math
from typing import NamedTuple


class Grid(NamedTuple):
    origin_s: float  # the time of beat 0
    period_s: float

    @property
    def tempo_bpm(self) -> float:
        return 60 / self.period_s

    def time_s(self, beats: float) -> float:
        return self.origin_s + beats * self.period_s

    def beats(self, time_s: float) -> float:
        return (time_s - self.origin_s) / self.period_s

    def nearest_s(self, time_s: float, every_beats: int = 1) -> float:
        return self.time_s(every_beats * round(self.beats(time_s) / every_beats))

    def next_s(self, time_s: float) -> float:
        """The first beat at or after a time."""
        return self.time_s(math.ceil(self.beats(time_s) - 1e-6))
