"""Choosing the chord under a bare melody, beat by beat, before the melody has gone on.

A hypernetwork gives the odds that each chord is the one an arranger would have written. The choice
leans from there towards the notes that are expected, and pays a price for changing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from sideman.models.accompaniment.tune_memory import Expectation, TuneMemory
from sideman.models.files.model_file import Card, damaged, read_model, write_model
from sideman.models.hypernetwork.library import Library, read_genome, tally
from sideman.models.hypernetwork.views import Floats, Values, Views, levels
from sideman.models.music.chords import Chord
from sideman.models.music.scales import SCALE_STEPS, Scale, ScaleName
from sideman.models.music.timeline import Metre, PlannedNote

_QUALITIES = ("maj", "min", "7", "dim")
_FAMILIES = dict.fromkeys(("min", "min6", "min7", "minmaj7"), "min") | {"7": "7"}
_FAMILIES |= dict.fromkeys(("dim", "dim7", "hdim7"), "dim")
# On a tonic of C. Everything is seen from the tonic, so that all keys teach one another.
_CANDIDATES = [Chord(root, quality) for quality in _QUALITIES for root in range(12)]
_ROOTS = np.array([chord.root for chord in _CANDIDATES])
_TONES = np.array([np.isin(range(12), chord.pitch_classes) for chord in _CANDIDATES], np.float32)
_TRIADS = np.array([chord.pitch_classes[:3] for chord in _CANDIDATES]).T
_NO_NOTE, _NO_CHORD = 12, len(_CANDIDATES)
_SCALES = list(SCALE_STEPS)
_NOTES = [*range(12), "none"]
_NAMES = [f"{chord.root}:{chord.quality}" for chord in _CANDIDATES]
_INTERVALS = np.vstack([(np.arange(12)[:, None] - _ROOTS) % 12, np.full(len(_ROOTS), _NO_NOTE)])
_FROM_TONIC = np.add.outer(range(12), range(12)) % 12
_NUMBERS = np.arange(len(_CANDIDATES))
_PRESENCES = np.array([0.002, 0.01, 0.025, 0.05, 0.08, 0.12])

_EARLY_BEATS, LATE_BEATS = 0.2, 0.08  # a note this near a beat is on it

VIEWS = Views()
VIEWS.context("mode", ("major", "minor"))
VIEWS.context("scale", _SCALES)
VIEWS.context("place", ("downbeat", "half bar", "weak", "last"))
VIEWS.context("touch", ("rest", "held", "struck"))
VIEWS.context("degree", _NOTES)
VIEWS.context("degree-1", _NOTES)
VIEWS.context("chord-1", [*_NAMES, "none"])
VIEWS.context("half-bars", range(6))  # for which that chord has stood
VIEWS.context("match", levels(8))
VIEWS.context("rest", range(4))
_CHORD = VIEWS.option("chord", _NAMES)
_QUALITY = VIEWS.option("quality", _QUALITIES)
_INTERVAL = VIEWS.option("interval", _NOTES)
_INTERVAL_1 = VIEWS.option("interval-1", _NOTES)
_MOVE = VIEWS.option("move", [*_NOTES, "stays"])
_STAYS = VIEWS.option("stays", ("no", "yes"))
_FITS = [VIEWS.option(name, levels(7)) for name in ("beat-fit", "bar-fit", "song-fit", "next-fit")]
_RAREST = VIEWS.option("rarest-tone", levels(len(_PRESENCES) + 1))

_BLANK_CONTEXTS, _BLANK_OPTIONS = VIEWS.blank(1, len(_CANDIDATES))
_BLANK_OPTIONS[0, _CHORD], _BLANK_OPTIONS[0, _QUALITY] = _NUMBERS, _NUMBERS // 12
_BLANK_OPTIONS[0, _MOVE] = _NO_NOTE

FOUNDERS = read_genome(
    VIEWS,
    """
