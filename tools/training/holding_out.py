"""Keeping some works out of training, to judge a network by."""

from collections.abc import Sequence
from typing import TypeVar

from sideman.models.errors import SidemanError
from sideman.tools.corpus.folders import Piece, split_by_group

Music = TypeVar("Music")


def hold_out(
    read: Sequence[tuple[Piece, Music]], share: float, name: str
) -> tuple[list[Music], list[Music]]:
    """The music for training and for validation, with at least one work on each side."""
    works = {piece.group for piece, _ in read}
    if len(works) < 2:
        raise SidemanError(f"{name} needs at least two works with labels, to hold one out.")
    held_out = {piece.group for piece in split_by_group((piece for piece, _ in read), share)[1]}
    if held_out in (set(), works):  # in a handful of works, that may happen by chance
        held_out = {read[-1][0].group}
    return (
        [music for piece, music in read if piece.group not in held_out],
        [music for piece, music in read if piece.group in held_out],
    )
