"""Folders of MIDI files, with or without a `labels.csv`."""

# Path.is_dir and Path.is_file raise on a forbidden or overlong name.
# ruff: noqa: PTH112, PTH113

import os
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from typer import format_filename

from sideman.models.errors import SidemanError
from sideman.models.music.keys import Key
from sideman.models.music.scales import Scale
from sideman.tools.corpus.labels import Label, mistake, read_labels
from sideman.tools.display.console import complain, progress
from sideman.tools.training.workers import open_workers

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
LABELS_NAME = "labels.csv"

_READ_AHEAD = 64  # files; so that results cannot pile up before a slow consumer

Source = TypeVar("Source", Path, "Piece")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Stretch:
    """A passage in one key, which lasts until the next one starts."""

    start_s: float
    key: Key | None  # None where the label is empty or modal
    scale: Scale | None = None  # None where it is not known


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
    return [
        found for path in paths for found in (_search(path)[0] if os.path.isdir(path) else [path])
    ]


def set_names(folders: Sequence[Path]) -> list[str]:
    """A short, distinct name for each folder: `irish` for `irish/train`, if that is enough."""
    paths = [folder.resolve() for folder in folders]
    sets = [path.parent if path.name in ("train", "test") else path for path in paths]
    for names in (
        [path.name for path in sets],
        [f"{path.parent.name}/{path.name}" for path in paths],
    ):
        if len(set(names)) == len(names):
            break
    else:
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    return [format_filename(name) for name in names]


def read_labelled(folder: Path) -> list[Piece]:
    """The pieces that the folder's `labels.csv` names."""
    files, tables = _search(folder)
    for table in tables:
        if table.parent == folder:
            return _named_pieces(table, files)
    hint = "add one with the columns file and key"
    if tables:
        hint = f"give a folder that has one, such as {tables[0].parent}"
    raise SidemanError(f"{folder} has no {LABELS_NAME}; {hint}.")


def read_pieces(folder: Path) -> list[Piece]:
    """Every piece under a folder, with its labels if it has any. A file is one piece."""
    files, tables = _search(folder) if os.path.isdir(folder) else ([folder], [])
    pieces = {piece.path: piece for table in tables for piece in _named_pieces(table, files)}
    return [*pieces.values(), *(Piece(path, _work(path)) for path in files if path not in pieces)]


def read_each(
    sources: Sequence[Source],
    read: Callable[[Path], Result],
    task: str = "Reading",
    *,
    strict: bool = False,
) -> Iterator[tuple[Source, Result]]:
    """Each path or piece, in order, with what `read` makes of its file on one of several threads.

    A bad file never stops the batch: its sentence goes to stderr at the end. The batch then
    fails if no file could be read or, when `strict`, if any could not.
    """

    def attempt(source: Source) -> Result | SidemanError:
        try:
            return read(source.path if isinstance(source, Piece) else source)
        except SidemanError as refusal:
            return SidemanError(str(refusal))  # its traceback would keep the file in memory

    refusals = []
    with progress(task, len(sources)) as advance, open_workers() as workers:
        for first in range(0, len(sources), _READ_AHEAD):
            batch = sources[first : first + _READ_AHEAD]
            for source, result in zip(batch, workers(attempt, batch), strict=True):
                if isinstance(result, SidemanError):
                    refusals.append(str(result))
                else:
                    yield source, result
                advance()
    failed = bool(refusals) and (strict or len(refusals) == len(sources))
    for sentence in refusals[:-1] if failed else refusals:
        complain(sentence)
    if failed:
        raise SidemanError(refusals[-1])


def split_by_group(pieces: Iterable[Piece], share: float) -> tuple[list[Piece], list[Piece]]:
    """Training and validation pieces. A work falls on the same side in every run and folder."""
    training: list[Piece] = []
    validation: list[Piece] = []
    for piece in pieces:
        held_out = zlib.crc32(piece.group.encode(errors="replace")) / 2**32 < share
        (validation if held_out else training).append(piece)
    return training, validation


