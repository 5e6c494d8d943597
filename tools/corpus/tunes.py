"""Reading the tune in a MIDI file: its melody, bars, keys and chords."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.hypernetwork.views import Integers
from sideman.models.listening.chords.tracker import track_chords
from sideman.models.listening.hands import TOGETHER_S, melody_mask
from sideman.models.listening.listener import track_key
from sideman.models.listening.time.performances import heard_beat_map, timelines_at
from sideman.models.melody.notation.melodies import HeardTune, Tune
from sideman.models.music.beat_fit import keeps_to
from sideman.models.music.chords import ChordChange
from sideman.models.music.performance import Notes, Performance
from sideman.realtime.midi_file.files import read_performance, read_with_beats
from sideman.tools.corpus.folders import Piece, read_each, read_pieces
from sideman.tools.corpus.timelines import TimelineLabels, read_timelines
from sideman.trained.chord_models import chord_network, hands_network
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network

FEWEST_NOTES = 4  # in a tune worth learning from

Read = TypeVar("Read", Tune, HeardTune)
Wanted = Callable[[Piece, TimelineLabels | None], bool]


def read_tunes(folders: Iterable[Path], wanted: Wanted = lambda *_: True) -> list[Tune]:
    """The tunes in folders, by their labels where they have any. Those skipped are listed."""
    timelines = cache(read_timelines)

    def labels(piece: Piece) -> TimelineLabels | None:
        return timelines(piece.path.parent).get(piece.path.name)

    pieces = [piece for folder in folders for piece in read_pieces(folder)]
    pieces = [piece for piece in pieces if wanted(piece, labels(piece))]
    if not pieces:
        raise SidemanError("None of those pieces is of the kind that is asked for.")
    return _each(pieces, lambda piece: _read(piece, labels(piece)))


def hear_tunes(folders: Iterable[Path]) -> list[HeardTune]:
    """The same tunes as the stage would hear them, with no label read."""
    pieces = [piece for folder in folders for piece in read_pieces(folder)]
    return _each(pieces, lambda piece: hear_tune(piece.path, piece.group))


def hear_tune(path: Path, work: str = "") -> HeardTune | None:
    performance = read_performance(path)
    line = performance.notes[melody_mask(performance, hands_network())]
    if not len(line):
        return None
    timelines = timelines_at(performance, time_network(), _before_each_s(line).tolist())
    known = [timeline if timeline.beat_confidence else None for timeline in timelines]
    return HeardTune(line, known, _tracked_keys(performance, line), work)


def _each(pieces: list[Piece], read: Callable[[Piece], Read | None]) -> list[Read]:
    by_path = {piece.path: piece for piece in pieces}

    def long_enough(path: Path) -> Read:
        tune = read(by_path[path])
        if tune is None or len(tune.line) < FEWEST_NOTES:
            raise SidemanError(f"Skipped {path}: it has no melody of {FEWEST_NOTES} notes or more.")
        return tune

    return [tune for _, tune in read_each(list(by_path), long_enough, "Finding melodies")]


def _read(piece: Piece, labels: TimelineLabels | None) -> Tune | None:
    performance, written, declares_metre, _ = read_with_beats(piece.path)
    in_melody = melody_mask(performance, hands_network())
    line = performance.notes[in_melody]
    if not len(line):
        return None
    beat_map = labels.beat_map() if labels else None
    if beat_map is None:
        is_written = declares_metre and keeps_to(written, line)
        beat_map = written if is_written else heard_beat_map(performance, time_network())
    keys = _labelled_keys(piece, line) if piece.is_labelled else _tracked_keys(performance, line)
    chords = labels.chord_changes() if labels else []
    if not chords and not in_melody.all():
        readings = track_chords(performance, chord_network())
        chords = [ChordChange(reading.time_s, reading.chord) for reading in readings]
    return Tune(line, beat_map, keys, chords, piece.group)


def _labelled_keys(piece: Piece, line: Notes) -> Integers:
    keys: Integers = np.array([stretch.key.index for stretch in piece.stretches if stretch.key])
    changes_s = [stretch.start_s for stretch in piece.stretches[1:]]
    stretches: Integers = np.searchsorted(changes_s, line["onset_s"] + TOGETHER_S)
    return keys[stretches]


def _before_each_s(line: Notes) -> NDArray[np.float64]:
    """For each note, a time just before the previous one ended, which no later note can sway."""
    ends_s = np.minimum(line["release_s"][:-1], line["onset_s"][1:])
    return np.append(line["onset_s"][0] - 1, ends_s - 1e-4)


def _tracked_keys(performance: Performance, line: Notes) -> Integers:
    return track_key(performance, key_network(), time_network()).key_indices_at(
        _before_each_s(line)
    )
