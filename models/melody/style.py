"""A style: one library that chooses pitches, and one that chooses rhythms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sideman.models.melody.library import Library
from sideman.models.melody.questions import PITCH, RHYTHM
from sideman.models.model_file import Card, damaged, read_model, write_model

CHROMATIC_SHARE = "chromatic_share"  # in a card's scores: its training notes that were out of key


@dataclass(frozen=True, eq=False)
class Style:
    card: Card
    pitch: Library
    rhythm: Library

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "style")
        try:
            pitch = Library.from_arrays(PITCH.views, PITCH.name, arrays)
            rhythm = Library.from_arrays(RHYTHM.views, RHYTHM.name, arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error
        return cls(card, pitch, rhythm)

    def save(self, path: Path) -> None:
        arrays = self.pitch.to_arrays(PITCH.name) | self.rhythm.to_arrays(RHYTHM.name)
        write_model(path, self.card, arrays)
