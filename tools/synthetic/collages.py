"""One piece's chords and keys, played with scraps of other pieces that had the same chords.

A few hundred solos are soon learned by heart, and generated lines are not what people play. Real
scraps over other real changes are both new and true to the idiom.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from sideman.models.music.performance import NOTE, Notes, Performance
from sideman.tools.corpus.labelled import CHORD, UNKNOWN, Labelled

_LONGEST_S = 240.0
_SHORTEST_SCRAP_S = 0.2
_MOST_STRETCH = 1.35
_EARLY_S = 0.04  # a note so far ahead of its chord belongs to it
_CARRYING_ON = 0.8  # the chance of taking a donor's next scrap, where it fits
_FEWEST_CHOICES = 8

Role: TypeAlias = tuple[int, ...]


class _Span(NamedTuple):
    start_s: float
    length_s: float
    root: int
    roles: tuple[Role, ...]  # what a scrap should share with it, from the most exact to the least


class _Scrap(NamedTuple):
    span: _Span
    notes: Notes


class Scraps:
    def __init__(self, donors: Sequence[Labelled]) -> None:
        self._scraps: list[_Scrap] = []
        self._by_role: dict[Role, list[int]] = defaultdict(list)
        for donor in donors:
            onsets_s = donor.notes["onset_s"] + _EARLY_S
            for span in _spans(donor):
                first, end = onsets_s.searchsorted((span.start_s, span.start_s + span.length_s))
                for role in span.roles:
                    self._by_role[role].append(len(self._scraps))
                self._scraps.append(_Scrap(span, donor.notes[first:end]))

    def __len__(self) -> int:
        return len(self._scraps)

    def collage(self, piece: Labelled, rng: Random) -> Labelled | None:
        """None if the piece has no chord that a scrap fits."""
        placed, last, slowing = [], -1, rng.uniform(0.8, 1.6)
        for span in _spans(piece):
            at_s, end_s = span.start_s, span.start_s + span.length_s
            while at_s < min(end_s - _SHORTEST_SCRAP_S / 2, _LONGEST_S) and (
                choices := self._choices(span, last, rng)
            ):
                last = rng.choice(choices)
                own, notes = self._scraps[last]
                stretch = (end_s - at_s) / own.length_s
                if not 1 / _MOST_STRETCH < stretch / slowing < _MOST_STRETCH:
                    stretch = slowing
                shift = (span.root - own.root + 6) % 12 - 6
                placed.append((notes, (at_s - stretch * own.start_s, stretch, shift, end_s)))
                at_s += stretch * own.length_s
        if not placed:
            return None
        scraps, moves = zip(*placed, strict=True)
        notes = np.concatenate(scraps, dtype=NOTE)
        by_s, stretches, shifts, ends_s = np.repeat(moves, list(map(len, scraps)), axis=0).T
        notes["onset_s"] = by_s + stretches * notes["onset_s"]
        notes["release_s"] = np.minimum(by_s + stretches * notes["release_s"], ends_s + 0.1)
        notes["pitch"], notes["part"] = (notes["pitch"] + shifts).clip(0, 127), 0
        notes = notes[notes["onset_s"] < ends_s - _EARLY_S]
        unpedalled = replace(piece, performance=Performance(notes))
        return unpedalled.with_notes(notes) if len(notes) else None

    def _choices(self, span: _Span, last: int, rng: Random) -> list[int]:
        following = (last + 1) % len(self._scraps)
        fits = last >= 0 and self._scraps[following].span.roles[0] == span.roles[0]
        if fits and rng.random() < _CARRYING_ON:
            return [following]
        *exact, loose = (self._by_role[role] for role in span.roles)
        return next((alike for alike in exact if len(alike) >= _FEWEST_CHOICES), loose)


def _spans(piece: Labelled) -> list[_Span]:
    firsts = np.flatnonzero(np.diff(piece.labels[:, CHORD], prepend=UNKNOWN - 1))
    starts_s = piece.starts_s[firsts]
    lengths_s = np.diff(starts_s, append=piece.performance.end_s)
    rows = zip(starts_s.tolist(), lengths_s.tolist(), piece.labels[firsts].tolist(), strict=True)
    return [
        _Span(start_s, length_s, chord % 12, _roles(key, scale, chord))
        for start_s, length_s, (key, scale, chord) in rows
        if chord != UNKNOWN and length_s >= _SHORTEST_SCRAP_S
    ]


def _roles(key: int, scale: int, chord: int) -> tuple[Role, ...]:
    kind, degree, mode = chord // 12, (chord - key) % 12, key // 12
    return (kind, degree, mode, max(scale // 24, 0)), (kind, degree, mode), (kind,)
