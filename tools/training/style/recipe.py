"""Everything that decides how a style is trained. The defaults suit anyone's own files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.melody.classifier import MAX_CLASSES, Classifier
from sideman.models.melody.notation.melodies import Songbook, Tune
from sideman.models.melody.style import Style
from sideman.models.melody.training import train_classifier, train_style
from sideman.tools.corpus.folders import Piece, set_names
from sideman.tools.corpus.timelines import TimelineLabels
from sideman.tools.corpus.tunes import read_tunes
from sideman.tools.display.console import progress
from sideman.tools.training.accompaniment.left_hands import own_left_hand
from sideman.trained.catalogue import DEFAULT_STYLE, find_style


class StyleRecipe(msgspec.Struct, frozen=True, kw_only=True):
    description: str = ""
    licence: str = ""
    credits: tuple[str, ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    base: str = DEFAULT_STYLE  # whose habits fill in what a few files cannot teach; "" for none
    notes_per_folder: Annotated[int, msgspec.Meta(ge=1)] | None = None  # lets small folders count
    metres: tuple[str, ...] = ()  # keep only the pieces whose timeline labels open in one of these
    labelled: tuple[str, ...] = ()  # and only those with one of these words among their labels
    left_hand: bool = True  # learn one too, if the files have one
    classifier: bool = False  # learn to tell the folders apart, as `--style auto` does
    evolution: LibraryEvolution = LibraryEvolution()

    def wants(self, piece: Piece, timeline: TimelineLabels | None) -> bool:
        if self.labelled and not set(self.labelled) & set(piece.columns.values()):
            return False
        metre = timeline.metres[0][1] if timeline and timeline.metres else None
        return not self.metres or metre in self.metres


def follow_recipe(recipe: StyleRecipe, name: str, folders: Sequence[Path]) -> Style | Classifier:
    if recipe.classifier and len(folders) > MAX_CLASSES:
        raise SidemanError(f"A classifier tells at most {MAX_CLASSES} folders apart.")
    base = Style.load(find_style(recipe.base)) if recipe.base and not recipe.classifier else None
    card = Card(
        kind="classifier" if recipe.classifier else "style",
        name=name,
        description=recipe.description,
        recipe=msgspec.to_builtins(recipe),
        seed=recipe.seed,
        corpora=set_names(folders),
        credits=list(dict.fromkeys([*recipe.credits, *(base.card.credits if base else ())])),
        licence=recipe.licence or (base.card.licence if base else ""),
    )
    apart = recipe.classifier or recipe.notes_per_folder
    groups = [[folder] for folder in folders] if apart else [list(folders)]
    sets = [_sampled(read_tunes(group, recipe.wants), recipe) for group in groups]
    with progress("Evolving", recipe.evolution.steps * (1 if recipe.classifier else 3)) as advance:
        if recipe.classifier:
            return train_classifier(sets, card, recipe.evolution, advance)
        songbook = Songbook.of([tune for tunes in sets for tune in tunes])
        style = train_style(songbook, card, recipe.evolution, base, advance)
    if not recipe.left_hand:
        return style
    left_hand = own_left_hand(folders, base.card.name if base else "", recipe.seed)
    return replace(style, left_hand=left_hand or (base.left_hand if base else None))


def _sampled(tunes: list[Tune], recipe: StyleRecipe) -> list[Tune]:
    if recipe.notes_per_folder is None:
        return tunes
    shuffled = [
        tunes[index] for index in np.random.default_rng(recipe.seed).permutation(len(tunes))
    ]
    totals = np.cumsum([len(tune.line) for tune in shuffled])
    return shuffled[: np.searchsorted(totals, recipe.notes_per_folder) + 1]
