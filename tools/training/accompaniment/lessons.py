"""Evolving a library from examples that were gathered one by one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sideman.models.hypernetwork.evolution import LibraryEvolution, TrainingSet, evolve
from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Examples, Genome, Integers, Values, Views


class Lesson(NamedTuple):
    work: str
    contexts: Values  # [1, view]
    options: Values  # [1, view, candidate]
    truth: int


def learn(
    views: Views,
    founders: Genome,
    lessons: Iterable[Lesson],
    evolution: LibraryEvolution,
    seed: int,
    base: Library | None = None,
) -> Library:
    names, contexts, options, truths = zip(*sorted(lessons, key=lambda one: one.work), strict=True)
    every = Examples(np.concatenate(contexts), np.concatenate(options), np.array(truths))

    def examples(chosen: Integers) -> Examples:
        return Examples(every.contexts[chosen], every.options[chosen], every.truths[chosen])

    works = np.unique(names, return_inverse=True)[1]
    rng = np.random.default_rng(seed)
    return evolve(TrainingSet(views, examples, works, base), founders, evolution, rng, lambda: None)
