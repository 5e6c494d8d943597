"""Pieces as an arranger sees them: a melody, a left hand and chords, counted in beats."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.hands import melody_mask
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import Chord, ChordChange
from sideman.models.music.midi import DAMPER, PEDAL_DOWN
from sideman.models.music.performance import Notes, Performance
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, PlannedNote
from sideman.realtime.midi_file.files import read_with_beats
from sideman.tools.corpus.folders import Piece, read_each
from sideman.tools.corpus.timelines import read_timelines
from sideman.tools.synthetic.comping import Comping
from sideman.trained.chord_models import hands_network

_HIGHEST_LEFT_HAND = 72


@dataclass(frozen=True)
class Arrangement:
    work: str
    performance: Performance
    is_melody: NDArray[np.bool_]
    beats: BeatMap
    chords: Sequence[ChordChange]
    scales: Sequence[tuple[float, Scale]]  # empty if the key is not known
    bass_line: Sequence[int | None] = field(default_factory=list)  # a pitch for each beat
    swing: float = 0.5

    @cached_property
    def chords_by_beat(self) -> list[Chord | None]:
        middles_s = self.beats.seconds_at(np.arange(len(self.beats.times_s)) + 0.4)
        standing = np.searchsorted([change.time_s for change in self.chords], middles_s)
        return [self.chords[count - 1].chord if count else None for count in standing]

    def scale_at(self, time_s: float) -> Scale:
        return self.scales[max(bisect_right(self.scales, time_s, key=lambda one: one[0]) - 1, 0)][1]

    def melody(self) -> list[PlannedNote]:
        return in_beats(self.performance.notes[self.is_melody], self.beats)

    def left_hand(self, first_beat: int, after_beat: int) -> list[PlannedNote]:
        """As it sounds under the pedal, and counted from `first_beat`."""
        notes = self._pedalled_left_hand
        start_s, end_s = self.beats.seconds_at(np.array([first_beat, after_beat]) - 0.125)
        within = notes[(notes["onset_s"] >= start_s) & (notes["onset_s"] < end_s)]
        return in_beats(within, self.beats, first_beat)

    def regular_stretches(self) -> Iterator[tuple[int, int, Metre]]:
        """The first beat, the beat after, and the metre of each run of whole bars."""
        bars = pairwise(np.flatnonzero(self.beats.places == 1).tolist())
        for (metre, beats), run in groupby(
            bars, lambda bar: (self.beats.metres[bar[0]], bar[1] - bar[0])
        ):
            edges = [*run]
            if beats == metre.beats:
                yield edges[0][0], edges[-1][1], metre

    @cached_property
    def left_hand_notes(self) -> Notes:
        notes = self.performance.notes[~self.is_melody]
        high_parts = [
            part
            for part in np.unique(notes["part"])
            if np.quantile(notes["pitch"][notes["part"] == part], 0.25) > 60
        ]
        return notes[~np.isin(notes["part"], high_parts) & (notes["pitch"] <= _HIGHEST_LEFT_HAND)]

    @cached_property
    def _pedalled_left_hand(self) -> Notes:
        notes = self.left_hand_notes.copy()
        damper = self.performance.pedals[self.performance.pedals["data1"] == DAMPER]
        is_down = damper["data2"] >= PEDAL_DOWN
        lifts_s = np.append(damper["time_s"][~is_down], self.performance.end_s)
        is_held = np.append(False, is_down)[np.searchsorted(damper["time_s"], notes["release_s"])]
        next_lifts = np.searchsorted(lifts_s[:-1], notes["release_s"][is_held])
        notes["release_s"][is_held] = lifts_s[next_lifts]
        return notes


def in_beats(notes: Notes, beats: BeatMap, origin_beat: int = 0) -> list[PlannedNote]:
    times = (
        (beats.beats_at(notes[end]) - origin_beat).tolist() for end in ("onset_s", "release_s")
    )
    return list(map(PlannedNote, *times, notes["pitch"].tolist(), notes["velocity"].tolist()))


def generated(piece: Comping, work: str) -> Arrangement:
    return Arrangement(
        work,
        piece.performance,
        piece.is_melody,
        piece.beats,
        piece.chords,
        piece.scales,
        swing=piece.swing,
    )


def read_arrangements(pieces: Sequence[Piece]) -> list[Arrangement]:
    """With the beats and chords in their folder's timeline, or else with each file's own beats."""
    timelines = {folder: read_timelines(folder) for folder in {one.path.parent for one in pieces}}
    found = []
    for piece, (performance, own_beats, *_) in read_each(pieces, read_with_beats):
        scales = [(one.start_s, Scale.of(one.key)) for one in piece.stretches if one.key]
        played = piece.group, performance, melody_mask(performance, hands_network())
        if not (timeline := timelines[piece.path.parent]):
            found.append(Arrangement(*played, own_beats, (), scales))
        elif (labels := timeline.get(piece.path.name)) and (beats := labels.beat_map()):
            found.append(Arrangement(*played, beats, labels.chord_changes(), scales, labels.bass))
    return found
