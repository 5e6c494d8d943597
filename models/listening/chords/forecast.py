"""Foretelling chords: a hypernetwork weighs the habits of harmony against this song's repeats."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sideman.models.files.model_file import Card, damaged, read_model, write_model
from sideman.models.hypernetwork.library import (
    Layout,
    Library,
    match,
    read_genome,
    room_for_matches,
    softmax,
    vote,
)
from sideman.models.hypernetwork.views import Examples, Floats, Integers, Values
from sideman.models.jit import kernel
from sideman.models.listening.chords.form import (
    BEATS_RECALLED,
    FORM,
    TRIADS,
    UNHEARD,
    VIEWS,
    Form,
    add_beat,
    chord_code,
    coded_chord,
    see_beat,
    triad_of,
)
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.keys import Key
from sideman.models.music.timeline import Metre

FOUNDERS = read_genome(
    VIEWS,
    """
0.1 place held held-before stays, place bar held stays, place sevenths quality move
0.1 place quality inversion move, last-move quality move, place last-degree degree
0.1 earlier-degree last-degree degree, sevenths last-degree degree, place bar degree
0.1 place bar from-first, place age use stays, place best-run run stays, age best-record record
0.1 best-run short-vote stays, best-run recent-vote, best-record age long-vote, run record
0.1 best-run sequence stays, place age near-bars, age far-bars, bar age loop, best-run loop
0.1 run recent-vote long-vote, place held quality stays, best-run near-bars stays
0.1 sevenths best-record run, sevenths best-run long-vote, held sevenths last-move move
""",
)
BEAT = np.dtype([("place", "i8"), ("bar_beats", "i8"), ("code", "i8"), ("probability", "f8")])

_BARS_TO_NEXT_CHANGE = 4


@dataclass(frozen=True, eq=False)
class Progressions:
    card: Card
    library: Library

    @classmethod
    def load(cls, path: Path) -> Self:
        card, arrays = read_model(path, "progressions")
        try:
            return cls(card, Library.from_arrays(VIEWS, "chord", arrays))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, path: Path) -> None:
        write_model(path, self.card, self.library.to_arrays("chord"))


class Expected(NamedTuple):
    chords: list[PlannedChord]  # the changes, the first at beat 0
    confidence: float  # the mean, over its beats, of the probability of being right so far


class ChordForecast:
    """Tell it of every beat, in order. Beats before the song's first chord count for nothing."""

    def __init__(self, progressions: Progressions) -> None:
        self._library = progressions.library
        self._views = VIEWS.blank(1, TRIADS)
        self.count_from(1, Metre())
        self.new_song()

    def new_song(self) -> None:
        self._form = np.zeros(1, FORM)

    def hear(self, place: int, metre: Metre, chord: Chord | None) -> None:
        """With no chord, as while the player rests, the form goes on as it was expected to."""
        self.count_from(place + 1, metre)
        self._go_through(self._form, np.array([(place, metre.beats, chord_code(chord), 1)], BEAT))

    def count_from(self, place: int, metre: Metre) -> None:
        """Give the place of the first beat not yet heard, if the bar line has moved."""
        self._place, self._metre = place, metre

    def expect(self, beats: int, key: Key | None = None, after_beats: int = 0) -> Expected:
        """So many beats, from the first that is not yet heard or from `after_beats` later.

        Before any chord is heard, it expects the tonic of `key`, with no confidence.
        """
        if not self._form["beats"][0] or beats < 1:
            tonic = coded_chord(key.index) if key else None
            return Expected([PlannedChord(0.0, tonic)], 0.0)
        coming = self._coming(after_beats + beats)
        codes = coming["code"][after_beats:].tolist()
        chords = [
            PlannedChord(float(beat), coded_chord(code))
            for beat, code in enumerate(codes)
            if beat == 0 or code != codes[beat - 1]
        ]
        return Expected(chords, float(coming["probability"][after_beats:].sum()) / beats)

    def next_change(self, present: Chord | None) -> Chord | None:
        """The first chord expected on another triad than `present`, within four bars."""
        if present is None or not self._form["beats"][0]:
            return None
        codes = self._coming(_BARS_TO_NEXT_CHANGE * self._metre.beats, chord_code(present))["code"]
        now = triad_of(chord_code(present))
        return next((coded_chord(code) for code in codes.tolist() if triad_of(code) != now), None)

    def _coming(self, count: int, first_code: int = UNHEARD) -> NDArray[np.void]:
        coming, bar_beats = np.empty(count, BEAT), self._metre.beats
        coming["place"] = np.arange(self._place - 1, self._place - 1 + count) % bar_beats + 1
        coming["bar_beats"], coming["code"], coming["code"][0] = bar_beats, UNHEARD, first_code
        self._go_through(self._form.copy(), coming)
        return coming

    def _go_through(self, form: NDArray[np.void], beats: NDArray[np.void]) -> None:
        _go_through(form, beats, self._library.layout, self._library.weights, *self._views)


def beat_examples(beats: NDArray[np.void], library: Library) -> Examples:
    """The views of each BEAT of a song, knowing only those before it; blank until its first chord.

    The library's guesses stand in for chords that are unheard, whose truth is then the guess.
    """
    contexts, options = VIEWS.blank(len(beats), TRIADS)
    beats = beats.copy()
    _go_through(np.zeros(1, FORM), beats, library.layout, library.weights, contexts, options)
    truths: Integers = np.array([triad_of(code) for code in beats["code"].tolist()], np.int64)
    return Examples(contexts, options, truths)


@kernel
def _go_through(
    forms: Any, beats: Any, layout: Layout, weights: Floats, contexts: Values, options: Values
) -> None:
    """Add beats to the one form, guessing the unheard. Views are kept for as many as have room."""
    form, so_far = forms[0], 1.0
    matched, scores = room_for_matches(layout, TRIADS), np.empty(TRIADS, np.float32)
    for index in range(len(beats)):
        beat, row = beats[index], min(index, len(contexts) - 1)
        is_guess = beat.code == UNHEARD
        if form.beats:
            see_beat(form, beat.place, beat.bar_beats, contexts[row], options[row])
        elif is_guess:
            continue
        if is_guess:
            scores[:] = 0.0
            match(layout, contexts[row], options[row], matched)
            vote(weights, matched, scores)
            softmax(scores)
            best = form.triads[0] + 0
            for triad in range(TRIADS):
                best = triad if scores[triad] > scores[best] else best
            beat.code, so_far = _in_full(form, best, beat.place), so_far * scores[best]
        beat.probability = so_far
        add_beat(form, beat.place, beat.code, is_guess)


@kernel
def _in_full(form: Form, triad: int, place: int) -> Any:
    """A triad's code, with the seventh and the bass that it had at this point in the form."""
    code, best = form.latest[triad] - 1 if form.latest[triad] else triad, 0.5
    if triad == form.triads[0] and place != 1:
        return code
    for back in range(min(form.beats, BEATS_RECALLED)):
        if form.triads[back] == triad and form.places[back] == place and form.recent[back] > best:
            code, best = form.codes[back], form.recent[back]
    return code
