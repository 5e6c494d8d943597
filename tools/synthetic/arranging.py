"""A real piece's harmony and keys, played again in new keyboard textures."""

from collections.abc import Iterable
from random import Random

import numpy as np

from sideman.models.music.chords import Chord
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.performance import Notes
from sideman.tools.corpus.labelled import Labelled
from sideman.tools.synthetic.harmony import Harmony
from sideman.tools.synthetic.pieces import keyboard_piece

_QUALITIES = ("maj", "min", "dim", "7", "min7", "hdim7", "dim7")
_CHORDS = [Chord(root, quality) for quality in _QUALITIES for root in range(12)]
_TEMPLATES = np.array([np.isin(range(12), chord.pitch_classes) for chord in _CHORDS], float)
_TEMPLATES /= np.linalg.norm(_TEMPLATES, axis=1, keepdims=True)
_SHORTEST_CHORD_S = 0.9
_ARRANGEMENTS_EACH = 20


def arrangements(pieces: Iterable[Labelled], seed: int) -> list[Labelled]:
    rng = Random(seed)
    return [
        keyboard_piece(chords, rng.choice((1, 2, 2, 3)), rng.uniform(0.35, 0.75), rng)
        for chords in map(_harmony, pieces)
        for _ in range(_ARRANGEMENTS_EACH)
    ]


def _harmony(piece: Labelled) -> list[Harmony]:
    """A chord for every second or so, changing where the bass is struck."""
    notes = piece.notes
    cuts_s = [piece.start_s]
    for onset_s in notes["onset_s"][notes["pitch"] <= np.quantile(notes["pitch"], 0.35)]:
        if onset_s - cuts_s[-1] >= _SHORTEST_CHORD_S:
            cuts_s.append(onset_s)
    ends_s = [*cuts_s[1:], piece.performance.end_s + 0.01]
    keys = piece.keys_at((np.array(cuts_s) + ends_s) / 2)
    return [
        _chord(notes, *span) for span in zip(cuts_s, ends_s, (KEYS[k] for k in keys), strict=True)
    ]


def _chord(notes: Notes, start_s: float, end_s: float, key: Key) -> Harmony:
    sounded_s = np.minimum(notes["release_s"], end_s) - np.maximum(notes["onset_s"], start_s)
    pitches, sounded_s = notes["pitch"][sounded_s >= 0], sounded_s[sounded_s >= 0]
    weights = np.bincount(pitches % 12, sounded_s, 12)
    # A tone that is missing is guessed from the key.
    evidence = np.sqrt(weights / (weights.max() + 1e-9)) + 0.05 * np.isin(range(12), key.scale)
    chord = _CHORDS[int((_TEMPLATES @ evidence).argmax())]
    tones = chord.pitch_classes
    lowest = int(pitches[(pitches - 6 * (sounded_s > 0.05)).argmin()]) % 12
    scale = set(key.scale)
    for foreign in set(tones) - scale:
        neighbours = [(foreign + step) % 12 for step in (-1, 1)]
        displaced = min((n for n in neighbours if n not in tones), key=weights.item, default=None)
        scale = scale - {displaced} | {foreign}
    bass_step = (lowest - chord.root) % 12 if lowest in tones else 0
    return Harmony(Chord(chord.root, chord.quality, bass_step), tuple(sorted(scale)), key)
