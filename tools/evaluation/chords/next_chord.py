"""How often the triad at each bar line is foretold. A chord counts as minor if its third is."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Library
from sideman.models.listening.chords.forecast import BEAT, beat_examples
from sideman.models.listening.chords.form import UNHEARD, chord_code
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import ChordChange

_INTO_BEAT = 0.3  # so that a label which starts a little late still counts for its beat


class NextChordScores(msgspec.Struct, frozen=True):
    """Given the true chords and bars before it. Each is a mean over pieces."""

    sideman: float
    no_change: float
    longest_match: float  # what followed the longest earlier match of the last bars' chords


def beats_of(chords: Sequence[ChordChange], beat_map: BeatMap) -> NDArray[np.void]:
    """A BEAT for each beat from the first chord on."""
    times_s = beat_map.seconds_at(np.arange(len(beat_map.times_s)) + _INTO_BEAT)
    codes = np.array([UNHEARD, *(chord_code(chord) for _, chord in chords)])
    beats = np.zeros(len(times_s), BEAT)
    beats["code"] = codes[np.searchsorted([time_s for time_s, _ in chords], times_s)]
    beats["place"], beats["bar_beats"] = beat_map.places, [one.beats for one in beat_map.metres]
    return beats[np.argmax(beats["code"] != UNHEARD) :]


def score_next_chord(library: Library, songs: Iterable[NDArray[np.void]]) -> NextChordScores | None:
    """None if no song has two bars with chords."""
    rows = []
    for beats in songs:
        seen = beat_examples(beats, library)
        bar_lines = np.flatnonzero((beats["place"] == 1) & (beats["code"] != UNHEARD))
        if len(asked := bar_lines[bar_lines > 0]):
            guesses = (
                library.scores(seen).argmax(axis=1)[asked],
                seen.truths[asked - 1],
                _after_longest_match(seen.truths[bar_lines])[-len(asked) :],
            )
            rows.append([np.mean(guess == seen.truths[asked]) for guess in guesses])
    return NextChordScores(*np.mean(rows, axis=0).tolist()) if rows else None


def _after_longest_match(triads: NDArray[np.int64]) -> NDArray[np.int64]:
    guesses, runs = np.full(len(triads), UNHEARD), np.zeros(len(triads), np.int64)
    for bar in range(1, len(triads)):
        earlier = triads[bar - 1 :: -1]
        guesses[bar] = earlier[runs[:bar].argmax()]
        runs[:bar] = (runs[:bar] + 1) * (earlier == triads[bar])
    return guesses
