"""The melody so far, beat by beat, and what it will do next if it repeats itself."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sideman.models.hypernetwork.views import Floats
from sideman.models.music.timeline import PlannedNote

_MEMORY_BEATS = 320
_MATCH_FADE = 0.85  # a beat, so that a match is about two bars long
_SHARPNESS = 2.5
_SHARED_REST = 0.4  # two silent beats are this alike, where two of the same notes are 1
_SAME_NOTE = 1.5  # what it adds to a match that the note now struck came then too
_WHOLE_BARS = 0.4  # and that it lies whole bars back, and again that it lies whole pairs back
_BAR_FADE, _SONG_FADE = 0.65, 0.97


class Expectation(NamedTuple):
    pitch_classes: Floats  # the share of the coming time that each will sound for
    match: float  # how well the best earlier passage matches, from 0 to 1


def beat_contents(notes: Iterable[PlannedNote], beat: float) -> Floats:
    """For each half of a beat and each pitch class, the share of it that the melody sounds."""
    halves = np.zeros((2, 12), np.float32)
    for note in notes:
        if note.release_beats <= beat:
            continue
        for half in range(2):
            start = beat + half / 2
            shared = min(note.release_beats, start + 0.5) - max(note.onset_beats, start)
            if shared > 0:
                halves[half, note.pitch % 12] += 2 * shared
    return halves


class TuneMemory:
    def __init__(self) -> None:
        self.last_beat: Floats = np.zeros(12, np.float32)
        self.last_bar: Floats = np.zeros(12, np.float32)
        self.song: Floats = np.zeros(12, np.float32)
        self.rest_beats = 0
        # Row k of each is for the beat k + 1 beats ago.
        self._shares = np.zeros((_MEMORY_BEATS, 12), np.float32)
        self._shapes = np.zeros((_MEMORY_BEATS, 25), np.float32)
        self._matches = np.zeros(_MEMORY_BEATS, np.float32)

    def add_beat(self, halves: Floats) -> None:
        self.last_beat = (halves[0] + halves[1]) / 2
        is_rest = not self.last_beat.any()
        self.rest_beats = self.rest_beats + 1 if is_rest else 0
        self.last_bar = _BAR_FADE * self.last_bar + self.last_beat
        self.song = self.song if is_rest else _SONG_FADE * self.song + self.last_beat
        shape = np.zeros(25, np.float32)
        if is_rest:
            shape[24] = _SHARED_REST**0.5
        else:
            shape[:24] = halves.ravel() / math.sqrt(np.vdot(halves, halves))
        self._matches = _MATCH_FADE * self._matches + self._shapes @ shape
        self._shares[1:], self._shapes[1:] = self._shares[:-1], self._shapes[:-1]
        self._shares[0], self._shapes[0] = self.last_beat, shape

    def expect(self, beats: int, bar_beats: int, struck: int | None) -> Expectation:
        """What followed the passages most like the last two bars and the note now struck."""
        matches = self._matches.copy()
        if struck is not None:
            matches += _SAME_NOTE * self._shapes[:, struck % 12]
        matches[bar_beats - 1 :: bar_beats] += _WHOLE_BARS
        matches[2 * bar_beats - 1 :: 2 * bar_beats] += _WHOLE_BARS
        matches = matches[beats - 1 :]
        best = float(matches.max())
        weights = np.exp(_SHARPNESS * (matches - best))
        coming = weights @ self._shares[beats - 1 :]
        for ahead in range(1, beats):
            coming += weights @ self._shares[beats - 1 - ahead : -ahead]
        most = 1 / (1 - _MATCH_FADE) + _SAME_NOTE + 2 * _WHOLE_BARS
        return Expectation(coming / (beats * weights.sum()), best / most)
