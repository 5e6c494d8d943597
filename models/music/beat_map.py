"""Every beat of a whole piece, whether labelled, read from its file or heard."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.models.music.timeline import Beat, Metre, Timeline


@dataclass(frozen=True)
class BeatMap:
    """One item of each for a beat, and at least two beats. The end tempi go on beyond the ends."""

    times_s: NDArray[np.float64]
    places: NDArray[np.int64]  # in the bar, from 1
    metres: tuple[Metre, ...]

    @classmethod
    def of(cls, beats: Iterable[Beat]) -> Self:
        times_s, places, metres = zip(*beats, strict=True)
        return cls(np.array(times_s, float), np.array(places, np.int64), metres)

    def __iter__(self) -> Iterator[Beat]:
        return map(Beat, self.times_s.tolist(), self.places.tolist(), self.metres)

    def beats_at(self, times_s: ArrayLike) -> NDArray[np.float64]:
        """Counted from the first beat, with fractions."""
        times_s = np.asarray(times_s, float)
        beat = self._clipped(np.searchsorted(self.times_s, times_s, "right") - 1)
        return np.asarray(beat + (times_s - self.times_s[beat]) / self._periods_s(beat))

    def seconds_at(self, beats: ArrayLike) -> NDArray[np.float64]:
        beats = np.asarray(beats, float)
        beat = self._clipped(np.floor(beats))
        return np.asarray(self.times_s[beat] + (beats - beat) * self._periods_s(beat))

    def timeline_at(self, time_s: float) -> Timeline:
        beat = int(self._clipped(np.floor(self.beats_at(time_s))))
        period_s = float(self._periods_s(beat))
        bar_line_s = self.times_s.item(beat) - (self.places.item(beat) - 1) * period_s
        return Timeline(bar_line_s, period_s, self.metres[beat])

    def _clipped(self, beat: ArrayLike) -> NDArray[np.int64]:
        return np.asarray(np.clip(np.asarray(beat), 0, len(self.times_s) - 2), np.int64)

    def _periods_s(self, beat: int | NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(self.times_s[beat + 1] - self.times_s[beat])
