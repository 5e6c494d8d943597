"""A library of weighted hyperedges, and the kernels that match them and let them vote.

Each hyperedge that a shape allows has an address, made from its values as a number is from its
digits. Matching is then arithmetic, with no search, and a library cannot hold an edge twice.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import (
    Examples,
    Floats,
    Genome,
    Integers,
    Shape,
    Values,
    Views,
)
from sideman.models.jit import inlined, kernel

MAX_CONTEXT_VIEWS = 4
MAX_OPTION_VIEWS = 3
MAX_SHAPES = 256
MAX_EDGES_PER_SHAPE = 2**17

Addresses: TypeAlias = NDArray[np.uint32]
Layout: TypeAlias = NDArray[np.uint32]  # [shape, slot, (row, stride)]

# A shape's slots hold its context views, its option views, and then its first address.
_OPTIONS = MAX_CONTEXT_VIEWS
_START = _OPTIONS + MAX_OPTION_VIEWS


class Library:
    """An edge that is not in the library has a weight of zero."""

    def __init__(self, views: Views, shapes: Iterable[Shape]) -> None:
        self.views = views
        self.shapes = list(shapes)
        self.layout: Layout = np.zeros((len(self.shapes), _START + 1, 2), np.uint32)
        self.starts = [0]
        for slots, shape in zip(self.layout, self.shapes, strict=True):
            free, stride = [0, _OPTIONS], 1
            for view in (views.named[name] for name in reversed(shape)):
                slots[free[view.of_option]] = view.row, stride
                free[view.of_option] += 1
                stride *= len(view.labels)
            slots[_START] = self.starts[-1]
            self.starts.append(self.starts[-1] + stride)
        self.weights: Floats = np.zeros(self.starts[-1], np.float32)

    def block(self, shape: Shape) -> slice:
        """The addresses of one shape's edges."""
        index = self.shapes.index(shape)
        return slice(self.starts[index], self.starts[index + 1])

    def absorb(self, other: "Library") -> None:
        """Add the other's votes to ours, for the shapes that both have."""
        for shape in set(self.shapes) & set(other.shapes):
            self.weights[self.block(shape)] += other.weights[other.block(shape)]

    def joined(self, other: "Library") -> "Library":
        """One library that votes as the two do together."""
        both = Library(self.views, dict.fromkeys(self.shapes + other.shapes))
        both.absorb(self)
        both.absorb(other)
        return both

    def scores(self, examples: Examples) -> Floats:
        return tally(self.layout, self.weights, examples.contexts, examples.options)

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """For each shape, named by its views: its edges' values in those views, and weights."""
        arrays: dict[str, NDArray[Any]] = {}
        for shape in self.shapes:
            weights = self.weights[self.block(shape)].reshape(self.views.sizes(shape))
            name = f"{prefix}/{' '.join(shape)}"
            arrays[f"{name}/edges"] = np.array(weights.nonzero(), np.uint8)
            arrays[f"{name}/weights"] = weights[weights != 0].astype(np.float16)
        return arrays

    @classmethod
    def from_arrays(cls, views: Views, prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Raises KeyError, TypeError or ValueError if they are not what `to_arrays` makes."""
        names = sorted({name.split("/")[1] for name in arrays if name.startswith(f"{prefix}/")})
        shapes = [tuple(name.split(" ")) for name in names]
        if not 0 < len(shapes) <= MAX_SHAPES or not all(fits(views, shape) for shape in shapes):
            raise ValueError(f"its {prefix} edges have impossible shapes")
        library = cls(views, shapes)
        for name, shape, start in zip(names, shapes, library.starts, strict=False):
            edges, weights = arrays[f"{prefix}/{name}/edges"], arrays[f"{prefix}/{name}/weights"]
            if weights.dtype != np.float16 or not np.isfinite(weights).all():
                raise ValueError("a weight is not a half-precision number")
            library.weights[start + np.ravel_multi_index(tuple(edges), views.sizes(shape))] = (
                weights
            )
        return library

    def vertices(self, address: int) -> dict[str, str]:
        """The edge at an address, as the label of its value in each view."""
        index = int(np.searchsorted(self.starts, address, side="right")) - 1
        shape = self.shapes[index]
        values = np.unravel_index(address - self.starts[index], self.views.sizes(shape))
        return {
            name: self.views.named[name].labels[int(value)]
            for name, value in zip(shape, values, strict=True)
        }


def ordered(views: Views, names: Iterable[str]) -> Shape:
    """Options go last, so that the edges that compete for one note lie together in memory."""
    return tuple(sorted(set(names), key=lambda name: (views.named[name].of_option, name)))


def read_genome(views: Views, text: str) -> Genome:
    """Each line is a rate, and then the shapes that learn at it, with commas between them."""
    genome: Genome = {}
    for line in text.strip().splitlines():
        rate, shapes = line.split(maxsplit=1)
        genome |= {ordered(views, shape.split()): float(rate) for shape in shapes.split(",")}
    return genome


def fits(views: Views, shape: Shape, max_edges: int = MAX_EDGES_PER_SHAPE) -> bool:
    options = sum(views.named[name].of_option for name in shape)
    return (
        1 <= options <= MAX_OPTION_VIEWS
        and len(shape) - options <= MAX_CONTEXT_VIEWS
        and math.prod(views.sizes(shape)) <= max_edges
    )


@kernel
def match(
    layout: Layout, context: NDArray[np.integer], options: NDArray[np.integer], matched: Addresses
) -> None:
    """Fill `matched[shape, candidate]` with the edge that each candidate would complete."""
    for shape in range(len(layout)):
        start = layout[shape, _START, 0]
        for slot in range(_OPTIONS):
            start += context[layout[shape, slot, 0]] * layout[shape, slot, 1]
        first, first_stride = layout[shape, _OPTIONS, 0], layout[shape, _OPTIONS, 1]
        second, second_stride = layout[shape, _OPTIONS + 1, 0], layout[shape, _OPTIONS + 1, 1]
        third, third_stride = layout[shape, _OPTIONS + 2, 0], layout[shape, _OPTIONS + 2, 1]
        for candidate in range(options.shape[1]):
            matched[shape, candidate] = (
                start
                + options[first, candidate] * first_stride
                + options[second, candidate] * second_stride
                + options[third, candidate] * third_stride
            )


@kernel
def vote(weights: Floats, matched: Addresses, scores: Floats) -> None:
    """Add to each candidate's score the weights of the edges that it matched."""
    for candidate in range(len(scores)):
        total = np.float32(0)
        for shape in range(len(matched)):
            total += weights[matched[shape, candidate]]
        scores[candidate] += total


@kernel
def softmax(scores: Floats) -> None:
    """Turn scores into probabilities, in place."""
    highest, total = scores[0], np.float32(0)
    for score in scores:
        highest = max(highest, score)
    for candidate in range(len(scores)):
        scores[candidate] = math.exp(scores[candidate] - highest)
        total += scores[candidate]
    for candidate in range(len(scores)):
        scores[candidate] /= total


@inlined
def room_for_matches(layout: Layout, candidates: int) -> Addresses:
    return np.empty((len(layout), candidates), np.uint32)


@kernel
def tally(layout: Layout, weights: Floats, contexts: Values, options: Values) -> Floats:
    """The scores of every candidate for each of many notes."""
    scores = np.zeros((len(options), options.shape[2]), np.float32)
    matched = room_for_matches(layout, options.shape[2])
    for note in range(len(options)):
        match(layout, contexts[note], options[note], matched)
        vote(weights, matched, scores[note])
    return scores


@kernel
def reward(
    layout: Layout,
    weights: Floats,
    caution: Floats,
    contexts: Values,
    options: Values,
    truths: Integers,
    rates: Floats,
    scores: Floats,
) -> None:
    """Predict each note, then reward the edges that matched it and penalise their rivals.

    This is Adagrad on the log loss: an edge's `caution` grows with each correction and shortens
    its later steps. A caution of zero keeps an edge out of the library. `scores` comes in with any
    other library's votes, and leaves with the probabilities given before each correction.
    """
    matched = room_for_matches(layout, options.shape[2])
    for note in range(len(options)):
        match(layout, contexts[note], options[note], matched)
        vote(weights, matched, scores[note])
        softmax(scores[note])
        for candidate in range(options.shape[2]):
            error = np.float32(candidate == truths[note]) - scores[note, candidate]
            if abs(error) < 0.002:  # most candidates were never in the running
                continue
            for shape in range(len(layout)):
                edge = matched[shape, candidate]
                felt = error * np.float32(caution[edge] > 0)
                caution[edge] += felt * felt
                weights[edge] += rates[shape] * felt / np.sqrt(max(caution[edge], np.float32(1)))
