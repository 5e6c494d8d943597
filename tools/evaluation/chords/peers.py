"""Other ways of naming chords and of finding a melody, to measure Sideman against."""

import math
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.chords import frames
from sideman.models.listening.chords.framing import ChordFramer
from sideman.models.listening.hand_features import TOGETHER_S
from sideman.models.music.chords import Chord, ChordChange
from sideman.models.music.performance import Notes
from sideman.tools.corpus.harmonised import CorpusPiece

_CHORDER_PACKAGES = ("chorder", "miditoolkit")
_TICKS_PER_BEAT = 480
_GRID_TICKS = 40  # holds both semiquavers and triplets
_CHORDER_QUALITIES = {"M": "maj", "m": "min", "o": "dim", "+": "aug", "M7": "maj7", "m7": "min7"}
_CHORDER_QUALITIES |= {"o7": "dim7", "/o7": "hdim7", "7": "7", "sus2": "sus2", "sus4": "sus4"}

_LEGATO_S = 0.09  # how long a finger may linger on the note before
_HAND_SEMITONES = 9  # further than this below the tune, a note among chords is the other hand's
_TEXTURE_S = 3.0  # how long a chord, or the tune's register, stays in the ear


def by_templates(piece: CorpusPiece) -> list[ChordChange]:
    """Live: at each strike, the chord that best fits the notes that are held or pedalled."""
    named = []
    for batch in ChordFramer().hear(piece.performance.messages(), math.inf):
        struck = batch[~batch["is_silence"]]
        held, pedalled, lowest = (
            struck["values"][:, first : first + 12]
            for first in (frames.HELD, frames.PEDALLED, frames.LOWEST)
        )
        for time_s, tones, bass in zip(
            struck["end_s"].tolist(), held + pedalled, lowest.argmax(axis=1).tolist(), strict=True
        ):
            if chord := Chord.of_pitches([bass, *(12 + np.flatnonzero(tones)).tolist()]):
                named.append(ChordChange(time_s, chord))
    return named


def has_chorder() -> bool:
    return all(map(find_spec, _CHORDER_PACKAGES))


def by_chorder(piece: CorpusPiece) -> list[ChordChange]:
    """Offline, with the whole piece quantised to its true beats."""
    chorder, midi = map(import_module, _CHORDER_PACKAGES)
    beats, notes = piece.harmonised().beats, piece.performance.notes
    if beats is None:
        return []
    # chorder pairs beats from the start, so that must be a bar line.
    first = 1 - int(beats.places[0])
    times = beats.beats_at([notes["onset_s"], notes["release_s"]]) - first
    starts, ends = (np.round(times * _TICKS_PER_BEAT / _GRID_TICKS) * _GRID_TICKS).astype(int)
    file, piano = midi.MidiFile(ticks_per_beat=_TICKS_PER_BEAT), midi.Instrument(0)
    piano.notes = [
        midi.Note(64, pitch, start, max(end, start + _GRID_TICKS))
        for pitch, start, end in np.column_stack([notes["pitch"], starts, ends]).tolist()
        if start >= 0
    ]
    file.instruments, file.max_tick = [piano], int(ends.max()) + _GRID_TICKS
    return [
        ChordChange(
            float(beats.seconds_at(first + beat)),
            Chord(one.root_pc, _CHORDER_QUALITIES[one.quality]),
        )
        for beat, one in enumerate(chorder.Dechorder.dechord(file))
        if one.is_complete()
    ]


def by_top_note(notes: Notes) -> NDArray[np.bool_]:
    """The highest note of each strike, unless a higher one is still held."""
    onsets_s, pitches = notes["onset_s"], notes["pitch"]
    heard = np.searchsorted(onsets_s, onsets_s + TOGETHER_S)
    ends_s = notes["release_s"].clip(min=onsets_s + TOGETHER_S)
    return np.array(
        [
            pitch >= pitches[:count][ends_s[:count] > onset_s].max()
            for onset_s, pitch, count in zip(onsets_s, pitches, heard, strict=True)
        ]
    )


@kernel
def by_register(notes: Notes) -> NDArray[np.bool_]:
    """Sideman 0.1's rule for files: the top line, less what lies far under it. It looks ahead."""
    kept = np.zeros(len(notes), np.bool_)
    last, register, chord_s = -1, 0.0, -np.inf
    first = 0
    while first < len(notes):
        top, after = first, first + 1
        while after < len(notes) and _struck_together(notes, first, after):
            if notes[after]["pitch"] > notes[top]["pitch"]:
                top = after
            after += 1
        note = notes[top]
        if after - first > 1:
            chord_s = note["onset_s"]
        first = after
        if last >= 0:
            tune = notes[last]
            overlap_s = min(tune["release_s"], note["release_s"]) - note["onset_s"]
            shared = overlap_s > max(_LEGATO_S, 0.6 * (note["release_s"] - note["onset_s"]))
            if shared:
                chord_s = note["onset_s"]
            under_held_note = shared and note["pitch"] < tune["pitch"] - 2
            other_hand = (
                note["pitch"] < min(register, tune["pitch"]) - _HAND_SEMITONES
                and note["onset_s"] - min(chord_s, tune["release_s"]) < _TEXTURE_S
            )
            if under_held_note or other_hand:
                continue
        register = note["pitch"] if last < 0 else 0.7 * register + 0.3 * note["pitch"]
        kept[top], last = True, top
    return kept


@kernel
def _struck_together(notes: Notes, first: int, other: int) -> bool:
    """A quick grace note ends as the next begins; the notes of a chord sound on together."""
    apart_s = notes[other]["onset_s"] - notes[first]["onset_s"]
    overlap_s = notes[first]["release_s"] - notes[other]["onset_s"]
    return bool(apart_s <= TOGETHER_S and overlap_s >= apart_s)
