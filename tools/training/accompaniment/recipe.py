"""Everything that decides how the textures or the harmoniser are trained."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Annotated

import msgspec
import numpy as np

from sideman.models.accompaniment.harmoniser import Harmoniser
from sideman.models.accompaniment.textures import DEFAULT_HAND, Textures
from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, Kind
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.hypernetwork.library import Library
from sideman.tools.corpus.folders import read_pieces, set_names, split_by_group
from sideman.tools.display.console import progress
from sideman.tools.synthetic.comping import METRES, comping
from sideman.tools.synthetic.comping_figures import Texture
from sideman.tools.synthetic.progressions import Form
from sideman.tools.training.accompaniment.arrangements import (
    Arrangement,
    generated,
    read_arrangements,
)
from sideman.tools.training.accompaniment.harmoniser import train_harmoniser
from sideman.tools.training.accompaniment.left_hands import train_left_hand, train_walking

Count = Annotated[int, msgspec.Meta(ge=1, le=100_000)]
Tempo = Annotated[float, msgspec.Meta(ge=20, le=400)]
HandName = Annotated[str, msgspec.Meta(pattern="^[a-z][a-z0-9-]*$")]


class GeneratedComping(msgspec.Struct, frozen=True, kw_only=True):
    """Pieces in each metre in turn. Whatever is not given is drawn at random."""

    pieces: Count
    texture: Texture | None = None
    form: Form | None = None
    tempo_bpm: tuple[Tempo, Tempo] = (60, 200)


class Sources(msgspec.Struct, frozen=True, kw_only=True):
    sets: dict[str, Count] = {}  # the most pieces from each folder, by its name; or all, if empty
    generated: tuple[GeneratedComping, ...] = ()
    only_lines: bool = False  # learn no figure but a walking bass or a boogie


class AccompanimentRecipe(msgspec.Struct, frozen=True, kw_only=True):
    description: str = ""
    licence: str = ""
    credits: tuple[str, ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    validation_share: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0  # of works, left unread
    evolution: LibraryEvolution = LibraryEvolution(generations=0)
    hands: dict[HandName, Sources] = {}
    harmoniser: Sources = Sources()


def make_textures(recipe: AccompanimentRecipe, name: str, folders: Sequence[Path]) -> Textures:
    sets = _read_sets(recipe, folders)
    wanted = {DEFAULT_HAND: Sources()} | recipe.hands
    hands = {}
    with progress("Evolving", len(wanted)) as advance:
        for style, sources in wanted.items():
            pieces = _pieces(sources, sets, recipe.seed)
            hand = train_left_hand(
                pieces, recipe.evolution, recipe.seed, only_lines=sources.only_lines
            )
            if hand is None:
                raise SidemanError(
                    f"Nothing that {style!r} learns from has a left hand and chords."
                )
            hands[style] = hand
            advance()
    walkers = [piece for pieces in sets.values() for piece in pieces if any(piece.bass_line)]
    if not walkers:
        raise SidemanError("A walking bass needs a folder whose timeline has a bass for each beat.")
    walking = train_walking(walkers, recipe.evolution, recipe.seed)
    libraries = [walking, *(one for hand in hands.values() for one in hand.libraries.values())]
    return Textures(_card("textures", recipe, name, sets, libraries), hands, walking)


def make_harmoniser(recipe: AccompanimentRecipe, name: str, folders: Sequence[Path]) -> Harmoniser:
    sets = _read_sets(recipe, folders)
    every = _pieces(recipe.harmoniser, sets, recipe.seed, are_tunes=True)
    pieces = [piece for piece in every if piece.scales and any(piece.chords_by_beat)]
    if not pieces:
        raise SidemanError("A harmoniser needs pieces with a key, and with chords in a timeline.")
    with progress("Evolving", len(pieces)) as advance:

        def counted() -> Iterator[Arrangement]:
            for piece in pieces:
                yield piece
                advance()

        library = train_harmoniser(counted(), recipe.evolution, recipe.seed)
    return Harmoniser(_card("harmoniser", recipe, name, sets, [library]), library)


def _read_sets(
    recipe: AccompanimentRecipe, folders: Sequence[Path]
) -> dict[str, list[Arrangement]]:
    return {
        name: read_arrangements(split_by_group(read_pieces(folder), recipe.validation_share)[0])
        for name, folder in zip(set_names(folders), folders, strict=True)
    }


def _pieces(
    sources: Sources, sets: Mapping[str, list[Arrangement]], seed: int, *, are_tunes: bool = False
) -> Iterator[Arrangement]:
    rng = Random(seed)
    if sources == Sources():
        yield from (piece for pieces in sets.values() for piece in pieces)
    for name, most in sources.sets.items():
        if name not in sets:
            raise SidemanError(f"The recipe asks for a folder named {name!r}; give that too.")
        yield from rng.sample(sets[name], min(most, len(sets[name])))
    for kind, wanted in enumerate(sources.generated):
        for number, metre in zip(range(wanted.pieces), cycle(METRES)):
            work = f"accompaniment {seed} {kind} {number}"
            piece = comping(
                work,
                texture=wanted.texture,
                form=wanted.form,
                metre=metre,
                tempo_bpm=rng.uniform(*wanted.tempo_bpm),
                hands="tune" if are_tunes else "left",
                bars=24 if are_tunes else 7,
                unevenness_s=0,
            )
            yield generated(piece, work)


def _card(
    kind: Kind,
    recipe: AccompanimentRecipe,
    name: str,
    sets: Mapping[str, object],
    libraries: Sequence[Library],
) -> Card:
    return Card(
        kind=kind,
        name=name,
        description=recipe.description,
        recipe=msgspec.to_builtins(recipe),
        seed=recipe.seed,
        corpora=list(sets),
        credits=list(recipe.credits),
        licence=recipe.licence,
        scores={"edges": sum(int(np.count_nonzero(library.weights)) for library in libraries)},
    )
