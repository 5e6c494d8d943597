"""Chords: a root, a quality and a bass. Qualities have their names in Harte's syntax."""

from dataclasses import dataclass
from typing import NamedTuple

QUALITY_STEPS: dict[str, tuple[int, ...]] = {
    "maj": (0, 4, 7),
    "min": (0, 3, 7),
    "dim": (0, 3, 6),
    "aug": (0, 4, 8),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
    "maj6": (0, 4, 7, 9),
    "min6": (0, 3, 7, 9),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "min7": (0, 3, 7, 10),
    "hdim7": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "minmaj7": (0, 3, 7, 11),
}


@dataclass(frozen=True, slots=True)
class Chord:
    root: int  # pitch class, with C as 0
    quality: str = "maj"  # one of QUALITY_STEPS
    bass_step: int = 0  # semitones from the root up to the bass

    @property
    def bass(self) -> int:
        return (self.root + self.bass_step) % 12

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """From the root up."""
        return tuple((self.root + step) % 12 for step in QUALITY_STEPS[self.quality])

    def transposed(self, semitones: int) -> "Chord":
        return Chord((self.root + semitones) % 12, self.quality, self.bass_step)


class ChordChange(NamedTuple):
    """A chord of a whole piece, which stands until the next."""

    time_s: float
    chord: Chord | None


class PlannedChord(NamedTuple):
    """The same for music that is planned, counted from a bar line."""

    beat: float
    chord: Chord | None
