"""A performance together with its keys."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.music.performance import MESSAGE, NOTE, Notes, Performance
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.corpus.folders import Piece, read_each
from sideman.tools.display.console import complain

Times: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Marked:
    """A performance with marks in time, which move with its notes. Subclasses label the marks."""

    performance: Performance
    starts_s: Times

    @property
    def notes(self) -> Notes:
        return self.performance.notes

    @property
    def start_s(self) -> float:
        return float(self.notes["onset_s"][0])

    def with_notes(self, notes: Notes) -> Self:
        """The same labels on other notes; but a piece is never left with none."""
        if len(notes) == 0:
            return self
        notes = notes.take(np.argsort(notes["onset_s"], kind="stable"))
        return replace(self, performance=Performance(notes, self.performance.pedals))

    def retimed(self, warp: Callable[[Times], Times]) -> Self:
        notes, pedals = self.notes.copy(), self.performance.pedals.copy()
        notes["onset_s"], notes["release_s"] = warp(notes["onset_s"]), warp(notes["release_s"])
        pedals["time_s"] = warp(pedals["time_s"])
        return replace(self, performance=Performance(notes, pedals), starts_s=warp(self.starts_s))


@dataclass(frozen=True)
class Labelled(Marked):
    """Each mark starts a stretch in one key."""

    keys: NDArray[np.int64]  # indices into KEYS

    def keys_at(self, times_s: Times) -> NDArray[np.int64]:
        return self.keys[np.searchsorted(self.starts_s[1:], times_s, "right")]

    def transposed(self, semitones: int) -> "Labelled":
        notes = self.notes.copy()
        notes["pitch"] = np.clip(notes["pitch"] + semitones, 0, 127)
        keys = self.keys // 12 * 12 + (self.keys + semitones) % 12
        return Labelled(Performance(notes, self.performance.pedals), self.starts_s, keys)


def one_after_another(pieces: Iterable[Labelled], gaps_s: Iterable[float]) -> Labelled:
    """Each piece, starting that gap after the one before it ends."""
    placed: list[Labelled] = []
    for piece, gap_s in zip(pieces, gaps_s, strict=False):
        start_s = gap_s + (placed[-1].performance.end_s if placed else 0.0)
        moved = piece.retimed(lambda times_s, by_s=start_s - piece.start_s: times_s + by_s)  # type: ignore[misc]
        placed.append(replace(moved, starts_s=np.maximum(moved.starts_s, start_s)))
        placed[-1].starts_s[0] = start_s
    return Labelled(
        Performance(
            np.concatenate([piece.notes for piece in placed], dtype=NOTE),
            np.concatenate([piece.performance.pedals for piece in placed], dtype=MESSAGE),
        ),
        np.concatenate([piece.starts_s for piece in placed]),
        np.concatenate([piece.keys for piece in placed]),
    )


def labelled_only(pieces: Sequence[Piece], name: str) -> list[Piece]:
    labelled = [piece for piece in pieces if piece.is_labelled]
    if left_out := len(pieces) - len(labelled):
        complain(f"{name}: {left_out} of {len(pieces)} left out, for an empty or modal key.")
    return labelled


def read_labelled_pieces(pieces: Sequence[Piece], name: str) -> list[Labelled]:
    """The pieces that have notes, and a major or minor key throughout."""
    read = []
    for piece, performance in read_each(
        labelled_only(pieces, name), read_performance, f"Reading {name}"
    ):
        if len(performance.notes) == 0:
            complain(f"{piece.path} is left out, as it has no notes.")
            continue
        starts_s = np.array([stretch.start_s for stretch in piece.stretches])
        if starts_s[-1] > performance.end_s:
            complain(f"{piece.path} ends before its label at {starts_s[-1]:g} s, which is unused.")
        keys = np.array([stretch.key.index for stretch in piece.stretches if stretch.key])
        read.append(Labelled(performance, starts_s, keys))
    if not read:
        raise SidemanError(f"{name} has no piece with notes and a major or minor key.")
    return read
