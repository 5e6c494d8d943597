"""Evolving a library: first its shapes compete, and then its edges."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.fitness import count_works, gains
from sideman.models.hypernetwork.library import Library, fits, ordered, reward
from sideman.models.hypernetwork.views import (
    Examples,
    Floats,
    Genome,
    Integers,
    Shape,
    Views,
    batches,
)

_TRIAL_NOTES = 36_000
_FEWEST_TRIAL_NOTES = 15_000  # with fewer, luck would decide between shapes
_OFFSPRING = 120
_MUTANT_EDGES = 2**14  # the most that its shape may allow
_REPLACED_SHAPES = 3
_NEWCOMERS_RATE = 0.03
_READMITTED_SHARE = 0.5
_SETTLING = 0.75  # of a shape's rate in the first epoch; each later one is slower


class LibraryEvolution(msgspec.Struct, frozen=True, kw_only=True):
    generations: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 6  # of shapes
    epochs: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 4  # of edges
    edges: Annotated[int, msgspec.Meta(ge=100)] = 30_000  # the most in each library
    min_works: Annotated[int, msgspec.Meta(ge=0)] = 0  # that an edge must be found in

    @property
    def steps(self) -> int:
        return self.generations + self.epochs


@dataclass(frozen=True)
class TrainingSet:
    """What a library is to learn."""

    views: Views
    examples: Callable[[Integers], Examples]  # of the notes with these numbers
    works: Integers  # of every note, in order of work
    base: Library | None = None  # votes too, and is left as it is

    def head_start(self, examples: Examples) -> Floats:
        if self.base:
            return self.base.scores(examples)
        return np.zeros((len(examples.truths), examples.options.shape[2]), np.float32)


class _Trial(NamedTuple):
    genome: Genome
    library: Library
    probabilities: Floats  # on the judging notes
    loss: float


def evolve(
    course: TrainingSet,
    founders: Genome,
    evolution: LibraryEvolution,
    rng: np.random.Generator,
    step: Callable[[], None],
) -> Library:
    """`step` is called after each of `evolution.steps`."""
    genome = _evolve_shapes(course, founders, evolution.generations, rng, step)
    library = _evolve_edges(course, genome, evolution, rng, step)
    return library.joined(course.base) if course.base else library


def probabilities(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _rates(genome: Genome, epoch: int) -> Floats:
    return np.array([_SETTLING * rate / (1 + epoch) for rate in genome.values()], np.float32)


def _evolve_edges(
    course: TrainingSet,
    genome: Genome,
    evolution: LibraryEvolution,
    rng: np.random.Generator,
    step: Callable[[], None],
) -> Library:
    """Each epoch rewards the edges, drops the weakest, and samples others to try in their place."""
    library = Library(course.views, genome)
    eligible = np.ones(len(library.weights), np.bool_)
    if evolution.min_works:
        eligible = _works_found_in(library, course) >= evolution.min_works
    caution = eligible.astype(np.float32)
    for epoch in range(evolution.epochs):
        for notes in batches(rng.permutation(len(course.works))):
            examples = course.examples(notes)
            scores = course.head_start(examples)
            reward(
                library.layout, library.weights, caution, *examples, _rates(genome, epoch), scores
            )
        # Dropping an edge costs about its squared weight times the errors that it has met.
        strength = library.weights**2 * (caution - 1)
        tried = np.flatnonzero(library.weights)
        weakest = tried[np.argsort(strength[tried], kind="stable")[: -evolution.edges]]
        library.weights[weakest] = caution[weakest] = 0
        sampled = (rng.random(len(caution)) < _READMITTED_SHARE) & eligible
        caution[sampled & (caution == 0)] = 1
        step()
    return library


def _works_found_in(library: Library, course: TrainingSet) -> NDArray[np.int32]:
    counts = np.zeros(len(library.weights), np.int32)
    latest_work = np.full(len(counts), -1, np.int32)
    for notes in batches(np.arange(len(course.works))):
        count_works(
            library.layout, *course.examples(notes), course.works[notes], latest_work, counts
        )
    return counts


def _evolve_shapes(
    course: TrainingSet,
    genome: Genome,
    generations: int,
    rng: np.random.Generator,
    step: Callable[[], None],
) -> Genome:
    """The weakest shapes give way to the best mutants, if that predicts other works better."""
    notes = rng.permutation(len(course.works))[:_TRIAL_NOTES]
    judges = course.works[notes] % 3 == 0
    if (
        not generations
        or min(judges.sum(), (~judges).sum()) < _FEWEST_TRIAL_NOTES // 4
        or len(notes) < _FEWEST_TRIAL_NOTES
    ):
        for _ in range(generations):
            step()
        return genome
    lessons, exam = course.examples(notes[~judges]), course.examples(notes[judges])
    lesson_scores, exam_scores = course.head_start(lessons), course.head_start(exam)

    def tried(genome: Genome) -> _Trial:
        library = Library(course.views, genome)
        caution = np.ones_like(library.weights)
        for epoch in range(2):
            rates = _rates(genome, epoch)
            reward(library.layout, library.weights, caution, *lessons, rates, lesson_scores.copy())
        given = probabilities(exam_scores + library.scores(exam))
        loss = -np.log(given[np.arange(len(given)), exam.truths]).mean()
        return _Trial(genome, library, given, loss)

    best = tried(genome)
    for _ in range(generations):
        best = min(best, tried(_next_generation(best, exam, rng)), key=lambda trial: trial.loss)
        step()
    return best.genome


def _next_generation(parent: _Trial, exam: Examples, rng: np.random.Generator) -> Genome:
    library, views = parent.library, parent.library.views
    # The gain from cancelling a shape's votes; the fitter it is, the more negative.
    idleness = gains(library.layout, -library.weights, *exam, parent.probabilities, 0.0)
    mutants = (
        _mutant(views, library.shapes[index], rng)
        for index in rng.integers(len(idleness), size=_OFFSPRING)
    )
    unseen = (
        shape
        for shape in mutants
        if shape not in parent.genome and fits(views, shape, _MUTANT_EDGES)
    )
    nursery = Library(views, dict.fromkeys(unseen))
    promise = gains(nursery.layout, nursery.weights, *exam, parent.probabilities, _NEWCOMERS_RATE)
    idlest = rng.permutation(np.argsort(-idleness)[: 2 * _REPLACED_SHAPES])[:_REPLACED_SHAPES]
    doomed = {library.shapes[index] for index in idlest}
    survivors = {shape: rate for shape, rate in parent.genome.items() if shape not in doomed}
    best = np.argsort(-promise)[:_REPLACED_SHAPES]
    return survivors | {nursery.shapes[index]: _NEWCOMERS_RATE for index in best}


def _mutant(views: Views, shape: Shape, rng: np.random.Generator) -> Shape:
    """The shape with a view added, or with one exchanged."""
    kept = rng.permutation(len(shape))[rng.integers(2) :]
    return ordered(views, [*(shape[index] for index in kept), str(rng.choice(list(views.named)))])