def _search(folder: Path) -> tuple[Collection[Path], list[Path]]:
    """The MIDI files and the label files under it, but for hidden ones such as macOS's `._`."""

    def report(error: OSError) -> None:
        sentence = f"Cannot read the folder {error.filename}: {error.strerror}."
        if Path(error.filename) == folder:
            raise SidemanError(sentence)
        complain(sentence)  # such as a drive's `lost+found`, which should not stop the rest

    files, tables, seen = [], [], set()
    for parent, children, names in os.walk(folder, onerror=report, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link led back to it
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(one for one in children if one[0] != "." and one != "__MACOSX")
        for name in names:
            if name[0] != "." and name.lower().endswith(MIDI_SUFFIXES):
                files.append(Path(parent, name))
            elif name.lower() == LABELS_NAME:
                tables.append(Path(parent, name))
    if not files:
        raise SidemanError(f"There are no MIDI files in {folder}.")
    return dict.fromkeys(sorted(files)), tables  # in order, and quick to look in


def _named_pieces(table: Path, files: Collection[Path]) -> list[Piece]:
    finder = _FileFinder(table, files)
    labels: dict[Path, dict[float, Label]] = {}
    for label in read_labels(table):
        first = labels.setdefault(finder.find(label), {}).setdefault(label.start_s, label)
        if (first.key, first.scale) != (label.key, label.scale):
            cause = (
                f"line {first.line} gives {label.file!r} another key from the same start_seconds."
            )
            raise mistake(table, label.line, cause)
    if not labels:
        raise SidemanError(f"{table} has no labels under its header.")
    return [_piece(path, [own[start] for start in sorted(own)]) for path, own in labels.items()]


def _piece(path: Path, labels: list[Label]) -> Piece:
    group = next(filter(None, (label.columns.get("group") for label in labels)), _work(path))
    stretches = tuple(Stretch(label.start_s, label.key, label.scale) for label in labels)
    return Piece(path, unicodedata.normalize("NFC", group), stretches, labels[0].columns)


def _work(path: Path) -> str:
    return unicodedata.normalize("NFC", path.stem)


class _FileFinder:
    """Finds the file that a label means, though it was written on another system."""

    def __init__(self, table: Path, files: Collection[Path]) -> None:
        self._table, self._files = table, files

    def find(self, label: Label) -> Path:
        exact = self._table.parent / label.file
        if exact in self._files:
            return exact
        *folders, stem = wanted = _loose_parts(label.file)
        if os.path.isfile(exact):
            # Under its other name, as in full or in another case, one file would be two pieces.
            namesakes = (path for _, path in self._by_stem.get(stem, ()) if os.path.isfile(path))
            return next(filter(exact.samefile, namesakes), exact)
        # The label may leave out folders, or begin with those of another machine.
        found = [
            (parts != wanted, path)
            for parts, path in self._by_stem.get(stem, ())
            if all(a == b for a, b in zip(folders[::-1], parts[-2::-1], strict=False))
        ]
        best = [path for is_partial, path in found if is_partial == min(found)[0]]
        if len(best) == 1:
            return best[0]
        if best:
            raise mistake(self._table, label.line, f"{label.file!r} may be {best[0]} or {best[1]}.")
        raise mistake(self._table, label.line, f"there is no file {label.file!r} in its folder.")

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[list[str], Path]]]:
        by_stem: dict[str, list[tuple[list[str], Path]]] = {}
        for path in self._files:
            if path.is_relative_to(self._table.parent):
                parts = _loose_parts(str(path.relative_to(self._table.parent)))
                by_stem.setdefault(parts[-1], []).append((parts, path))
        return by_stem


def _loose_parts(name: str) -> list[str]:
    """A path's folders and stem, whatever its slashes, case, suffix and form of accents."""
    path = PureWindowsPath(unicodedata.normalize("NFC", name).casefold())
    return [*path.parts[:-1], path.stem if path.suffix in MIDI_SUFFIXES else path.name]
