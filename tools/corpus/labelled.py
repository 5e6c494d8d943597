"""A performance together with its keys, scales and chords."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.listening.time.tracker import NO_PULSES, PULSE, Pulses
from sideman.models.music.chords import Chord, ChordChange
from sideman.models.music.keys import Key
from sideman.models.music.performance import MESSAGE, NOTE, Notes, Performance
from sideman.models.music.scales import Scale
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.corpus.folders import Piece, read_each
from sideman.tools.corpus.timelines import TimelineLabels
from sideman.tools.display.console import complain

Times: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int64]  # a row for each mark; modulo 12, a label is a pitch class

KEY, SCALE, CHORD = range(3)  # the columns: indices into KEYS and SCALES, and `chord_index`
UNKNOWN = -1

_CHORD_KINDS = {
    quality: kind
    for kind, qualities in enumerate(
        ("maj maj6 maj7", "min min6 min7 minmaj7", "7", "dim hdim7 dim7")
    )
    for quality in qualities.split()
}
_SHORTEST_PERIOD_S = 0.1
_BEAT_HEARD_AFTER_S = 0.04


@dataclass(frozen=True)
class Marked:
    """A performance with marks in time, which move with its notes. Subclasses label the marks."""

    performance: Performance
    starts_s: Times

    @property
    def notes(self) -> Notes:
        return self.performance.notes

    @property
    def start_s(self) -> float:
        return float(self.notes["onset_s"][0])

    def with_notes(self, notes: Notes) -> Self:
        """The same labels on other notes; but a piece is never left with none."""
        if len(notes) == 0:
            return self
        notes = notes.take(np.argsort(notes["onset_s"], kind="stable"))
        return replace(self, performance=Performance(notes, self.performance.pedals))

    def retimed(self, warp: Callable[[Times], Times]) -> Self:
        notes, pedals = self.notes.copy(), self.performance.pedals.copy()
        notes["onset_s"], notes["release_s"] = warp(notes["onset_s"]), warp(notes["release_s"])
        pedals["time_s"] = warp(pedals["time_s"])
        return replace(self, performance=Performance(notes, pedals), starts_s=warp(self.starts_s))


@dataclass(frozen=True)
class Labelled(Marked):
    """Each mark starts a stretch with one key, scale and chord."""

    labels: Labels
    pulses: Pulses = field(default_factory=lambda: NO_PULSES)  # the beat that its frames follow

    @classmethod
    def of(
        cls,
        performance: Performance,
        scales: Sequence[tuple[float, Key | Scale]],
        chords: Sequence[ChordChange] = (),
    ) -> Self:
        """A key stands for a scale that is not known."""
        chords = [ChordChange(scales[0][0], None), *chords]
        scales_s, chords_s = [one[0] for one in scales], [one[0] for one in chords]
        starts_s = np.union1d(scales_s, chords_s)
        tonal = np.array([_key_and_scale(one) for _, one in scales])
        harmonic = np.array([chord_index(chord) for _, chord in chords])
        labels = np.column_stack(
            [tonal[_marks_at(scales_s, starts_s)], harmonic[_marks_at(chords_s, starts_s)]]
        )
        return cls(performance, starts_s, labels)

    @property
    def keys(self) -> NDArray[np.int64]:
        return self.labels[:, KEY]

    def labels_at(self, times_s: Times) -> Labels:
        return self.labels[_marks_at(self.starts_s, times_s)]

    def keys_at(self, times_s: Times) -> NDArray[np.int64]:
        return self.labels_at(times_s)[:, KEY]

    def transposed(self, semitones: int) -> "Labelled":
        notes, labels = self.notes.copy(), self.labels
        notes["pitch"] = np.clip(notes["pitch"] + semitones, 0, 127)
        labels = np.where(labels == UNKNOWN, UNKNOWN, labels // 12 * 12 + (labels + semitones) % 12)
        return replace(self, performance=Performance(notes, self.performance.pedals), labels=labels)

    def retimed(self, warp: Callable[[Times], Times]) -> Self:
        pulses, beats_s = self.pulses.copy(), self.pulses["beat_s"]
        pulses["time_s"], pulses["beat_s"] = warp(pulses["time_s"]), warp(beats_s)
        periods_s = warp(beats_s + pulses["period_s"]) - pulses["beat_s"]
        pulses["period_s"] = np.maximum(periods_s, _SHORTEST_PERIOD_S)
        return replace(super().retimed(warp), pulses=pulses)

    def with_beats(self, beats_s: Times) -> Self:
        """As if each beat were heard as it fell."""
        pulses = np.zeros(len(beats_s) - 1, PULSE)
        pulses["time_s"], pulses["beat_s"] = beats_s[:-1] + _BEAT_HEARD_AFTER_S, beats_s[:-1]
        pulses["period_s"] = np.diff(beats_s)
        return replace(self, pulses=pulses)


def chord_index(chord: Chord | None) -> int:
    """Its root, plus twelve for each step along major, minor, dominant and diminished."""
    if chord is None or chord.quality not in _CHORD_KINDS:
        return UNKNOWN
    return chord.root + 12 * _CHORD_KINDS[chord.quality]


def _key_and_scale(named: Key | Scale) -> tuple[int, int]:
    return (named.index, UNKNOWN) if isinstance(named, Key) else (named.key.index, named.index)


def _marks_at(starts_s: Sequence[float] | Times, times_s: Times) -> NDArray[np.intp]:
    return np.searchsorted(starts_s[1:], times_s, "right")


def one_after_another(pieces: Iterable[Labelled], gaps_s: Iterable[float]) -> Labelled:
    """Each piece, starting that gap after the one before it ends."""
    placed: list[Labelled] = []
    for piece, gap_s in zip(pieces, gaps_s, strict=False):
        start_s = gap_s + (placed[-1].performance.end_s if placed else 0.0)
        moved = piece.retimed(lambda times_s, by_s=start_s - piece.start_s: times_s + by_s)  # type: ignore[misc]
        span_s = start_s, moved.performance.end_s
        for times_s in (moved.starts_s, moved.pulses["time_s"]):
            times_s.clip(*span_s, out=times_s)
        moved.starts_s[0] = start_s
        placed.append(moved)
    return Labelled(
        Performance(
            np.concatenate([piece.notes for piece in placed], dtype=NOTE),
            np.concatenate([piece.performance.pedals for piece in placed], dtype=MESSAGE),
        ),
        np.concatenate([piece.starts_s for piece in placed]),
        np.concatenate([piece.labels for piece in placed]),
        np.concatenate([piece.pulses for piece in placed], dtype=PULSE),
    )


def labelled_only(pieces: Sequence[Piece], name: str) -> list[Piece]:
    """Those with a key or a scale throughout."""
    labelled = [
        piece
        for piece in pieces
        if piece.stretches and all(one.key or one.scale for one in piece.stretches)
    ]
    if left_out := len(pieces) - len(labelled):
        complain(f"{name}: {left_out} of {len(pieces)} left out, for an empty or unknown key.")
    return labelled


def read_labelled_pieces(
    pieces: Sequence[Piece], name: str, chords: Mapping[Path, TimelineLabels] | None = None
) -> list[Labelled]:
    """The pieces that have notes, and a key or a scale throughout."""
    read = []
    for piece, performance in read_each(
        labelled_only(pieces, name), read_performance, f"Reading {name}"
    ):
        if len(performance.notes) == 0:
            complain(f"{piece.path} is left out, as it has no notes.")
            continue
        if (last_s := piece.stretches[-1].start_s) > performance.end_s:
            complain(f"{piece.path} ends before its label at {last_s:g} s, which is unused.")
        scales = [
            (one.start_s, named) for one in piece.stretches if (named := one.scale or one.key)
        ]
        timeline = (chords or {}).get(piece.path)
        changes = [*timeline.chord_changes(), ChordChange(timeline.end_s, None)] if timeline else []
        read.append(Labelled.of(performance, scales, changes))
    if not read:
        raise SidemanError(f"{name} has no piece with notes and a key.")
    return read
