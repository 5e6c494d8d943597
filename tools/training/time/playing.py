"""The ways in which a player might time a piece otherwise than it is written."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from sideman.models.music.performance import MESSAGE, NOTE, Performance
from sideman.tools.corpus.counted import BEAT_LABEL, Counted
from sideman.tools.corpus.labelled import Times

_BEATS_BEYOND = 4  # kept round an excerpt, so that its first and last notes lie between beats


def excerpt(piece: Counted, first_note: int, notes: int) -> Counted:
    kept, pedals = piece.notes[first_note : first_note + notes], piece.performance.pedals
    span_s = kept["onset_s"][[0, -1]]
    pedals = pedals[slice(*np.searchsorted(pedals["time_s"], span_s))]
    first, last = np.searchsorted(piece.starts_s, span_s)
    beats = slice(max(first - _BEATS_BEYOND, 0), last + _BEATS_BEYOND)
    return Counted(Performance(kept, pedals), piece.starts_s[beats], piece.labels[beats])


def padded(piece: Counted) -> Counted:
    """With a beat more at each end, for an upbeat and the last notes; then no beat is known."""
    beats_s, labels = piece.starts_s, piece.labels
    steps = np.array([2, 1])
    before, after = np.repeat(labels[:1], 2), np.repeat(labels[-1:], 2)
    before["place"] = (before["place"] - steps - 1) % before["bar_beats"] + 1
    after["place"] = (after["place"] + steps[::-1] - 1) % after["bar_beats"] + 1
    before["is_free"][0] = after["is_free"][1] = True
    earlier_s = beats_s[0] - steps * (beats_s[1] - beats_s[0])
    later_s = beats_s[-1] + steps[::-1] * (beats_s[-1] - beats_s[-2])
    return Counted(
        piece.performance,
        np.concatenate([earlier_s, beats_s, later_s]),
        np.concatenate([before, labels, after], dtype=BEAT_LABEL),
    )


def in_cut_time(piece: Counted) -> Counted:
    """Four quick beats counted as two, as a reel's are."""
    is_kept = piece.labels["place"] % 2 == 1
    labels = piece.labels[is_kept]
    labels["place"], labels["bar_beats"] = labels["place"] // 2 + 1, 2
    return Counted(piece.performance, piece.starts_s[is_kept], labels)


def with_rubato(piece: Counted, depth: float, rng: Generator) -> Counted:
    """A wandering tempo, uneven beats, and slowing into some bar lines. Depth 1 is a recital's."""
    count = len(piece.starts_s) - 1
    reach = np.exp(-np.arange(24) / rng.uniform(1.5, 8))
    wander = np.convolve(rng.normal(size=count + 23), reach / np.linalg.norm(reach), "valid")
    is_breath = (piece.labels["place"][1:] == 1) & (rng.random(count) < 0.2)
    breaths = np.convolve(is_breath * rng.exponential(0.2, count), (0.15, 0.4, 1))[2:]
    slowing = np.exp(depth * (0.08 * wander + rng.normal(0, 0.045, count) + breaths))
    return _with_beats(piece, np.diff(piece.starts_s) * slowing)


def with_tempo_change(piece: Counted, rng: Generator) -> Counted:
    """At once, or over some beats."""
    periods_s = np.diff(piece.starts_s)
    done = (np.arange(len(periods_s)) - rng.integers(len(periods_s))) / rng.choice((1, 8, 24))
    return _with_beats(piece, periods_s * np.exp(rng.uniform(-0.3, 0.3) * done.clip(0, 1)))


def _with_beats(piece: Counted, periods_s: Times) -> Counted:
    played_s = piece.starts_s[0] + np.append(0.0, np.cumsum(periods_s))
    return _warped(piece, piece.starts_s, played_s)


def swung(piece: Counted, rng: Generator) -> Counted:
    if piece.labels["is_compound"].any():
        return piece
    beats_s, periods_s = piece.starts_s[:-1, None], np.diff(piece.starts_s)[:, None]
    straight_s, swung_s = (beats_s + periods_s * (0, at) for at in (0.5, rng.uniform(0.56, 0.7)))
    return _warped(piece, straight_s.ravel(), swung_s.ravel())


def _warped(piece: Counted, from_s: Times, to_s: Times) -> Counted:
    moves_s = to_s - from_s
    return piece.retimed(lambda times_s: times_s + np.interp(times_s, from_s, moves_s))


