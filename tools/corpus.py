"""Folders of MIDI files, with or without a `labels.csv`."""

import csv
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from sideman.models.errors import SidemanError
from sideman.models.keys import Key
from sideman.tools.console import complain, progress

MIDI_SUFFIXES = {".mid", ".midi", ".kar", ".rmi"}

Source = TypeVar("Source", Path, "Piece")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Stretch:
    """A passage in one key, which lasts until the next one starts."""

    start_s: float
    key: Key | None  # None where the label is empty or modal


@dataclass(frozen=True)
class Piece:
    path: Path
    group: str  # the work: versions of one work never straddle a split
    stretches: tuple[Stretch, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)  # its first row of labels

    @property
    def is_labelled(self) -> bool:
        return bool(self.stretches) and all(stretch.key for stretch in self.stretches)


def find_midi_files(paths: Iterable[Path]) -> list[Path]:
    """The given files, and every MIDI file under the given folders."""
    found = []
    for path in paths:
        if path.is_dir():
            found += sorted(p for p in path.rglob("*") if p.suffix.lower() in MIDI_SUFFIXES)
        else:
            found.append(path)
    return found


def read_labelled(folder: Path) -> list[Piece]:
    """The pieces that the folder's `labels.csv` names."""
    rows: dict[str, list[dict[str, str]]] = {}
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            rows.setdefault(row["file"], []).append(row)
    return [
        Piece(folder / name, own[0]["group"], tuple(map(_stretch, own)), own[0])
        for name, own in rows.items()
    ]


def read_pieces(folder: Path) -> list[Piece]:
    """Every piece in a folder, with its labels if it has any."""
    if (folder / "labels.csv").exists():
        return read_labelled(folder)
    return [Piece(path, path.stem) for path in find_midi_files([folder])]


def read_each(
    sources: Sequence[Source],
    read: Callable[[Path], Result],
    task: str = "Reading",
    *,
    strict: bool = False,
) -> Iterator[tuple[Source, Result]]:
    """Each path or piece with what `read` makes of its file, showing progress.

    A bad file never stops the batch: its sentence goes to stderr at the end. The batch then
    fails if no file could be read or, when `strict`, if any could not.
    """
    refusals = []
    with progress(task, len(sources)) as advance:
        for source in sources:
            try:
                result = read(source.path if isinstance(source, Piece) else source)
            except SidemanError as refusal:
                refusals.append(refusal)
            else:
                yield source, result
            advance()
    failed = bool(refusals) and (strict or len(refusals) == len(sources))
    for listed in refusals[:-1] if failed else refusals:
        complain(listed)
    if failed:
        raise refusals[-1]


def split_by_group(pieces: Iterable[Piece], share: float) -> tuple[list[Piece], list[Piece]]:
    """Training and validation pieces. A work falls on the same side in every run and folder."""
    training: list[Piece] = []
    validation: list[Piece] = []
    for piece in pieces:
        held_out = zlib.crc32(piece.group.encode()) / 2**32 < share
        (validation if held_out else training).append(piece)
    return training, validation


def _stretch(row: Mapping[str, str]) -> Stretch:
    tonal = row["tonic"] and row["mode"] in ("major", "minor")
    key = Key.parse(f"{row['tonic']} {row['mode']}") if tonal else None
    return Stretch(float(row["start_seconds"]), key)
