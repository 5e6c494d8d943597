"""Making the library of progressions, from the chords and beats of timelines. It needs no notes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card
from sideman.models.hypernetwork.evolution import LibraryEvolution, TrainingSet, evolve
from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Examples, Integers
from sideman.models.listening.chords.forecast import FOUNDERS, Progressions, beat_examples
from sideman.models.listening.chords.form import UNHEARD, VIEWS
from sideman.tools.corpus.harmonised import read_corpus, split_works
from sideman.tools.display.console import progress
from sideman.tools.evaluation.chords.next_chord import beats_of, score_next_chord
from sideman.tools.evaluation.key.report import corpus_names
from sideman.tools.synthetic.comping import comping

_WITHIN_BAR_SHARE = 0.3  # of the beats between bar lines, where little happens, are learned from
_MOST_MISHEARD = 0.15


class ProgressionsRecipe(msgspec.Struct, frozen=True, kw_only=True):
    description: str = ""
    licence: str = ""
    credits: tuple[str, ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    validation_share: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.2
    loops: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 20  # generated ones, to learn from too
    evolution: LibraryEvolution = LibraryEvolution()


def make_progressions(
    path: Path,
    folders: Sequence[Path],
    recipe: ProgressionsRecipe,
    start: Progressions | None = None,
) -> Card:
    """Train a library and write it to `path`. With a `start`, the new edges add to its own."""
    works: dict[object, list[NDArray[np.void]]] = {}
    held_out: dict[str, list[NDArray[np.void]]] = {}
    for name, folder in corpus_names(folders).items():
        pieces = read_corpus(folder, needs_chords=True)
        unseen = {one.piece.group for one in split_works(pieces, recipe.validation_share, name)[1]}
        for one in pieces:
            if (song := one.harmonised()).beats:
                group = one.piece.group
                songs = (
                    held_out.setdefault(name, [])
                    if group in unseen
                    else works.setdefault(group, [])
                )
                songs.append(beats_of(song.chords, song.beats))
    if not works:
        raise SidemanError("The timelines have chords but no beats; progressions need both.")
    rng = np.random.default_rng(recipe.seed)
    with progress("Evolving", recipe.evolution.steps) as advance:
        examples = _training_set(
            list(works.values()), recipe, start.library if start else None, rng
        )
        library = evolve(examples, FOUNDERS, recipe.evolution, rng, advance)
    parent = start.card if start else Card(kind="progressions", name="")
    card = Card(
        kind="progressions",
        name=path.stem,
        description=recipe.description,
        recipe=msgspec.to_builtins({"loops": recipe.loops, "evolution": recipe.evolution}),
        seed=recipe.seed,
        corpora=[*parent.corpora, *corpus_names(folders)],
        credits=[*parent.credits, *recipe.credits],
        licence=recipe.licence or parent.licence,
        scores={
            f"validation next chord, {name}": round(scores.sideman, 4)
            for name, songs in held_out.items()
            if (scores := score_next_chord(library, songs))
        },
    )
    Progressions(card, library).save(path)
    return card


def _training_set(
    works: list[list[NDArray[np.void]]],
    recipe: ProgressionsRecipe,
    base: Library | None,
    rng: np.random.Generator,
) -> TrainingSet:
    blank, parts, owners = Library(VIEWS, FOUNDERS), [], []
    loops = (comping(f"loop {recipe.seed} {count}", bars=36) for count in range(recipe.loops))
    for work, songs in enumerate([*works, *([beats_of(one.chords, one.beats)] for one in loops)]):
        for beats in songs:
            heard = beats if work < len(works) else _misheard(beats, rng)
            contexts, options, _ = beat_examples(heard, blank)
            is_kept = (beats["place"] == 1) | (rng.random(len(beats)) < _WITHIN_BAR_SHARE)
            is_kept &= (beats["code"] != UNHEARD) & (np.arange(len(beats)) > 0)
            truths = beat_examples(beats, blank).truths
            parts.append((contexts[is_kept], options[is_kept], truths[is_kept]))
            owners.append(np.full(is_kept.sum(), work))
    every = Examples(*map(np.concatenate, zip(*parts, strict=True)))

    def examples(beats: Integers) -> Examples:
        return Examples(every.contexts[beats], every.options[beats], every.truths[beats])

    return TrainingSet(VIEWS, examples, np.concatenate(owners), base)


def _misheard(beats: NDArray[np.void], rng: np.random.Generator) -> NDArray[np.void]:
    """As a live tracker might name them: some changes come a beat late, and a few are wrong."""
    heard, rate = beats.copy(), max(rng.uniform(-1, 1), 0) * _MOST_MISHEARD
    chances = rng.random(len(beats))
    heard["code"] = np.where(chances < 2 * rate, np.roll(beats["code"], 1), beats["code"])
    heard["code"] = np.where(chances > 1 - rate / 2, rng.permutation(beats["code"]), heard["code"])
    return heard
