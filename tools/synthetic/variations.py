"""The ways in which a player might play a piece otherwise than it is written."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sideman.models.music.midi import CONTROL_CHANGE, DAMPER
from sideman.models.music.performance import (
    MESSAGE,
    NOTE,
    Messages,
    Notes,
    Performance,
    part_channels,
)
from sideman.models.music.scales import Scale, ScaleName
from sideman.tools.corpus.labelled import CHORD, SCALE, UNKNOWN, Labelled, Marked, Times

Music = TypeVar("Music", bound=Marked)

_LONGEST_EXCERPT_S = 180.0
_LONGEST_PASSING_S = 16.0


def varied(piece: Labelled, rng: Generator) -> Labelled:
    """Often the opening, since how a piece begins says much about its key."""
    onsets_s = piece.notes["onset_s"]
    skips_opening = rng.random() < (0.5 if onsets_s[-1] > _LONGEST_EXCERPT_S else 0.15)
    first = int(rng.integers(1 + len(onsets_s) * 2 // 3)) if skips_opening else 0
    piece = excerpt(piece, onsets_s[first], onsets_s[first] + _LONGEST_EXCERPT_S)
    for chance, variation in _VARIATIONS:
        if rng.random() < chance:
            piece = variation(piece, rng)
    return piece


def excerpt(piece: Labelled, from_s: float, to_s: float) -> Labelled:
    """The notes that start in that span, which must hold one."""
    notes, pedals, pulses = piece.notes, piece.performance.pedals, piece.pulses
    notes = notes[slice(*np.searchsorted(notes["onset_s"], (from_s, to_s)))]
    end_s = notes["release_s"].max()
    pedals = pedals[slice(*np.searchsorted(pedals["time_s"], (from_s, end_s)))]
    if len(pedals):  # the pedal comes up at the end, so that it is not still down in the next piece
        lifted = np.zeros(len(statuses := np.unique(pedals["status"])), MESSAGE)
        lifted["time_s"], lifted["status"], lifted["data1"] = end_s, statuses, DAMPER
        pedals = np.concatenate([pedals, lifted], dtype=MESSAGE)
    first, last = np.searchsorted(piece.starts_s[1:], (from_s, notes["onset_s"][-1]), "right")
    return Labelled(
        Performance(notes, pedals),
        piece.starts_s[first : last + 1],
        piece.labels[first : last + 1],
        pulses[slice(*np.searchsorted(pulses["time_s"], (from_s, end_s)))],
    )


def fewer_parts(piece: Music, rng: Generator) -> Music:
    """Usually keeping the busiest: a band's key is often not to be heard in its tune alone."""
    parts = piece.notes["part"]
    is_kept = rng.random(parts.max() + 1) < 0.5
    is_kept[np.bincount(parts).argmax()] = rng.random() < 0.9
    return piece.with_notes(piece.notes[is_kept[parts]])


def one_hand(piece: Music, rng: Generator) -> Music:
    pitches = piece.notes["pitch"]
    if np.ptp(pitches) < 36:
        return piece
    is_high = pitches >= np.median(pitches) + rng.integers(-4, 5)
    return piece.with_notes(piece.notes[is_high if rng.random() < 0.6 else ~is_high])


def _in_the_minor(piece: Labelled, rng: Generator) -> Labelled:
    """A major piece in its parallel minor: all of it, or only up to or from a breath."""
    if not _is_in_one_major_scale(piece):
        return piece
    degrees = (piece.notes["pitch"] - piece.keys[0]) % 12
    # Aeolian, or a leading note only on the way to the tonic, or harmonic minor throughout.
    leads = (np.zeros(len(degrees), bool), np.roll(degrees, -1) == 0, np.ones(len(degrees), bool))
    is_flat_seventh = (degrees == 11) & ~leads[rng.choice(3, p=(0.15, 0.45, 0.4))]
    minor = _flattened(piece, (degrees == 4) | (degrees == 9) | is_flat_seventh, "minor")
    if rng.random() < 0.8:
        return minor
    return _spliced(piece, minor, rng) if rng.random() < 0.5 else _spliced(minor, piece, rng)


