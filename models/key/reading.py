"""What the tracker says: one reading, and a whole performance's timeline of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.keys import KEYS, Key

NO_KEY = -1  # in arrays of key indices


class KeyReading(NamedTuple):
    time_s: float
    key: Key | None  # None until enough has been heard
    confidence: float  # the probability that `key` is right
    probabilities: NDArray[np.float64]  # of each of KEYS
    locked: bool = False

    @property
    def major_probability(self) -> float:
        return float(self.probabilities[:12].sum())

    @property
    def alternatives(self) -> list[tuple[Key, float]]:
        """The three likeliest other keys, with their probabilities."""
        ranked = np.argsort(-self.probabilities, kind="stable")[:4].tolist()
        others = [index for index in ranked if KEYS[index] != self.key]
        return [(KEYS[index], float(self.probabilities[index])) for index in others[:3]]


@dataclass(frozen=True)
class KeyTimeline:
    readings: Sequence[KeyReading]  # each stands until the next
    end_s: float

    @property
    def changes(self) -> list[KeyReading]:
        """The readings that name another key than the one before."""
        before = [None, *(reading.key for reading in self.readings)]
        return [new for old, new in zip(before, self.readings, strict=False) if new.key != old]

    @property
    def main_key(self) -> Key | None:
        """The key that stood longest, with unsure moments counting for little."""
        times_s = [*(reading.time_s for reading in self.readings), self.end_s]
        support: dict[Key, float] = defaultdict(float)
        for reading, until_s in zip(self.readings, times_s[1:], strict=True):
            if reading.key:
                support[reading.key] += reading.confidence**2 * (until_s - reading.time_s)
        return max(support, key=support.__getitem__, default=None)

    def key_indices_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        indices = [reading.key.index if reading.key else NO_KEY for reading in self.readings]
        return np.array([NO_KEY, *indices])[self._readings_by(times_s)]

    def confidences_at(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        confidences = [reading.confidence for reading in self.readings]
        return np.array([0.0, *confidences])[self._readings_by(times_s)]

    def _readings_by(self, times_s: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.searchsorted([reading.time_s for reading in self.readings], times_s, "right")
