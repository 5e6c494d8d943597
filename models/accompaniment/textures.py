"""The shipped left hands, one for each style, and the walking bass that they share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sideman.models.accompaniment import walking
from sideman.models.accompaniment.left_hand import LeftHand
from sideman.models.files.model_file import Card, damaged, read_model, write_model
from sideman.models.hypernetwork.library import Library

DEFAULT_HAND = "default"


@dataclass(frozen=True, eq=False)
class Textures:
    card: Card
    hands: Mapping[str, LeftHand]
    walking: Library

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "textures")
        names = {DEFAULT_HAND} | {key.split(".")[0] for key in arrays if "." in key}
        try:
            hands = {name: LeftHand.from_arrays(name, arrays) for name in sorted(names)}
            return cls(card, hands, Library.from_arrays(walking.VIEWS, "walking", arrays))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, path: Path) -> None:
        arrays = self.walking.to_arrays("walking")
        for name, hand in self.hands.items():
            arrays |= hand.to_arrays(name)
        write_model(path, self.card, arrays)

    def hand(self, style_name: str) -> LeftHand:
        return self.hands.get(style_name, self.hands[DEFAULT_HAND])
