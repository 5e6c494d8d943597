"""Views: the ways of looking at a note, whose values are the hypernetwork's vertices.

A context view has one value for the moment; an option view has one for each candidate. A shape is
a set of views, and a hyperedge is a shape with a value for each of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined

Shape: TypeAlias = tuple[str, ...]
Genome: TypeAlias = dict[Shape, float]  # shapes, with their learning rates
Values: TypeAlias = NDArray[np.uint8]
Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]

_BATCH_NOTES = 4096


class View(NamedTuple):
    row: int
    of_option: bool
    labels: Sequence[str]  # one for each value


@dataclass
class Views:
    """All the views that one question is asked with. Kernels index their rows."""

    named: dict[str, View] = field(default_factory=dict)

    def context(self, name: str, labels: Iterable[object]) -> int:
        return self._add(name, labels, of_option=False)

    def option(self, name: str, labels: Iterable[object]) -> int:
        return self._add(name, labels, of_option=True)

    def names(self, *, of_option: bool) -> list[str]:
        return [name for name, view in self.named.items() if view.of_option == of_option]

    def sizes(self, shape: Shape) -> list[int]:
        return [len(self.named[name].labels) for name in shape]

    def blank(self, notes: int, candidates: int) -> tuple[Values, Values]:
        """Room for the contexts and the options of so many notes."""
        contexts, options = len(self.names(of_option=False)), len(self.names(of_option=True))
        return np.zeros((notes, contexts), np.uint8), np.zeros(
            (notes, options, candidates), np.uint8
        )

    def _add(self, name: str, labels: Iterable[object], *, of_option: bool) -> int:
        row = len(self.names(of_option=of_option))
        self.named[name] = View(row, of_option, [str(label) for label in labels])
        return row


class Examples(NamedTuple):
    """Notes as a question sees them."""

    contexts: Values  # [note, view]
    options: Values  # [note, view, candidate]
    truths: Integers  # which candidate each note was


def batches(notes: Integers) -> Iterator[Integers]:
    """Few enough notes at a time that their views take little memory."""
    for first in range(0, len(notes), _BATCH_NOTES):
        yield notes[first : first + _BATCH_NOTES]


def signed(limit: int) -> list[str]:
    return [f"{value:+d}" if value else "0" for value in range(-limit, limit + 1)]


def levels(count: int) -> list[str]:
    return [f"{level}/{count - 1}" for level in range(count)]


@inlined
def octaves(value: float) -> int:
    """The whole part of log2, read from the exponent's bits."""
    return int(np.float32(value).view(np.int32) >> 23) - 127


@inlined
def odds_level(part: float, rest: float, top: int) -> int:
    """Odds as one of `levels(top + 1)`. Each level doubles them, and zero is kept for never."""
    return 0 if part <= 0 else min(max(octaves(part / rest) + top - 3, 1), top)


@inlined
def count_level(count: int) -> int:
    """A count as one of `levels(8)`, exact while it is small."""
    return count if count < 6 else 5 + (count > 6) + (count > 10)
