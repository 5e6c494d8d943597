"""How well a bare melody is accompanied, from its fifth bar on.

Time in which Sideman plays no chord counts against it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.accompaniment.harmoniser import tonic_chord
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import Chord, ChordChange
from sideman.models.music.harte import read_harte
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import BeatHeard, PartPlanned
from sideman.realtime.engine.opening import Models
from sideman.tools.evaluation.accompaniment.responses import Response, play_to_engine
from sideman.tools.training.accompaniment.arrangements import Arrangement

_SAMPLE_S = 0.05
_ON_GRID_S = 0.07  # as for beats
_ON_FINE_GRID_S, _IN_TIME_S = 0.05, 0.04
_UNSCORED_BARS = 4


class HarmonisingScores(NamedTuple):
    """Of the time in which the melody sounds; changes are counted from one sample to the next."""

    fit: float  # the melody is a note of the chord
    agreement: float  # the chord has the written one's root and third
    pitch_classes: float
    changes_a_bar: float


class TuneScores(NamedTuple):
    chords: HarmonisingScores
    on_quavers: float  # of its strokes, those on a true quaver
    on_quavers_by_chance: float
    on_semiquavers: float
    on_semiquavers_by_chance: float
    chosen_in_time: float  # of its chords, after the beat as Sideman counted it
    under_melody: float  # of its notes, those that are struck below the melody


def is_scorable(piece: Arrangement) -> bool:
    times_s, _ = _samples(piece)
    return bool(piece.scales) and any(_standing(piece.chords, times_s))


def score_written(piece: Arrangement) -> HarmonisingScores:
    return _score(piece, piece.chords)


def score_tonic(piece: Arrangement) -> HarmonisingScores:
    return _score(
        piece, [ChordChange(time_s, tonic_chord(scale)) for time_s, scale in piece.scales]
    )


def score_tune(
    piece: Arrangement, controls: Controls, models: Models, seed: int, *, gives_tempo: bool
) -> TuneScores:
    """With the tempo given, the tune is played steadily; its beats and bars are still heard."""
    controls = controls.changed({"accompany": "always", "cue": "manual"})
    if gives_tempo:
        period_s = float(np.median(np.diff(piece.beats.times_s)))
        piece = _steadied(piece, period_s)
        controls = controls.changed({"pulse": "fixed", "tempo_bpm": 60 / period_s})
    response = play_to_engine(piece.performance.notes[piece.is_melody], controls, models, seed)
    changes = _chords_played(response)
    backing = response.backing[response.backing["onset_s"] <= response.played["release_s"].max()]
    melody = response.played[
        np.maximum(np.searchsorted(response.played["onset_s"], backing["onset_s"]) - 1, 0)
    ]
    strokes_s = np.unique(backing["onset_s"].round(3))
    any_times_s = np.linspace(0, piece.performance.end_s, 997)
    return TuneScores(
        _score(piece, changes),
        _on_grid(piece.beats, strokes_s, 1, _ON_GRID_S),
        _on_grid(piece.beats, any_times_s, 1, _ON_GRID_S),
        _on_grid(piece.beats, strokes_s, 2, _ON_FINE_GRID_S),
        _on_grid(piece.beats, any_times_s, 2, _ON_FINE_GRID_S),
        _chosen_in_time(response, changes),
        float(np.mean(backing["pitch"] < melody["pitch"])) if len(backing) else np.nan,
    )


def _steadied(piece: Arrangement, period_s: float) -> Arrangement:
    def moved(times_s: object) -> NDArray[np.float64]:
        return (piece.beats.beats_at(np.asarray(times_s)) - piece.beats.beats_at(0.0)) * period_s

    notes = piece.performance.notes.copy()
    notes["onset_s"], notes["release_s"] = moved(notes["onset_s"]), moved(notes["release_s"])
    return replace(
        piece,
        performance=replace(piece.performance, notes=notes),
        beats=replace(piece.beats, times_s=moved(piece.beats.times_s)),
        chords=[ChordChange(float(moved(time_s)), chord) for time_s, chord in piece.chords],
    )


def _chords_played(response: Response) -> list[ChordChange]:
    changes = [ChordChange(0.0, None)]
    for event in response.events:
        if isinstance(event, PartPlanned) and (event.notes or event.stopped):
            chord = read_harte(event.chord) if event.chord else None
            if chord != changes[-1].chord:
                changes.append(ChordChange(event.time_s, chord))
    return changes


def _chosen_in_time(response: Response, changes: Sequence[ChordChange]) -> float:
    beats_s = np.array([one.time_s for one in response.events if isinstance(one, BeatHeard)])
    chosen_s = [time_s for time_s, chord in changes if chord]
    late_s = [time_s - beats_s[np.abs(beats_s - time_s).argmin()] for time_s in chosen_s]
    return float(np.mean(np.less_equal(late_s, _IN_TIME_S))) if late_s else np.nan


def _samples(piece: Arrangement) -> tuple[NDArray[np.float64], NDArray[np.int16]]:
    """The times at which the melody sounds, and its pitches then."""
    melody = piece.performance.notes[piece.is_melody]
    bar_lines_s = piece.beats.times_s[piece.beats.places == 1]
    first_s = melody["onset_s"].min(initial=np.inf) - _ON_GRID_S
    scored_s = bar_lines_s[bar_lines_s >= first_s][_UNSCORED_BARS:]
    if not len(scored_s):
        return np.empty(0), np.empty(0, np.int16)
    times_s = np.arange(scored_s[0] + _SAMPLE_S / 2, melody["release_s"].max(), _SAMPLE_S)
    latest = melody[np.searchsorted(melody["onset_s"], times_s) - 1]
    sounds = latest["release_s"] > times_s
    return times_s[sounds], latest["pitch"][sounds]


def _standing(changes: Sequence[ChordChange], times_s: NDArray[np.float64]) -> list[Chord | None]:
    counts = np.searchsorted([change.time_s for change in changes], times_s)
    return [changes[count - 1].chord if count else None for count in counts]


def _score(piece: Arrangement, changes: Sequence[ChordChange]) -> HarmonisingScores:
    times_s, pitches = _samples(piece)
    own, written = _standing(changes, times_s), _standing(piece.chords, times_s)
    fits = [
        bool(chord and pitch % 12 in chord.pitch_classes)
        for chord, pitch in zip(own, pitches.tolist(), strict=True)
    ]
    agree = [
        bool(chord and chord.pitch_classes[:2] == other.pitch_classes[:2])
        for chord, other in zip(own, written, strict=True)
        if other
    ]
    sounded = [chord for chord in own if chord]
    bar_lines_s = piece.beats.times_s[piece.beats.places == 1]
    bars = len(np.unique(np.searchsorted(bar_lines_s, times_s)))
    return HarmonisingScores(
        float(np.mean(fits)),
        float(np.mean(agree)),
        float(np.mean([len(chord.pitch_classes) for chord in sounded])) if sounded else np.nan,
        sum(a != b for a, b in pairwise(sounded)) / bars,
    )


def _on_grid(
    beats: BeatMap, times_s: NDArray[np.float64], steps_a_quaver: int, within_s: float
) -> float:
    if not len(times_s):
        return np.nan
    steps = steps_a_quaver * (3 if beats.metres[0].is_compound else 2)
    nearest_s = beats.seconds_at(np.round(beats.beats_at(times_s) * steps) / steps)
    return float(np.mean(np.abs(times_s - nearest_s) <= within_s))
