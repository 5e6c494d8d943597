"""Reading the tune in a MIDI file: its melody, beats, keys and chords."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from typer import format_filename

from sideman.models.errors import SidemanError
from sideman.models.hypernetwork.views import Integers
from sideman.models.listening.hands import TOGETHER_S, melody_mask
from sideman.models.listening.listener import track_key
from sideman.models.melody.cue import CuePhrase
from sideman.models.melody.notation.melodies import Tune
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import Notes, Performance
from sideman.realtime.midi_file.files import read_with_tempo
from sideman.tools.corpus.beats import melody_beats, period_s
from sideman.tools.corpus.folders import Piece, read_each, read_pieces
from sideman.trained.key_network import key_network

FEWEST_NOTES = 4  # in a tune worth learning from


def hear_tune(path: Path) -> Tune | None:
    """The tune as the stage would hear it, with nothing known of a note before it sounds."""
    return _read(Piece(path, path.name), for_training=False)


def read_tunes(folders: Iterable[Path], *, for_training: bool = False) -> list[Tune]:
    """The tunes in folders; those skipped are listed at the end.

    For training, a tune has its labelled keys if there are any, and the chords under it.
    """
    pieces = {piece.path: piece for folder in folders for piece in read_pieces(folder)}

    def read(path: Path) -> Tune:
        tune = _read(pieces[path], for_training)
        if tune is None or len(tune.line) < FEWEST_NOTES:
            raise SidemanError(f"Skipped {path}: it has no melody of {FEWEST_NOTES} notes or more.")
        return tune

    return [tune for _, tune in read_each(list(pieces), read, "Finding melodies")]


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


def cue_from(tune: Tune, first: int, after: int, key_index: int) -> CuePhrase:
    """Some of a tune's notes, as a player's phrase."""
    line, beats = tune.line[first:after], tune.beats[first:after]
    beat_length_s = period_s(line, beats)
    beat_s = line["onset_s"][-1] - beats[-1] % 1 * beat_length_s
    return CuePhrase(
        line, KEYS[key_index] if key_index >= 0 else None, float(beat_s), beat_length_s
    )


def _read(piece: Piece, for_training: bool) -> Tune | None:
    performance, tempo = read_with_tempo(piece.path)
    in_melody = melody_mask(performance)
    line = performance.notes[in_melody]
    if not len(line):
        return None
    labelled = for_training and piece.is_labelled
    return Tune(
        line,
        melody_beats(performance, line, tempo.beats_at(line["onset_s"])),
        _labelled_keys(piece, line) if labelled else _tracked_keys(performance, line),
        _chords(line, performance.notes[~in_melody & for_training]),
        piece.group,
    )


def _labelled_keys(piece: Piece, line: Notes) -> Integers:
    keys: Integers = np.array([stretch.key.index for stretch in piece.stretches if stretch.key])
    changes_s = [stretch.start_s for stretch in piece.stretches[1:]]
    stretches: Integers = np.searchsorted(changes_s, line["onset_s"] + TOGETHER_S)
    return keys[stretches]


def _tracked_keys(performance: Performance, line: Notes) -> Integers:
    """The key as it stood just before the previous note ended, which no later note can sway."""
    ends_s = np.minimum(line["release_s"][:-1], line["onset_s"][1:])
    return track_key(performance, key_network()).key_indices_at(np.append(-np.inf, ends_s - 1e-4))


def _chords(line: Notes, accompaniment: Notes) -> Integers:
    """The pitch classes that sound as each melody note starts, if there are two or more."""
    starts_s = line["onset_s"] + TOGETHER_S
    chords = np.zeros(len(line), np.int64)
    for tone in np.unique(accompaniment["pitch"] % 12).tolist():
        notes = accompaniment[accompaniment["pitch"] % 12 == tone]
        begun = np.searchsorted(notes["onset_s"], starts_s)
        ended = np.searchsorted(np.sort(notes["release_s"]), starts_s)
        chords |= (begun > ended).astype(np.int64) << tone
    return np.where(chords & (chords - 1), chords, 0)
