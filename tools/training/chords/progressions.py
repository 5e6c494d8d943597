"""Making the library of progressions, from the chords and beats of timelines."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, Kind
from sideman.models.hypernetwork.evolution import LibraryEvolution, TrainingSet, evolve
from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Examples, Integers
from sideman.models.listening.chords.forecast import FOUNDERS, Progressions, beat_examples
from sideman.models.listening.chords.form import UNHEARD, VIEWS
from sideman.tools.corpus.harmonised import read_corpora
from sideman.tools.display.console import progress
from sideman.tools.evaluation.chords.next_chord import beats_of, score_next_chord
from sideman.tools.synthetic.comping import comping
from sideman.tools.training.holding_out import hold_out

_WITHIN_BAR_SHARE = 0.3  # of the beats between bar lines, where little happens, are learned from
_MOST_MISHEARD = 0.15


class ProgressionsRecipe(msgspec.Struct, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "progressions"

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
    works: dict[str, list[NDArray[np.void]]] = {}
    held_out: dict[str, list[NDArray[np.void]]] = {}
    for name, pieces in read_corpora(folders, needs_chords=True):
        songs = [
            (one.piece, (one.piece.group, beats_of(song.chords, song.beats)))
            for one in pieces
            if (song := one.harmonised()).beats
        ]
        if not songs:
            raise SidemanError(f"{name} has chords but no beats; progressions need both.")
        taught, unseen = hold_out(songs, recipe.validation_share, name)
        held_out[name] = [beats for _, beats in unseen]
        for work, beats in taught:
            works.setdefault(work, []).append(beats)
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
        corpora=[*parent.corpora, *held_out],
        credits=[*parent.credits, *recipe.credits],
        licence=recipe.licence or parent.licence,
        scores={
            f"validation next chord, {name}": round(scores.sideman, 4)
            for name, unseen in held_out.items()
            if (scores := score_next_chord(library, unseen))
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
