"""Folders of MIDI files, with or without a `labels.csv`."""

import csv
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sideman.models.keys import Key

MIDI_SUFFIXES = {".mid", ".midi", ".kar", ".rmi"}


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