def with_rests(piece: Counted, rng: Generator) -> Counted:
    """Silent for some bars, and back in time, as in a trade."""
    bars_s, onsets_s = piece.bar_lines_s - 0.02, piece.notes["onset_s"]
    if len(bars_s) < 10:
        return piece
    first = rng.choice((4, 4, int(rng.integers(2, len(bars_s) - 5))))
    is_silent = (bars_s[first] < onsets_s) & (onsets_s < bars_s[first + rng.choice((1, 2, 4))])
    return piece.with_notes(piece.notes[~is_silent])


def simplified(piece: Counted, rng: Generator) -> Counted:
    """Without most of its notes off the beat, and some on weak beats; the rest are held longer."""
    notes = piece.notes.copy()
    onsets_s = notes["onset_s"]
    beat = np.searchsorted(piece.starts_s, onsets_s + 0.02).clip(1) - 1
    places = piece.labels["place"][beat]
    # The same beats are plain every few bars, since a tune's rhythm repeats.
    luck = rng.random(rng.choice((2, 4, 4, 8)) * piece.labels["bar_beats"][0])
    luck = luck[beat % len(luck)]
    is_off_beat = np.abs(onsets_s - piece.starts_s[beat]) > 0.02
    is_dropped = is_off_beat & (luck < rng.uniform(0.5, 1.1))
    is_dropped |= (luck < rng.uniform(0, 0.5)) & (places > 1) & ((places != 3) | (luck < 0.2))
    kept_s = np.append(onsets_s[~is_dropped], notes["release_s"].max())
    next_s = kept_s[np.searchsorted(kept_s[:-1], onsets_s + 0.05)]
    notes["release_s"] = np.maximum(notes["release_s"], next_s)
    return piece.with_notes(notes[~is_dropped])


def plain(piece: Counted, rng: Generator) -> Counted:
    """At one loudness and with no pedal, as on a computer's keys."""
    notes = piece.notes.copy()
    notes["velocity"] = 80
    notes["release_s"] -= rng.uniform(0, 0.2) * (notes["release_s"] - notes["onset_s"])
    return replace(piece, performance=Performance(notes))


def followed_by(first: Counted, second: Counted, gap_s: float) -> Counted:
    end_s = first.notes["onset_s"][-1] + gap_s
    second = second.retimed(lambda times_s: times_s + (end_s - second.start_s))
    own = np.searchsorted(first.starts_s, first.notes["onset_s"][-1], "right")
    joined = max(np.searchsorted(second.starts_s, end_s + 1e-6) - 1, 0)
    own = min(own, np.searchsorted(first.starts_s, second.starts_s[joined] - 1e-3))
    labels = np.concatenate([first.labels[:own], second.labels[joined:]], dtype=BEAT_LABEL)
    labels["is_free"][own - 1] = True
    both = first.performance, second.performance
    return Counted(
        Performance(
            np.concatenate([one.notes for one in both], dtype=NOTE),
            np.concatenate([one.pedals for one in both], dtype=MESSAGE),
        ),
        np.append(first.starts_s[:own], second.starts_s[joined:]),
        labels,
    )


def with_touch(piece: Counted, rng: Generator) -> Counted:
    """The player's own articulation and, where the piece has no dynamics, accents."""
    notes, count = piece.notes.copy(), len(piece.notes)
    onsets_s = notes["onset_s"]
    touch = np.exp(rng.normal(-rng.exponential(0.2), rng.uniform(0, 0.25), count))
    notes["release_s"] = onsets_s + np.maximum((notes["release_s"] - onsets_s) * touch, 0.03)
    loudness = rng.normal(0, rng.uniform(0, 9), count)
    if np.ptp(notes["velocity"]) == 0:
        beat = np.searchsorted(piece.starts_s, onsets_s + 0.01).clip(1) - 1
        is_on_beat = np.abs(onsets_s - piece.starts_s[beat]) < 0.01
        accents = is_on_beat * (1 + 0.6 * (piece.labels["place"][beat] == 1))
        loudness += rng.exponential(2.0) * accents + rng.uniform(0, 0.6) * (notes["pitch"] - 64)
    notes["velocity"] = np.clip(notes["velocity"] + loudness, 1, 127)
    return replace(piece, performance=Performance(notes, piece.performance.pedals))
