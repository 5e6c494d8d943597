"""Performances together with their chords, and the works that they belong to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import ChordChange
from sideman.models.music.performance import Performance
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.corpus.folders import Piece, read_each, read_pieces, set_names
from sideman.tools.corpus.timelines import TIMELINE_FILE, TimelineLabels, read_timelines


@dataclass(frozen=True)
class Harmonised:
    performance: Performance
    chords: list[ChordChange]  # empty if they are not known
    beats: BeatMap | None = None


@dataclass(frozen=True)
class CorpusPiece:
    piece: Piece
    performance: Performance
    labels: TimelineLabels | None

    def harmonised(self) -> Harmonised:
        if self.labels is None or not self.labels.chords:
            return Harmonised(self.performance, [])
        chords = [*self.labels.chord_changes(), ChordChange(self.labels.end_s, None)]
        return Harmonised(self.performance, chords, self.labels.beat_map())


def read_corpus(folder: Path, *, needs_chords: bool) -> list[CorpusPiece]:
    """The pieces of a folder that have notes, each with its timeline if it has one."""
    timelines = {folder / name: labels for name, labels in read_timelines(folder).items()}
    pieces = read_pieces(folder)
    if needs_chords:
        pieces = [one for one in pieces if one.path in timelines and timelines[one.path].chords]
    read = [
        CorpusPiece(piece, performance, timelines.get(piece.path))
        for piece, performance in read_each(pieces, read_performance, f"Reading {folder}")
        if len(performance.notes)
    ]
    if not read:
        lack = f"chords in a {TIMELINE_FILE}" if needs_chords else "notes"
        raise SidemanError(f"{folder} has no MIDI file with {lack}.")
    return read


def read_corpora(
    folders: Sequence[Path], *, needs_chords: bool
) -> Iterator[tuple[str, list[CorpusPiece]]]:
    """Each folder's short name, and its pieces."""
    for name, folder in zip(set_names(folders), folders, strict=True):
        yield name, read_corpus(folder, needs_chords=needs_chords)
