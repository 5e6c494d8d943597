"""The music that a key network learns from, and the works held back to judge it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sideman.models.errors import SidemanError
from sideman.tools.corpus.folders import Piece, read_labelled, split_by_group
from sideman.tools.corpus.labelled import Labelled, labelled_only, read_labelled_pieces
from sideman.tools.display.console import progress
from sideman.tools.evaluation.key.report import corpus_names
from sideman.tools.synthetic.arranging import arrangements
from sideman.tools.synthetic.pieces import generate
from sideman.tools.training.key.recipe import KeyRecipe
from sideman.tools.training.key.windows import Source


class Material(NamedTuple):
    corpora: list[str]
    training: list[Source]
    after_search: list[Source]  # for the winning topology only
    validation: dict[str, list[Labelled]]


def gather(folders: Sequence[Path], recipe: KeyRecipe) -> Material:
    listed = {name: read_labelled(folder) for name, folder in corpus_names(folders).items()}
    if strangers := sorted({*recipe.shares, *recipe.arrangements} - listed.keys()):
        raise SidemanError(
            f"The recipe names {strangers[0]!r}, but the folders given are {', '.join(listed)}."
        )
    training, validation = [], {}
    after_search: list[Source] = []
    for name, pieces in listed.items():
        taught, held_out = _split(name, pieces, recipe.validation_share)
        read = read_labelled_pieces(taught, name)
        training.append(Source(read, recipe.shares.get(name, 1.0)))
        if name in recipe.arrangements:
            training.append(Source(arrangements(read, recipe.seed), recipe.arrangements[name]))
        validation[name] = read_labelled_pieces(held_out, name)
    with progress("Writing practice music", sum(one.pieces for one in recipe.practice)) as advance:
        for practice in recipe.practice:
            generated = []
            for piece in generate(practice.idiom, practice.pieces, recipe.seed):
                generated.append(piece)
                advance()
            (training if practice.in_search else after_search).append(
                Source(generated, practice.share)
            )
    return Material(list(listed), training, after_search, validation)


def _split(name: str, pieces: list[Piece], share: float) -> tuple[list[Piece], list[Piece]]:
    labelled = labelled_only(pieces, name)
    if len({piece.group for piece in labelled}) < 2:
        raise SidemanError(
            f"{name} needs at least two works with major or minor keys, to hold one out."
        )
    taught, held_out = split_by_group(labelled, share)
    if taught and held_out:
        return taught, held_out
    # In a handful of works, all may fall on one side by chance.
    last = labelled[-1].group
    return [p for p in labelled if p.group != last], [p for p in labelled if p.group == last]