def _in_a_mode(piece: Labelled, rng: Generator) -> Labelled:
    degrees = (piece.notes["pitch"] - piece.keys[0]) % 12
    if not _is_in_one_major_scale(piece) or np.isin(degrees, (1, 3, 6, 8, 10)).mean() > 0.01:
        return piece
    if rng.random() < 0.4:
        return _flattened(piece, degrees == 11, "mixolydian")
    return _flattened(piece, (degrees == 11) | (degrees == 4), "dorian")


def _is_in_one_major_scale(piece: Labelled) -> bool:
    return bool(piece.keys[0] < 12 and (piece.labels[:, SCALE] == piece.keys[0]).all())


def _flattened(piece: Labelled, is_lowered: NDArray[np.bool_], name: ScaleName) -> Labelled:
    notes, scale = piece.notes.copy(), Scale(int(piece.keys[0]), name)
    notes["pitch"] -= is_lowered
    labels = np.tile((scale.key.index, scale.index, UNKNOWN), (len(piece.labels), 1))
    return replace(piece.with_notes(notes), labels=labels)


def _another_analysis(piece: Labelled, rng: Generator) -> Labelled:
    """Analysts differ on where a key starts, and on whether a short one counts at all."""
    firsts = np.flatnonzero(np.diff(piece.keys, prepend=UNKNOWN))
    if len(firsts) < 3:
        return piece
    is_kept = np.diff(piece.starts_s[firsts], append=np.inf) > rng.uniform(0, _LONGEST_PASSING_S)
    is_kept[0] = True
    firsts = firsts[is_kept]
    starts_s = np.sort(piece.starts_s[firsts[1:]] + rng.normal(-0.5, 1.5, len(firsts) - 1))
    labels = piece.labels[firsts[np.searchsorted(starts_s, piece.starts_s, "right")]]
    labels[:, CHORD] = piece.labels[:, CHORD]
    return replace(piece, labels=labels)


def _misheard_beat(piece: Labelled, rng: Generator) -> Labelled:
    pulses = piece.pulses[:: rng.integers(1, 9)].copy()
    pulses["beat_s"] += pulses["period_s"] * rng.choice((0, 0.5, rng.random()))
    pulses["period_s"] *= rng.choice((2, 0.5, 1.5, 2 / 3, rng.uniform(0.7, 1.4)))
    return replace(piece, pulses=pulses)


def _modulating(piece: Labelled, rng: Generator) -> Labelled:
    semitones = rng.choice([1, 1, 2, 2, 2, 2, 3, -3, 4, 5, -5, -5, -2, -1])
    return _spliced(piece, piece.transposed(semitones), rng)


