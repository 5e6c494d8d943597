"""The 24 major and minor keys, spelled as musicians write them."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from sideman.models.errors import SidemanError

Mode = Literal["major", "minor"]

_TONIC_NAMES = {
    "major": ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"),
    "minor": ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"),
}
_SCALE_STEPS = {"major": (0, 2, 4, 5, 7, 9, 11), "minor": (0, 2, 3, 5, 7, 8, 10)}
_NATURALS = dict(zip("cdefgab", _SCALE_STEPS["major"], strict=True))
_WRITTEN_KEY = re.compile(
    r"(?P<letter>[a-g])[\s_-]*(?:(?P<sharp>[#♯]|sharp)|(?P<flat>[b♭]|flat))?"
    r"[\s_:-]*(?P<mode>major|minor|maj|min|m)?\.?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Key:
    tonic: int  # pitch class, with C as 0
    mode: Mode

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `F#m`, `f♯ minor`, `Gb Major`, `B flat`, and the like. No mode means major."""
        written = _WRITTEN_KEY.fullmatch(text.strip())
        if written is None:
            raise SidemanError(f"{text!r} is not a key; write one like 'F# minor' or 'Bb major'.")
        natural = _NATURALS[written["letter"].lower()]
        tonic = (natural + bool(written["sharp"]) - bool(written["flat"])) % 12
        mode = written["mode"] or ""
        # In chord symbols a capital M is major.
        return cls(tonic, "minor" if mode == "m" or mode.lower().startswith("min") else "major")

    @property
    def index(self) -> int:
        """Its place in `KEYS`, and in every array of 24."""
        return self.tonic + 12 * (self.mode == "minor")

    @property
    def tonic_name(self) -> str:
        return _TONIC_NAMES[self.mode][self.tonic]

    @property
    def scale(self) -> tuple[int, ...]:
        """The pitch classes of its signature, from the tonic up."""
        return tuple((self.tonic + step) % 12 for step in _SCALE_STEPS[self.mode])

    @property
    def sharps(self) -> int:
        """Its signature; flats are negative."""
        relative_major = self.tonic + 3 * (self.mode == "minor")
        fifths_from_c = 7 * relative_major % 12
        written_flat = fifths_from_c > 6 or self.tonic_name.endswith("b")
        return fifths_from_c - 12 * written_flat

    @property
    def camelot(self) -> str:
        """Its place on the DJs' wheel, where C major is 8B and A minor 8A."""
        return f"{(self.sharps + 7) % 12 + 1}{'B' if self.mode == 'major' else 'A'}"

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.mode)

    def __str__(self) -> str:
        return f"{self.tonic_name} {self.mode}"


_MODES: tuple[Mode, ...] = ("major", "minor")
KEYS = tuple(Key(tonic, mode) for mode in _MODES for tonic in range(12))
