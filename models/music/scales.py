"""Scales: which notes are at home on a tonic."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from sideman.models.errors import SidemanError
from sideman.models.music.keys import Key, Mode

ScaleName = Literal["major", "minor", "dorian", "mixolydian", "blues"]

SCALE_STEPS: dict[ScaleName, tuple[int, ...]] = {
    "major": Key(0, "major").scale,
    "minor": Key(0, "minor").scale,
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "blues": (0, 3, 5, 6, 7, 10),
}
_NAMED_SCALE = re.compile(
    r"(?P<tonic>.+?)[\s_:-]*(?P<name>dor(?:ian)?|mix(?:o|olydian)?|blues)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Scale:
    tonic: int  # pitch class, with C as 0
    name: ScaleName

    @classmethod
    def of(cls, key: Key) -> Self:
        return cls(key.tonic, key.mode)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `D dorian`, or any key. A lone small letter is refused: many mean minor by it."""
        if named := _NAMED_SCALE.fullmatch(text.strip()):
            name = next(own for own in SCALE_STEPS if own.startswith(named["name"].lower()))
            return cls(Key.parse(named["tonic"]).tonic, name)
        key = Key.parse(text)
        if text.strip()[0].islower() and "m" not in text.lower():
            raise SidemanError(
                f"{text!r} could be major or minor; write '{key.tonic_name} minor' or '{key}'."
            )
        return cls.of(key)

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
