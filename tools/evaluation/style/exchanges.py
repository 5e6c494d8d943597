"""Cutting cues from tunes, and setting a style's answers beside what really came next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sideman.models.melody.cue import CuePhrase
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.quantising import Beats
from sideman.models.melody.style import Style
from sideman.models.music.performance import Notes
from sideman.tools.corpus.tunes import cue_from

_SHORTEST_CUE, _LONGEST_CUE = 8, 20
_SHORTEST_SEQUEL = 4
_TRIES_PER_CUE = 20


class Exchange(NamedTuple):
    cue: CuePhrase
    played: Notes  # the answer
    answer: Tune
    real: Tune  # the tune's own continuation


def exchanges(style: Style, tunes: Sequence[Tune], count: int, seed: int) -> list[Exchange]:
    """Each cue is answered afresh, with the default controls and the key tracked by its end.

    There are fewer than `count` if the tunes are too short to cut cues from.
    """
    rng = np.random.default_rng(seed)
    made: list[Exchange] = []
    for _ in range(count * _TRIES_PER_CUE):
        tune = tunes[int(rng.integers(len(tunes)))]
        if cut := _two_phrases(tune, rng):
            first, middle, after = cut
            key = int(tune.keys[middle])
            cue = cue_from(tune, first, middle, key)
            played = Improviser(style, int(rng.integers(2**32))).answer(cue)
            answer = _phrase(played, played["onset_s"] / cue.period_s, key)
            real = _phrase(tune.line[middle:after], tune.beats[middle:after], key)
            made.append(Exchange(cue, played, answer, real))
        if len(made) == count:
            break
    return made


def _two_phrases(tune: Tune, rng: np.random.Generator) -> tuple[int, int, int] | None:
    """Where a cue starts and ends, and a sequel about as long ends: each after a longest note."""
    spans = np.diff(tune.beats, append=tune.beats[-1] + 4).round(1)

    def after_longest(start: int, stop: int) -> int:
        window = spans[start:stop]
        return start + int(rng.choice(np.flatnonzero(window == window.max()))) + 1

    start = int(rng.integers(-_SHORTEST_CUE, len(spans)))
    first = 0 if start < 0 else after_longest(start, start + _SHORTEST_CUE)
    if first + _LONGEST_CUE >= len(spans):
        return None
    middle = after_longest(first + _SHORTEST_CUE - 1, first + _LONGEST_CUE)
    cue_beats = tune.beats[middle - 1] - tune.beats[first]
    soonest, latest = np.searchsorted(
        tune.beats, tune.beats[middle] + cue_beats * np.array([0.8, 1.2])
    )
    if soonest >= latest or soonest < middle + _SHORTEST_SEQUEL - 1:
        return None
    return first, middle, after_longest(soonest, latest)


def _phrase(line: Notes, beats: Beats, key: int) -> Tune:
    return Tune(line, beats, np.full(len(line), key), np.zeros(len(line), np.int64))
