"""Scales: which notes are at home on a tonic."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from sideman.models.errors import SidemanError
from sideman.models.music.keys import KEYS, Key, Mode

ScaleName = Literal["major", "minor", "dorian", "mixolydian", "blues"]

SCALE_STEPS: dict[ScaleName, tuple[int, ...]] = {
    "major": Key(0, "major").scale,
    "minor": Key(0, "minor").scale,
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "blues": (0, 3, 5, 6, 7, 10),
}
_NAMES_BY_MODE: dict[Mode, tuple[ScaleName, ...]] = {
    "major": ("major", "mixolydian", "blues"),
    "minor": ("minor", "dorian", "blues"),
}
_NAMED_SCALE = re.compile(
    r"(?P<tonic>.+?)[\s_:-]*(?P<name>dor(?:ian)?|mix(?:o|olydian)?|blues)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Scale:
    tonic: int  # pitch class, with C as 0
    name: ScaleName
    is_minor_blues: bool = False  # the same notes, but over minor chords

    @classmethod
    def of(cls, key: Key, name: ScaleName | None = None) -> Self:
        """The key's own scale, or another on its tonic."""
        return cls(key.tonic, name or key.mode, name == "blues" and key.mode == "minor")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `D dorian`, `Am blues` or a key. Not a lone small letter: many mean minor by it."""
        if named := _NAMED_SCALE.fullmatch(text.strip()):
            name = next(own for own in SCALE_STEPS if own.startswith(named["name"].lower()))
            return cls.of(Key.parse(named["tonic"]), name)
        key = Key.parse(text)
        if text.strip()[0].islower() and "m" not in text.lower():
            raise SidemanError(
                f"{text!r} could be major or minor; write '{key.tonic_name} minor' or '{key}'."
            )
        return cls.of(key)

    @property
    def key(self) -> Key:
        """The nearest of the 24."""
        is_minor = self.is_minor_blues or self.name in ("minor", "dorian")
        return Key(self.tonic, "minor" if is_minor else "major")

    @property
    def index(self) -> int:
        """Its place in `SCALES`."""
        return self.key.index + len(KEYS) * _NAMES_BY_MODE[self.key.mode].index(self.name)

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """From the tonic up."""
        return tuple((self.tonic + step) % 12 for step in SCALE_STEPS[self.name])

    def transposed(self, semitones: int) -> "Scale":
        return Scale((self.tonic + semitones) % 12, self.name, self.is_minor_blues)

    def __str__(self) -> str:
        return f"{self.key if self.is_minor_blues else self.key.tonic_name} {self.name}"


# Three for each key: its own, its mode and its blues. So an index modulo 24 is the key's.
SCALES = tuple(Scale.of(key, _NAMES_BY_MODE[key.mode][kind]) for kind in range(3) for key in KEYS)
