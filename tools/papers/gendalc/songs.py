"""Labelled songs as the paper presents them: one of twelve pitch classes for each eighth note."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.rnn.kernels.lanes import Floats
from sideman.realtime.midi_file.files import read_with_tempo
from sideman.tools.corpus.folders import Piece, read_each, read_labelled

PITCH_CLASSES = 12
MAX_EIGHTHS = 50_000  # over three hours at 120 beats a minute
_EARLY_EIGHTHS = 0.25  # a note this far ahead of an eighth still falls on it


@dataclass(frozen=True, eq=False)
class Song:
    """Each array has one item for each eighth."""

    name: str
    is_training: bool
    pitch_classes: NDArray[np.int64]
    tonics: NDArray[np.int64]
    is_major: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.pitch_classes)

    @property
    def mostly_major(self) -> bool:
        return bool(self.is_major.mean() >= 0.5)

    def on_one_tonic(self) -> "Song":
        """Moved to C major or C minor."""
        moved = (self.pitch_classes - self.tonics) % PITCH_CLASSES
        return replace(self, pitch_classes=moved, tonics=np.zeros_like(self.tonics))

    def inputs(self, leak_frames: int) -> Floats:
        """[eighth, pitch class]: 1 while it sounds, then falling to 0 in `leak_frames` steps."""
        eighths = np.arange(len(self))[:, None]
        sounding = self.pitch_classes[:, None] == np.arange(PITCH_CLASSES)
        last_heard = np.maximum.accumulate(np.where(sounding, eighths, -leak_frames))
        return np.maximum(1 - (eighths - last_heard) / leak_frames, 0).astype(np.float32)


def read_songs(folder: Path) -> list[Song]:
    """The songs whose `paper_role` is train or test. With no roles, a third of each mode trains."""
    pieces = [piece for piece in read_labelled(folder) if piece.is_labelled]
    has_roles = any(_role(piece) for piece in pieces)
    pieces = [piece for piece in pieces if not has_roles or _role(piece) in ("train", "test")]
    songs = [_song(piece, *read) for piece, read in read_each(pieces, _eighths, strict=True)]
    if not has_roles:
        training = {
            song.name
            for mode in (True, False)
            for song in [s for s in songs if s.mostly_major == mode][::3]
        }
        songs = [replace(song, is_training=song.name in training) for song in songs]
    modes_trained = {song.mostly_major for song in songs if song.is_training}
    if len(modes_trained) < 2 or sum(not song.is_training for song in songs) < 2:
        raise SidemanError(
            f"{folder} has too few labelled songs: it needs a major and a minor one to train on, "
            "and two more to test on."
        )
    return songs


def _role(piece: Piece) -> str:
    return piece.columns.get("paper_role", "").strip().lower()


def _eighths(path: Path) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """When each eighth of the file's own beat falls, and the pitch last struck by then.

    The top note stands for a chord, and a note lasts through the rest that follows it.
    """
    performance, tempo = read_with_tempo(path)
    notes = performance.notes
    if not len(notes):
        raise SidemanError(f"{path} has no notes.")
    notes = notes[np.lexsort((notes["pitch"], notes["onset_s"]))]
    onsets = 2 * tempo.beats_at(notes["onset_s"]) - _EARLY_EIGHTHS
    first = np.ceil(onsets[0])
    count = max(round(2 * tempo.beats_at(notes["release_s"]).max() - first), 1)
    if count > MAX_EIGHTHS:
        raise SidemanError(f"{path} is over the limit of {MAX_EIGHTHS:,} eighth notes for a song.")
    eighths = first + np.arange(count)
    struck = np.searchsorted(onsets, eighths, side="right") - 1
    return tempo.seconds_at((eighths + _EARLY_EIGHTHS) / 2), notes["pitch"][struck].astype(np.int64)


def _song(piece: Piece, times_s: NDArray[np.float64], pitches: NDArray[np.int64]) -> Song:
    keys = [stretch.key for stretch in piece.stretches if stretch.key]
    changes_s = [stretch.start_s for stretch in piece.stretches[1:]]
    stretch = np.searchsorted(changes_s, times_s, side="right")
    return Song(
        str(piece.path),
        _role(piece) == "train",
        pitches % PITCH_CLASSES,
        np.array([key.tonic for key in keys])[stretch],
        np.array([key.mode == "major" for key in keys])[stretch],
    )
