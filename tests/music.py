"""Small pieces of music for tests, all written for this project.

Notes are written `C4 Eb4:2 r:1/2 C3+E3+G3:4`: pitches joined by `+` or a rest, then the length in
beats, which is 1 unless given. `|` is ignored.
"""

import csv
import re
from fractions import Fraction

import numpy as np

from sideman.models.music.keys import KEYS, Key
from sideman.models.music.midi import CONTROL_CHANGE, DAMPER
from sideman.models.music.performance import MESSAGE, NOTE, Performance
from sideman.realtime.midi_file.files import write_performance

# Everything is written on C, and moved to the key that is asked for.
_CADENCES = {
    "major": "C3+E4+G4+C5:2 F3+F4+A4+C5:2 G3+D4+G4+B4:2 C3+E4+G4+C5:2",
    "minor": "C3+Eb4+G4+C5:2 F3+F4+Ab4+C5:2 G3+D4+G4+B4:2 C3+Eb4+G4+C5:2",
}
_TUNES = {
    "major": (
        "C4 E4:1/2 F4:1/2 G4 E4 | A4 G4:1/2 F4:1/2 E4 D4 | C4 G4 C5 B4:1/2 A4:1/2 | G4 E4 D4:2 |"
        "E4 G4:1/2 E4:1/2 F4 A4 | G4 C5:1/2 B4:1/2 C5 G4 | A4:1/2 F4:1/2 E4 D4 B3 | C4:4",
        "G4:3/2 E4:1/2 C4 | D4 F4 B3 | C4:1/2 D4:1/2 E4 G4 | A4:2 G4 |"
        "C5:3/2 B4:1/2 A4 | G4 E4 C4 | F4:1/2 E4:1/2 D4 G4 | C4:3",
        "C5:1/2 G4:1/2 E4:1/2 G4:1/2 C5 E5 | D5:1/2 C5:1/2 B4:1/2 D5:1/2 G4:2 |"
        "A4:1/2 C5:1/2 F5:1/2 D5:1/2 E5 C5 | D5:1/2 F5:1/2 B4:1/2 D5:1/2 C5:2",
    ),
    "minor": (
        "C4 Eb4:1/2 F4:1/2 G4 Eb4 | Ab4 G4:1/2 F4:1/2 Eb4 D4 | C4 G4 C5 B4 | C5 Ab4 G4:2 |"
        "Eb4 G4:1/2 Eb4:1/2 F4 Ab4 | G4 C5:1/2 B4:1/2 C5 G4 | Ab4:1/2 F4:1/2 Eb4 D4 B3 | C4:4",
        "G4:3/2 Eb4:1/2 C4 | D4 F4 B3 | C4:1/2 D4:1/2 Eb4 G4 | Ab4:2 G4 |"
        "C5:3/2 Bb4:1/2 Ab4 | G4 Eb4 C4 | F4:1/2 Eb4:1/2 D4 G4 | C4:3",
        "C5:1/2 G4:1/2 Eb4:1/2 G4:1/2 C5 Eb5 | D5:1/2 C5:1/2 B4:1/2 D5:1/2 G4:2 |"
        "Ab4:1/2 C5:1/2 F5:1/2 D5:1/2 Eb5 C5 | D5:1/2 F5:1/2 B4:1/2 D5:1/2 C5:2",
    ),
}
TUNE_COUNT = len(_TUNES["major"])


def pitch(name):
    """`C4` is 60."""
    letter, accidental, octave = re.fullmatch(r"([A-G])([#b]?)(-?\d)", name).groups()
    return 12 * (int(octave) + 1) + Key.parse(letter).tonic + {"#": 1, "b": -1, "": 0}[accidental]


def play(text, beat_s=0.5, start_s=0.0, semitones=0, velocity=80, legato=0.9, part=0):
    """A performance of written notes, each held for `legato` of its length."""
    notes, onset_s = [], start_s
    for word in text.replace("|", " ").split():
        chord, _, beats = word.partition(":")
        length_s = beat_s * float(Fraction(beats or 1))
        for name in chord.split("+") if chord != "r" else ():
            release_s = onset_s + legato * length_s
            notes.append((onset_s, release_s, pitch(name) + semitones, velocity, part))
        onset_s += length_s
    return Performance(np.array(notes, NOTE))


def cadence(key="C major", times=2, **options):
    """I-IV-V-I in block chords, eight beats each time. Options are those of `play`."""
    return _in_key(key, {mode: f"{text} " * times for mode, text in _CADENCES.items()}, options)


def tune(key="C major", number=0, times=1, **options):
    """One of `TUNE_COUNT` melodies, of 32, 24 and 16 beats. Options are those of `play`."""
    texts = {mode: f"{tunes[number]} " * times for mode, tunes in _TUNES.items()}
    return _in_key(key, texts, options)


def together(*performances):
    """All of them at once; give them a `start_s` to put one after another."""
    notes = np.concatenate([performance.notes for performance in performances], dtype=NOTE)
    pedals = np.concatenate([performance.pedals for performance in performances], dtype=MESSAGE)
    return Performance(
        notes[np.argsort(notes["onset_s"], kind="stable")],
        pedals[np.argsort(pedals["time_s"], kind="stable")],
    )


def damper(down_s, up_s):
    """One press of the damper pedal, to be played `together` with notes."""
    moves = [(down_s, CONTROL_CHANGE, DAMPER, 127), (up_s, CONTROL_CHANGE, DAMPER, 0)]
    return Performance(np.empty(0, NOTE), np.array(moves, MESSAGE))


def saved(path, performance):
    """Write a MIDI file, and give back its path."""
    write_performance(path, performance)
    return path


def labelled_folder(folder, count=12):
    """A corpus with a `labels.csv`: tunes in varied keys and tempi, each a work of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("file", "start_seconds", "tonic", "mode", "title", "group")]
    for number in range(count):
        key, name = KEYS[7 * number % len(KEYS)], f"tune-{number:03}"
        beat_s = 0.4 + 0.05 * (number % 5)
        saved(folder / f"{name}.mid", tune(key, number % TUNE_COUNT, beat_s=beat_s))
        rows.append((f"{name}.mid", 0, key.tonic_name, key.mode, f"Tune {number}", name))
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


def _in_key(key, texts, options):
    key = Key.parse(str(key))
    return play(texts[key.mode], semitones=(key.tonic + 5) % 12 - 5, **options)