0.15 mode chord, scale chord, mode chord-1 chord, mode degree chord, touch interval quality
0.15 place half-bars stays, match next-fit, rarest-tone quality, move quality
0.08 place touch interval stays, place beat-fit stays, place bar-fit stays, song-fit quality
0.08 match place next-fit stays, mode place chord, interval interval-1 stays, place move
0.05 mode degree degree-1 chord, mode rest place chord, rest place stays, mode chord-1 place stays
0.05 touch next-fit interval, mode half-bars chord stays, rarest-tone chord
""",
)

# In nats, chosen on a validation share of the training tunes.
_FOR_STRUCK, _FOR_HELD, _FOR_EXPECTED, _AGAINST_CLASH = 0.6, 1.8, 3.0, 2.5
# By `Moment.strength`. Always taking the likeliest chord would change far less often than arrangers
# do, so a note struck on a strong beat is a reason to move.
_FOR_STAYING = (-1.4, -0.4, 1.2, 1.2)
_STALE_BARS, _AGAINST_STALENESS = 2, 1.0


class Moment(NamedTuple):
    """A beat on which a chord is due."""

    place: int  # in the bar, from 0
    metre: Metre
    scale: Scale
    pitch: int | None  # of the melody as the beat falls
    is_struck: bool  # on this beat, and not held over
    pitch_before: int | None
    chord: Chord | None  # that stands
    chord_beats: int  # for which it has stood

    @property
    def strength(self) -> int:
        """A value of the view `place`."""
        if self.place == 0 or 2 * self.place == self.metre.beats:
            return int(self.place > 0)
        return 2 + (self.place == self.metre.beats - 1)

    @property
    def is_at_ease(self) -> bool:
        """A chord stands, and the melody is resting or on a note of it."""
        return bool(
            self.chord and (self.pitch is None or self.pitch % 12 in self.chord.pitch_classes)
        )

    @property
    def horizon_beats(self) -> int:
        """How long a chord that is chosen now is likely to stand."""
        return max(min(self.metre.beats - self.place, 3), 2 if self.strength < 2 else 1)


@dataclass(frozen=True, eq=False)
class Harmoniser:
    card: Card
    library: Library

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "harmoniser")
        try:
            return cls(card, Library.from_arrays(VIEWS, "chord", arrays))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, path: Path) -> None:
        write_model(path, self.card, self.library.to_arrays("chord"))

    def choose(self, moment: Moment, tune: TuneMemory) -> Chord:
        if moment.chord and moment.strength > 1 and moment.is_at_ease:
            return moment.chord
        expected, tonic = expectation(moment, tune), moment.scale.tonic
        contexts, options = see(moment, tune, expected)
        scores = tally(self.library.layout, self.library.weights, contexts, options)[0]
        # What each pitch class is worth to a chord that has it, and costs one that it clashes with.
        wanted = _FOR_EXPECTED * expected.match * expected.pitch_classes
        unwanted = _AGAINST_CLASH * (moment.place > 0 or not moment.is_struck) * tune.last_beat
        if moment.pitch is not None:
            wanted[moment.pitch % 12] += _FOR_STRUCK if moment.is_struck else _FOR_HELD
            unwanted[moment.pitch % 12] += _AGAINST_CLASH
        scores += _TONES @ wanted[_FROM_TONIC[tonic]]
        scores -= _clashes(moment.scale.name) @ unwanted[_FROM_TONIC[tonic]]
        if moment.chord:
            for_staying = _FOR_STAYING[moment.strength]
            if moment.place == 0 and moment.chord_beats >= _STALE_BARS * moment.metre.beats:
                for_staying -= _AGAINST_STALENESS
            standing = candidate_index(moment.chord, tonic)
            scores[standing] += for_staying if moment.is_struck else max(for_staying, 0.0)
        return _CANDIDATES[int(scores.argmax())].transposed(tonic)


def moment_at(
    beat: int, place: int, metre: Metre, scale: Scale, melody: Sequence[PlannedNote]
) -> Moment:
    """From the notes struck so far, of which there is at least one. No chord stands."""
    latest = melody[-1]
    is_struck = latest.onset_beats > beat - _EARLY_BEATS
    sounds = is_struck or latest.release_beats > beat + LATE_BEATS
    before = melody[max(len(melody) - 1 - sounds, 0)].pitch
    return Moment(place, metre, scale, latest.pitch if sounds else None, is_struck, before, None, 0)


@cache
def _clashes(scale_name: ScaleName) -> Floats:
    """For each candidate, the notes that cannot even pass over it."""
    scales = [chord.scale(Scale(0, scale_name)) for chord in _CANDIDATES]
    return np.array([~np.isin(range(12), scale) for scale in scales], np.float32)


def tonic_chord(scale: Scale) -> Chord:
    return Chord(scale.tonic, "min" if scale.key.mode == "minor" else "maj")


def candidate_index(chord: Chord, tonic: int) -> int:
    return 12 * _QUALITIES.index(_FAMILIES.get(chord.quality, "maj")) + (chord.root - tonic) % 12


def expectation(moment: Moment, tune: TuneMemory) -> Expectation:
    struck = moment.pitch if moment.is_struck else None
    return tune.expect(moment.horizon_beats, moment.metre.beats, struck)


def see(moment: Moment, tune: TuneMemory, expected: Expectation) -> tuple[Values, Values]:
    """The contexts and options of one beat."""
    tonic = moment.scale.tonic
    degree, degree_before = (
        _NO_NOTE if pitch is None else (pitch - tonic) % 12
        for pitch in (moment.pitch, moment.pitch_before)
    )
    standing = _NO_CHORD if moment.chord is None else candidate_index(moment.chord, tonic)
    contexts, options = _BLANK_CONTEXTS.copy(), _BLANK_OPTIONS.copy()
    contexts[0] = (
        moment.scale.key.mode == "minor",
        _SCALES.index(moment.scale.name),
        moment.strength,
        (moment.pitch is not None) + moment.is_struck,
        degree,
        degree_before,
        standing,
        min(2 * moment.chord_beats // moment.metre.beats, 5),
        min(int(8 * expected.match), 7),
        min(tune.rest_beats, 3),
    )
    seen = options[0]
    seen[_INTERVAL], seen[_INTERVAL_1] = _INTERVALS[degree], _INTERVALS[degree_before]
    if moment.chord is not None:
        seen[_MOVE] = (_ROOTS - standing) % 12
        seen[_MOVE, standing], seen[_STAYS, standing] = _NO_NOTE + 1, 1
    heard: Floats = np.array([tune.last_beat, tune.last_bar, tune.song, expected.pitch_classes])
    totals = heard.sum(axis=1, keepdims=True)
    shares = heard[:, _FROM_TONIC[tonic]] / (totals + 1e-6)
    seen[_FITS] = (1 + 5.99 * shares @ _TONES.T) * (totals > 0.05)  # level 0 is silence
    seen[_RAREST] = np.searchsorted(_PRESENCES, shares[2][_TRIADS].min(axis=0))
    return contexts, options
