"""A file's own beats. Live play has none, so they are for paper runs and training alone."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

DEFAULT_PERIOD_S = 0.5  # a MIDI file runs at 120 beats a minute until it says otherwise

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class TempoMap:
    """Stretches of steady tempo, the first from time 0. A beat is a quarter note."""

    starts_beats: Floats
    starts_s: Floats
    periods_s: Floats

    @classmethod
    def from_changes(cls, beats: ArrayLike, periods_s: ArrayLike) -> Self:
        """From the beat of each tempo change, in order, and the length of a beat after it."""
        starts, periods = np.append(0.0, beats), np.append(DEFAULT_PERIOD_S, periods_s)
        return cls(starts, np.append(0.0, np.cumsum(np.diff(starts) * periods[:-1])), periods)

    def seconds_at(self, beats: ArrayLike) -> Floats:
        beats = np.asarray(beats, float)
        at = np.searchsorted(self.starts_beats[1:], beats, side="right")
        return np.asarray(self.starts_s[at] + (beats - self.starts_beats[at]) * self.periods_s[at])

    def beats_at(self, times_s: ArrayLike) -> Floats:
        times_s = np.asarray(times_s, float)
        at = np.searchsorted(self.starts_s[1:], times_s, side="right")
        return np.asarray(
            self.starts_beats[at] + (times_s - self.starts_s[at]) / self.periods_s[at]
        )
