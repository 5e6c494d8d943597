"""The music that a key network learns from, and the works held back to judge it."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from sideman.models.errors import SidemanError
from sideman.tools.corpus.folders import Piece, read_labelled, set_names
from sideman.tools.corpus.labelled import Labelled, labelled_only, read_labelled_pieces
from sideman.tools.corpus.timelines import TIMELINE_FILE, read_timelines
from sideman.tools.display.console import progress
from sideman.tools.synthetic.arranging import arrangements
from sideman.tools.synthetic.collages import Scraps
from sideman.tools.synthetic.pieces import generate
from sideman.tools.training.holding_out import hold_out
from sideman.tools.training.key.recipe import Collage, KeyRecipe
from sideman.tools.training.key.windows import Source, with_heard_beat
from sideman.tools.training.recipe import check_named


class Material(NamedTuple):
    corpora: list[str]
    training: list[Source]
    after_search: list[Source]  # for the winning topology only
    validation: dict[str, list[Labelled]]


def gather(folders: Sequence[Path], recipe: KeyRecipe) -> Material:
    listed = dict(zip(set_names(folders), folders, strict=True))
    named = {*recipe.shares, *recipe.arrangements}
    for collage in recipe.collages:
        named |= {*collage.scraps, *{*collage.harmony} - {one.idiom for one in recipe.practice}}
    check_named(named, listed)
    training, validation = [], {}
    after_search: list[Source] = []
    taught: dict[str, list[Labelled]] = {}
    splits = {}
    for name, folder in listed.items():
        pieces = labelled_only(read_labelled(folder), name)
        splits[name] = hold_out([(one, one) for one in pieces], recipe.validation_share, name)
    for name, (own, held_out) in splits.items():
        read = taught[name] = _heard(name, listed[name], own)
        training.append(Source(read, recipe.shares.get(name, 1.0)))
        if name in recipe.arrangements:
            training.append(Source(arrangements(read, recipe.seed), recipe.arrangements[name]))
        validation[name] = _heard(name, listed[name], held_out)
    with progress("Writing practice music", sum(one.pieces for one in recipe.practice)) as advance:
        for practice in recipe.practice:
            generated = []
            for piece in generate(practice.idiom, practice.pieces, recipe.seed):
                generated.append(piece)
                advance()
            (training if practice.in_search else after_search).append(
                Source(generated, practice.share)
            )
            taught.setdefault(practice.idiom, generated)
    training += [_collages(collage, taught, recipe.seed) for collage in recipe.collages]
    return Material(list(listed), training, after_search, validation)


def _heard(name: str, folder: Path, pieces: Sequence[Piece]) -> list[Labelled]:
    timelines = {folder / file: labels for file, labels in read_timelines(folder).items()}
    read, heard = read_labelled_pieces(pieces, name, timelines), []
    with progress(f"Hearing the beat of {name}", len(read)) as advance:
        for piece in read:
            heard.append(with_heard_beat(piece))
            advance()
    return heard


def _collages(order: Collage, taught: dict[str, list[Labelled]], seed: int) -> Source:
    rng = Random(f"{order} {seed}")
    scraps = Scraps([piece for name in order.scraps for piece in taught[name]])
    made = []
    with progress("Making collages", order.pieces) as advance:
        for _ in range(order.pieces if scraps else 0):
            if piece := scraps.collage(rng.choice(taught[rng.choice(order.harmony)]), rng):
                made.append(piece)
            advance()
    if not made:
        folders = ", ".join(dict.fromkeys((*order.harmony, *order.scraps)))
        raise SidemanError(f"A collage of {folders} needs chords in each one's {TIMELINE_FILE}.")
    return Source(made, order.share)
