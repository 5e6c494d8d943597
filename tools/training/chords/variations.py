"""A piece as another player might play it, with its chords moved to match."""

import numpy as np
from numpy.random import Generator

from sideman.models.music.chords import ChordChange
from sideman.models.music.performance import Notes, Performance
from sideman.tools.corpus.harmonised import Harmonised
from sideman.tools.synthetic.variations import pedalling

_FEWEST_NOTES = 16


def excerpt(piece: Harmonised, most_notes: int, rng: Generator) -> Harmonised:
    notes, pedals = piece.performance.notes, piece.performance.pedals
    spare = max(len(notes) - most_notes, len(notes) // 8)
    first = rng.integers(spare + 1) if rng.random() < 0.6 else 0
    notes = notes[first : first + most_notes]
    span = np.searchsorted(pedals["time_s"], (notes["onset_s"][0], notes["release_s"].max()))
    return Harmonised(Performance(notes, pedals[slice(*span)]), piece.chords)


def with_notes(piece: Harmonised, notes: Notes) -> Harmonised:
    """The same chords under other notes, unless too few are left."""
    if len(notes) < min(_FEWEST_NOTES, len(piece.performance.notes)):
        return piece
    notes = notes.take(np.argsort(notes["onset_s"], kind="stable"))
    return Harmonised(Performance(notes, piece.performance.pedals), piece.chords)


def at_another_tempo(piece: Harmonised, rng: Generator) -> Harmonised:
    slowing = float(np.exp(rng.normal(0, 0.2)))
    notes, pedals = piece.performance.notes.copy(), piece.performance.pedals.copy()
    notes["onset_s"] *= slowing
    notes["release_s"] *= slowing
    pedals["time_s"] *= slowing
    chords = [ChordChange(time_s * slowing, chord) for time_s, chord in piece.chords]
    return Harmonised(Performance(notes, pedals), chords)


def by_hand(piece: Harmonised, rng: Generator) -> Harmonised:
    """Uneven fingers, and the player's own touch."""
    notes = piece.performance.notes.copy()
    touch = np.exp(rng.normal(rng.uniform(-0.4, 0.1), 0.12, len(notes)))
    lengths_s = np.maximum((notes["release_s"] - notes["onset_s"]) * touch, 0.03)
    notes["onset_s"] += rng.normal(0, rng.uniform(0.002, 0.014), len(notes))
    notes["release_s"] = notes["onset_s"] + lengths_s
    notes["velocity"] = np.clip(notes["velocity"] + rng.normal(0, 6, len(notes)), 1, 127)
    return with_notes(piece, notes)


def at_one_loudness(piece: Harmonised, rng: Generator) -> Harmonised:
    notes = piece.performance.notes.copy()
    notes["velocity"] = rng.integers(60, 110)
    return with_notes(piece, notes)


def with_slips(piece: Harmonised, rng: Generator) -> Harmonised:
    notes = piece.performance.notes.copy()
    is_wrong = rng.random(len(notes)) < rng.uniform(0, 0.02)
    notes["pitch"] += is_wrong * rng.choice([-2, -1, 1, 2], len(notes))
    notes["pitch"] = notes["pitch"].clip(0, 127)
    return with_notes(piece, notes[rng.random(len(notes)) > rng.uniform(0, 0.15)])


def with_fewer_parts(piece: Harmonised, rng: Generator) -> Harmonised:
    notes = piece.performance.notes
    is_kept = rng.random(notes["part"].max() + 1) < 0.5
    is_kept[np.bincount(notes["part"]).argmax()] = rng.random() < 0.9
    return with_notes(piece, notes[is_kept[notes["part"]]])


def with_other_pedalling(piece: Harmonised, rng: Generator) -> Harmonised:
    """None, or changed with the chords, or now and then left down through several."""
    notes = piece.performance.notes
    if len(piece.performance.pedals) or not piece.chords:
        return Harmonised(Performance(notes), piece.chords)
    changes_s = np.array([change.time_s for change in piece.chords])
    changes_s = changes_s[changes_s < piece.performance.end_s][:: rng.choice((1, 1, 1, 2, 8))]
    pedals = pedalling(changes_s, piece.performance.end_s, notes)
    return Harmonised(Performance(notes, pedals), piece.chords)