def _spliced(first: Labelled, second: Labelled, rng: Generator) -> Labelled:
    """One version of a piece up to a breath in the music, and another from there on."""
    onsets_s = first.notes["onset_s"]
    if len(onsets_s) < 32:
        return first
    candidates = rng.integers(len(onsets_s) // 4, len(onsets_s) - 8, 12)
    turn = candidates[np.diff(onsets_s)[candidates - 1].argmax()]
    notes = np.concatenate([first.notes[:turn], second.notes[turn:]], dtype=NOTE)
    starts_s = np.sort(np.append(first.starts_s, onsets_s[turn]))
    is_first = starts_s[:, None] < onsets_s[turn]
    labels = np.where(is_first, first.labels_at(starts_s), second.labels_at(starts_s))
    return Labelled(Performance(notes, first.performance.pedals), starts_s, labels, first.pulses)


def slips(piece: Music, rng: Generator) -> Music:
    notes = piece.notes.copy()
    is_wrong = rng.random(len(notes)) < rng.uniform(0, 0.05)
    notes["pitch"] += is_wrong * rng.choice([-2, -1, 1, 2], len(notes))
    return piece.with_notes(notes[rng.random(len(notes)) > rng.uniform(0, 0.2)])


def _another_tempo(piece: Labelled, rng: Generator) -> Labelled:
    slowing = np.exp(rng.uniform(-0.5, 0.5))
    return piece.retimed(lambda times_s: times_s * slowing)


def _by_hand(piece: Labelled, rng: Generator) -> Labelled:
    """Rubato, uneven fingers, and the player's own touch."""
    seconds = np.arange(int(piece.start_s) - 1, piece.performance.end_s + 8, 1.0)
    drift = np.convolve(rng.normal(0, rng.uniform(0, 0.1), len(seconds)), np.ones(3), "same")
    played_s = np.cumsum(np.exp(drift))
    piece = piece.retimed(lambda times_s: np.interp(times_s, seconds, played_s))
    notes, count = piece.notes.copy(), len(piece.notes)
    touch = np.exp(rng.normal(rng.uniform(-0.6, 0.15), 0.15, count))
    lengths_s = np.maximum((notes["release_s"] - notes["onset_s"]) * touch, 0.03)
    notes["onset_s"] += rng.normal(0, rng.uniform(0.003, 0.02), count)
    notes["release_s"] = notes["onset_s"] + lengths_s
    notes["velocity"] = np.clip(notes["velocity"] + rng.normal(0, 10, count), 1, 127)
    return piece.with_notes(notes)


def uneven(piece: Music, unevenness_s: float, rng: Generator) -> tuple[Music, NDArray[np.intp]]:
    """Each note early or late by that standard deviation; and which note each now is."""
    notes = piece.notes.copy()
    errors_s = rng.normal(0, unevenness_s, len(notes))
    notes["onset_s"] += errors_s
    notes["release_s"] += errors_s
    return piece.with_notes(notes), np.argsort(notes["onset_s"], kind="stable")


def other_pedalling(piece: Music, rng: Generator) -> Music:
    """None, or changed just after a low note every second or two, or now and then left down."""
    notes = piece.notes
    if len(piece.performance.pedals) and rng.random() < 0.7:
        return replace(piece, performance=Performance(notes))
    every_s = np.inf if rng.random() < 0.1 else rng.uniform(0.5, 2.5)
    low_s = notes["onset_s"][notes["pitch"] <= np.quantile(notes["pitch"], 0.3)]
    changes_s = low_s[np.unique(low_s // every_s, return_index=True)[1]]
    pedals = pedalling(changes_s, piece.performance.end_s, notes)
    return replace(piece, performance=Performance(notes, pedals))


def pedalling(changes_s: Times, end_s: float, notes: Notes) -> Messages:
    """The damper lifted and pressed again just after each change, under every part."""
    times_s = np.append(np.add.outer(changes_s, (0.02, 0.12)), end_s + 0.13)
    channels = part_channels(np.unique(notes["part"]))
    pedals = np.zeros((len(times_s), len(channels)), MESSAGE)
    pedals["time_s"], pedals["status"] = times_s[:, None], CONTROL_CHANGE | channels
    pedals["data1"], pedals["data2"][1::2] = DAMPER, 127
    return pedals.ravel()


def _with_a_pause(piece: Labelled, rng: Generator) -> Labelled:
    """A silence within one song, so that silence alone is not taken for the end of it."""
    pause_at_s, pause_s = rng.choice(piece.notes["onset_s"]), rng.uniform(1.0, 4.0)
    return piece.retimed(lambda times_s: times_s + pause_s * (times_s >= pause_at_s))


_VARIATIONS: tuple[tuple[float, Callable[[Labelled, Generator], Labelled]], ...] = (
    (0.25, fewer_parts),
    (0.08, one_hand),
    (0.40, _another_analysis),
    (0.09, _in_the_minor),
    (0.03, _in_a_mode),
    (0.20, _misheard_beat),
    (0.06, _modulating),
    (0.40, slips),
    (0.80, _another_tempo),
    (0.10, _with_a_pause),
    (0.55, _by_hand),
    (0.30, other_pedalling),
)
