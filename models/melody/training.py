"""Making a style from tunes, and asking how well it predicts others."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sideman.models.files.model_file import Card
from sideman.models.hypernetwork.evolution import (
    LibraryEvolution,
    TrainingSet,
    evolve,
    probabilities,
)
from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Examples, Integers, batches
from sideman.models.melody import classifier
from sideman.models.melody.classifier import Classifier, class_examples
from sideman.models.melody.features.candidates import PITCH, RHYTHM, Question
from sideman.models.melody.forms import PLAIN_FORMS, learn_forms
from sideman.models.melody.judge_training import train_judge
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Songbook, Tune
from sideman.models.melody.notation.staff import SPANS, Staff
from sideman.models.melody.style import NOTES_PER_S, Style

_STRETCH_NOTES = 16
_FEWEST_FORMS = 400
_KEYLESS_SHARE, _CHORDLESS_SHARE, _GOALLESS_SHARE, _FORMLESS_SHARE = 0.04, 0.5, 0.4, 0.25
_FRESH_START_SHARE = 0.6  # of pairs of phrases
_LONGEST_PACED_S = 2.0  # a longer span is a rest between phrases


def train_style(
    songbook: Songbook,
    card: Card,
    evolution: LibraryEvolution,
    base: Style | None,
    step: Callable[[], None],
) -> Style:
    """Add to `base`, if any, what the tunes teach. `step` is called `3 * evolution.steps` times."""
    rng = np.random.default_rng(card.seed)
    pitch = train_library(
        PITCH, songbook, songbook.pitches, evolution, rng, base.pitch if base else None, step
    )
    rhythm = train_library(
        RHYTHM, songbook, SPANS, evolution, rng, base.rhythm if base else None, step
    )
    spans_s = np.minimum(2 ** songbook.staff[row.LOG_SPAN], _LONGEST_PACED_S)
    scores = _counts(songbook, pitch, rhythm) | {NOTES_PER_S: round(1 / float(spans_s.mean()), 2)}
    forms = learn_forms(songbook.staff, rng)
    if len(forms) < _FEWEST_FORMS:
        # The tunes' own are drawn as often as the base's, however few they are.
        known = base.forms[:_FEWEST_FORMS] if base else PLAIN_FORMS
        forms = np.concatenate([known, *[forms] * max(len(known) // max(len(forms), 1), 1)])
    style = Style(replace(card, scores=scores), pitch, rhythm, base.judge if base else None, forms)
    return dataclasses.replace(style, judge=train_judge(style, songbook, evolution, rng, step))


def train_classifier(
    sets: Sequence[Sequence[Tune]],
    card: Card,
    evolution: LibraryEvolution,
    step: Callable[[], None],
) -> Classifier:
    """Each set of tunes is a class."""
    songbook = Songbook.of([tune for tunes in sets for tune in tunes])
    classes = np.repeat(np.arange(len(sets)), [len(tunes) for tunes in sets])[songbook.tunes]
    rng = np.random.default_rng(card.seed)
    staff = _with_gaps(songbook.staff, rng)

    def examples(notes: Integers) -> Examples:
        return class_examples(staff, notes, classes[notes], len(sets))

    course = TrainingSet(classifier.VIEWS, examples, songbook.works)
    library = evolve(course, classifier.FOUNDERS, evolution, rng, step)
    return Classifier(replace(card, scores=_counts(songbook, library)), library)


def train_library(
    question: Question,
    songbook: Songbook,
    candidates: Integers,
    evolution: LibraryEvolution,
    rng: np.random.Generator,
    base: Library | None = None,
    step: Callable[[], None] = lambda: None,
) -> Library:
    examples = partial(question.examples, _with_gaps(songbook.staff, rng), candidates=candidates)
    course = TrainingSet(question.views, examples, songbook.works, base)
    return evolve(course, question.founders, evolution, rng, step)


def _counts(songbook: Songbook, *libraries: Library) -> dict[str, float]:
    edges = sum(int(np.count_nonzero(library.weights)) for library in libraries)
    return {"works": int(songbook.works[-1]) + 1, "notes": len(songbook.works), "edges": edges}


def _with_gaps(staff: Staff, rng: np.random.Generator) -> Staff:
    """Hide what is not always known on stage: the key, the chords, the plan, and the past."""
    staff, notes = staff.copy(), np.arange(staff.shape[1])
    stretches, phrases = notes // _STRETCH_NOTES, np.cumsum(staff[row.OPENS] > 0)
    staff[row.KEY, rng.random(stretches[-1] + 1)[stretches] < _KEYLESS_SHARE] = -1
    chordless, goalless, fresh = rng.random((3, phrases[-1] + 1))[:, phrases]
    staff[np.ix_((row.CHORD, row.NEXT_CHORD), chordless < _CHORDLESS_SHARE)] = 0
    staff[row.GOAL, goalless < _GOALLESS_SHARE] = 0
    staff[row.RELATION, goalless < _FORMLESS_SHARE] = 0
    # An answer most often has one phrase behind it, where a tune's later notes have many.
    starts = (staff[row.OPENS] > staff[row.ANSWERS]) & (fresh < _FRESH_START_SHARE)
    staff[row.HEARD] = notes - np.maximum.accumulate(notes * (starts | (staff[row.HEARD] == 0)))
    return staff


def predict_pitches(
    library: Library, staff: Staff, candidates: Integers
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """For each note: its surprise in bits, and whether it was the likeliest candidate."""
    bits, hits = [], []
    for notes in batches(np.arange(staff.shape[1])):
        examples = PITCH.examples(staff, notes, candidates)
        given = probabilities(library.scores(examples))
        to_truth = given[np.arange(len(notes)), examples.truths]
        bits.append(-np.log2(np.maximum(to_truth, 1e-30), dtype=np.float64))
        hits.append(given.argmax(axis=1) == examples.truths)
    return np.concatenate(bits), np.concatenate(hits)
