"""What the tracker says: one reading, and a whole performance's timeline of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.music.keys import KEYS, Key
from sideman.models.music.scales import Scale

NO_KEY = -1  # in arrays of indices of keys or scales


class KeyReading(NamedTuple):
    time_s: float
    scale: Scale | None  # None until enough has been heard
    confidence: float  # the probability that `key` is right
    probabilities: NDArray[np.float64]  # of each of KEYS
    locked: bool = False

    @property
    def key(self) -> Key | None:
        return self.scale.key if self.scale else None

    @property
    def major_probability(self) -> float:
        return float(self.probabilities[:12].sum())

    @property
    def alternatives(self) -> list[tuple[Key, float]]:
        """The three likeliest other keys, with their probabilities."""
        ranked = np.argsort(-self.probabilities, kind="stable")[:4].tolist()
        others = [
            index for index in ranked if KEYS[index] != self.key and self.probabilities[index]
        ]
        return [(KEYS[index], float(self.probabilities[index])) for index in others[:3]]


class KeyStretch(NamedTuple):
    start_s: float
    end_s: float
    scale: Scale | None
    confidence: float  # in its key, averaged over its time

    @property
    def key(self) -> Key | None:
        return self.scale.key if self.scale else None


@dataclass(frozen=True)
class KeyTimeline:
    readings: Sequence[KeyReading]  # each stands until the next
    end_s: float

    @property
    def stretches(self) -> list[KeyStretch]:
        """The timeline cut wherever the key or its scale changes."""
        times_s = [*(reading.time_s for reading in self.readings), self.end_s]
        spans = zip(self.readings, times_s[1:], strict=True)
        stretches = []
        for scale, run in groupby(spans, lambda span: span[0].scale):
            readings, ends_s = zip(*run, strict=True)
            start_s, end_s = readings[0].time_s, ends_s[-1]
            sureness = sum(
                reading.confidence * (until_s - reading.time_s)
                for reading, until_s in zip(readings, ends_s, strict=True)
            )
            stretches.append(KeyStretch(start_s, end_s, scale, sureness / (end_s - start_s)))
        return stretches

    @property
    def main_key(self) -> Key | None:
        """The key that stood longest, with unsure stretches counting for little."""
        scale = self.main_scale
        return scale.key if scale else None

    @property
    def main_scale(self) -> Scale | None:
        """The main key's scale that stood longest."""
        support: dict[Key, dict[Scale, float]] = defaultdict(lambda: defaultdict(float))
        for start_s, end_s, scale, confidence in self.stretches:
            if scale:
                support[scale.key][scale] += confidence**2 * (end_s - start_s)
        scales = max(support.values(), key=lambda own: sum(own.values()), default={})
        return max(scales, key=scales.__getitem__, default=None)

    def key_indices_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        scales = self.scale_indices_at(times_s)
        return np.where(scales == NO_KEY, NO_KEY, scales % len(KEYS))

    def scale_indices_at(self, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        indices = [reading.scale.index if reading.scale else NO_KEY for reading in self.readings]
        return np.array([NO_KEY, *indices])[self._readings_by(times_s)]

    def confidences_at(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        confidences = [reading.confidence for reading in self.readings]
        return np.array([0.0, *confidences])[self._readings_by(times_s)]

    def _readings_by(self, times_s: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.searchsorted([reading.time_s for reading in self.readings], times_s, "right")
