"""The paper's classifier: every hyperedge carries a class, and those that match are counted.

Here the classes are styles, and an edge counts as many times as its weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from sideman.models.files.model_file import Card, damaged, read_model, write_model
from sideman.models.hypernetwork.library import Library, read_genome
from sideman.models.hypernetwork.views import Examples, Integers, Values, Views, signed
from sideman.models.jit import kernel
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff, centred
from sideman.models.melody.style import Style

MAX_CLASSES = 8
_HEARD_NOTES = 48  # the latest, by which a style is chosen on stage
_DEPTH = 4

VIEWS = Views()
_DEGREE = min(VIEWS.context(f"degree-{back}", row.DEGREES) for back in range(_DEPTH))
_STEP = min(VIEWS.context(f"step-{back}", signed(5)) for back in range(_DEPTH))
_SPAN = min(VIEWS.context(f"span-{back}", SPAN_TICKS) for back in range(_DEPTH))
_INTERVAL = VIEWS.context("interval", signed(13))
_PLACE = VIEWS.context("place", range(TICKS_PER_BEAT))
_CLASS = VIEWS.option("class", range(MAX_CLASSES))

FOUNDERS = read_genome(
    VIEWS,
    """
0.05 degree-0 class, interval class, span-0 class, place span-0 class, degree-0 degree-1 class
0.05 step-0 step-1 class, span-0 span-1 class, span-0 step-0 class, degree-0 span-0 class
0.05 step-0 step-1 step-2 class, span-0 span-1 span-2 class, place span-0 span-1 class
0.05 degree-0 step-0 step-1 class, place span-0 step-0 class, place degree-0 step-0 class
0.05 span-0 span-2 span-3 class, span-0 span-1 step-0 class
""",
)


@dataclass(frozen=True, eq=False)
class Classifier:
    card: Card  # whose corpora are the classes
    library: Library

    @classmethod
    def untrained(cls, names: Sequence[str]) -> Self:
        card = Card(kind="classifier", name="auto", corpora=list(names))
        return cls(card, Library(VIEWS, FOUNDERS))

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "classifier")
        try:
            if not 0 < len(card.corpora) <= MAX_CLASSES:
                raise ValueError(f"it has {len(card.corpora)} classes")
            return cls(card, Library.from_arrays(VIEWS, "class", arrays))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, path: Path) -> None:
        write_model(path, self.card, self.library.to_arrays("class"))

    @property
    def names(self) -> list[str]:
        return self.card.corpora

    def classify(self, staff: Staff, first: int = 0) -> int:
        """The class with the highest count over the notes from column `first` on."""
        notes = np.arange(first, staff.shape[1])
        seen = class_examples(staff, notes, np.zeros_like(notes), len(self.names))
        return int(self.library.scores(seen).sum(axis=0).argmax())


@dataclass(frozen=True, eq=False)
class Repertoire:
    """Styles to choose between, in the order of the classifier's names."""

    classifier: Classifier
    styles: tuple[Style, ...]

    def nearest(self, staff: Staff) -> Style:
        if not staff.size:
            return self.styles[0]
        return self.styles[self.classifier.classify(staff, max(staff.shape[1] - _HEARD_NOTES, 0))]


def class_examples(staff: Staff, notes: Integers, classes: Integers, class_count: int) -> Examples:
    contexts, options = VIEWS.blank(len(notes), class_count)
    options[:, _CLASS] = np.arange(class_count)
    _see_notes(staff, notes, contexts)
    return Examples(contexts, options, classes)


@kernel
def _see_notes(staff: Staff, notes: Integers, contexts: Values) -> None:
    for index in range(len(notes)):
        note, context = notes[index], contexts[index]
        for back in range(_DEPTH):
            then = note - min(back, int(staff[row.HEARD, note]))
            degree = row.degree(int(staff[row.PITCH, then]), int(staff[row.KEY, note]))
            context[_DEGREE + back], context[_SPAN + back] = degree, staff[row.SPAN, then]
            context[_STEP + back] = centred(int(staff[row.STEP, then]), 5)
        before = note - (staff[row.HEARD, note] > 0)
        context[_INTERVAL] = centred(int(staff[row.PITCH, note] - staff[row.PITCH, before]), 13)
        context[_PLACE] = staff[row.TICK, note] % TICKS_PER_BEAT
