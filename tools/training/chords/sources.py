"""The music that the chord and hands networks learn from, and endless windows of it."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Annotated, NamedTuple, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.tools.corpus.harmonised import Harmonised
from sideman.tools.display.console import progress
from sideman.tools.training.chords.arranging import (
    Arrangement,
    PracticeIdiom,
    arranged,
    practice_piece,
)
from sideman.tools.training.recipe import NetworkRecipe, Share, check_named

PieceCount = Annotated[int, msgspec.Meta(ge=1, le=100_000)]


class GeneratedChords(msgspec.Struct, frozen=True):
    idiom: PracticeIdiom
    pieces: PieceCount
    share: Share


class Arranged(msgspec.Struct, frozen=True):
    folders: tuple[str, ...]
    arrangement: Arrangement
    pieces: PieceCount
    share: Share


class HarmonyRecipe(NetworkRecipe, frozen=True, kw_only=True):
    """Here a share is of the notes that are learned from, however long the pieces are."""

    practice: tuple[GeneratedChords, ...] = (GeneratedChords("comping", 300, 0.5),)
    arranged: tuple[Arranged, ...] = ()

    def in_small(self) -> Self:
        """The same mix, with a few other pieces of each kind, to judge by."""
        practice = tuple(replace(one, pieces=1 + one.pieces // 20) for one in self.practice)
        arranged = tuple(replace(one, pieces=10 + one.pieces // 20) for one in self.arranged)
        return replace(self, seed=self.seed + 1, practice=practice, arranged=arranged)


class PieceSource(NamedTuple):
    pieces: Sequence[Harmonised]
    share: float


def gather_sources(
    folders: Mapping[str, Sequence[Harmonised]], recipe: HarmonyRecipe
) -> list[PieceSource]:
    named = {*recipe.shares, *(name for one in recipe.arranged for name in one.folders)}
    check_named(named, folders)
    sources = [PieceSource(own, recipe.shares.get(name, 1.0)) for name, own in folders.items()]
    rng = Random(recipe.seed)
    orders: list[GeneratedChords | Arranged] = [*recipe.practice, *recipe.arranged]
    with progress("Writing practice music", sum(order.pieces for order in orders)) as advance:
        for order in orders:
            made = []
            for _ in range(order.pieces):
                if isinstance(order, GeneratedChords):
                    made.append(practice_piece(order.idiom, rng))
                else:
                    original = rng.choice(folders[rng.choice(order.folders)])
                    made += filter(None, [arranged(original, order.arrangement, rng)])
                advance()
            if not made:
                raise SidemanError("The recipe arranges folders that have no chords and beats.")
            sources.append(PieceSource(made, order.share))
    return sources


def identity_of(sources: Sequence[PieceSource]) -> object:
    checksum = 0
    for piece in (piece for source in sources for piece in source.pieces):
        notes = piece.performance.notes
        for part in (notes["onset_s"], notes["pitch"], notes["part"]):
            checksum = zlib.crc32(part.tobytes(), checksum)
        checksum = zlib.crc32(msgspec.msgpack.encode([one.chord for one in piece.chords]), checksum)
    return [checksum, [source.share for source in sources]]


def drawn_pieces(
    sources: Sequence[PieceSource], most_notes: int, rng: np.random.Generator
) -> Iterator[Harmonised]:
    """Of which excerpts of `most_notes` are to be played."""
    sizes = [
        np.mean([min(len(piece.performance.notes), most_notes) for piece in source.pieces[:100]])
        for source in sources
    ]
    odds = np.array([source.share for source in sources]) / sizes
    while True:
        for index in rng.choice(len(sources), 64, p=odds / odds.sum()):
            pieces = sources[index].pieces
            yield pieces[rng.integers(len(pieces))]


def windows(
    next_piece: Callable[[], NDArray[np.void]], length: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.void], bool]]:
    """One player's steps, so many at a time, and whether the network starts them afresh.

    Half the pieces run on into the next, so that one song's memory does not mislead in another.
    """
    rest, is_fresh = next_piece(), True
    while True:
        while len(rest) < length:
            rest = np.concatenate([rest, next_piece()], dtype=rest.dtype)
        yield rest[:length], is_fresh
        rest = rest[length:]
        if is_fresh := len(rest) < length and rng.random() < 0.5:
            rest = rest[:0]
