"""Scales: which notes are at home on a tonic."""

from dataclasses import dataclass
from typing import Literal, Self

from sideman.models.music.keys import Key, Mode

ScaleName = Literal["major", "minor", "dorian", "mixolydian", "blues"]

SCALE_STEPS: dict[ScaleName, tuple[int, ...]] = {
    "major": Key(0, "major").scale,
    "minor": Key(0, "minor").scale,
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "blues": (0, 3, 5, 6, 7, 10),
}


@dataclass(frozen=True, slots=True)
class Scale:
    tonic: int  # pitch class, with C as 0
    name: ScaleName

    @classmethod
    def of(cls, key: Key) -> Self:
        return cls(key.tonic, key.mode)

    @property
    def key(self) -> Key:
        """The nearest of the 24. A blues is most often played over major chords."""
        mode: Mode = "minor" if self.name in ("minor", "dorian") else "major"
        return Key(self.tonic, mode)

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """From the tonic up."""
        return tuple((self.tonic + step) % 12 for step in SCALE_STEPS[self.name])

    def transposed(self, semitones: int) -> "Scale":
        return Scale((self.tonic + semitones) % 12, self.name)

    def __str__(self) -> str:
        return f"{self.key.tonic_name} {self.name}"
