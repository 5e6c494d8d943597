"""Telling the melody from the accompaniment, as it is played. Files go by the same rule.

The notes of a chord arrive one by one, so a note is judged TOGETHER_S after the first of its
strike. A strike holds at most one note of the melody, besides grace notes that are already over.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.listening.hand_features import (
    FEATURE_COUNT,
    NOTES_RECALLED,
    describe,
)
from sideman.models.listening.hand_features import TOGETHER_S as TOGETHER_S
from sideman.models.music.performance import NOTE, Notes, Performance
from sideman.models.rnn.kernels.forward import forward
from sideman.models.rnn.kernels.lanes import LANES, aligned_zeros
from sideman.models.rnn.network import Network

_NOTES_AT_ONCE = 256
_LARGEST_STRIKE = 128  # notes; a flood of more is judged in pieces
_LEGATO_S = 0.09  # how long a finger may linger on the note before
_MELODY_NAME = re.compile(r"melod|vocal|voice|\blead\b|\bsolo\b|soprano", re.IGNORECASE)


class JudgedNote(NamedTuple):
    onset_s: float
    pitch: int
    velocity: int
    is_melody: bool


def load_hands_network(path: Path) -> Network:
    network = Network.load(path, "hands")
    if (network.topology.inputs, network.topology.outputs) != (FEATURE_COUNT, 1):
        raise SidemanError(f"{path} cannot find a melody; make one with `sideman train hands`.")
    return network


class Hands:
    """Each method that takes a time returns the notes judged by then, in the order played."""

    def __init__(self, network: Network) -> None:
        self.wake_s = math.inf  # when the notes that wait will be judged
        self._judge = _MelodyJudge(network)
        self._notes = np.zeros(NOTES_RECALLED + _LARGEST_STRIKE, NOTE)
        self._judged = self._count = 0

    def press(self, time_s: float, pitch: int, velocity: int) -> list[JudgedNote]:
        judged = self.release(time_s, pitch)
        if self._count == len(self._notes):
            judged += self.advance(math.inf)
        self._notes[self._count] = time_s, math.inf, pitch, velocity, 0
        self._count += 1
        self.wake_s = min(self.wake_s, time_s + TOGETHER_S)
        return judged

    def release(self, time_s: float, pitch: int) -> list[JudgedNote]:
        judged, notes = self.advance(time_s), self._notes[: self._count]
        releases_s = notes["release_s"]
        releases_s[(notes["pitch"] == pitch) & (releases_s == math.inf)] = time_s
        return judged

    def advance(self, time_s: float) -> list[JudgedNote]:
        if time_s < self.wake_s or self._judged == self._count:
            return []
        notes = self._notes[: self._count]
        verdicts = self._judge.in_melody(notes, self._judged).tolist()
        judged = [
            JudgedNote(onset_s, pitch, velocity, is_melody)
            for (onset_s, _, pitch, velocity, _), is_melody in zip(
                notes[self._judged :].tolist(), verdicts, strict=True
            )
        ]
        self._judged = self._count = min(len(notes), NOTES_RECALLED)
        self._notes[: self._count], self.wake_s = notes[-NOTES_RECALLED:], math.inf
        return judged

    def new_song(self) -> None:
        """Forget the notes that were judged. Those that wait are the new song's first."""
        waiting = self._notes[self._judged : self._count]
        self._notes[: len(waiting)], self._judged, self._count = waiting, 0, len(waiting)
        self._judge.state[:] = 0.0


class _MelodyJudge:
    def __init__(self, network: Network) -> None:
        self._program = network.new_program()
        self._inputs = aligned_zeros(_NOTES_AT_ONCE, FEATURE_COUNT, LANES)
        self._scores = aligned_zeros(_NOTES_AT_ONCE, 1, LANES)
        self.state = network.new_state()

    def in_melody(self, notes: Notes, first: int) -> NDArray[np.bool_]:
        """For the notes from `first` on, which follow those that it has judged."""
        kept = np.zeros(len(notes) - first, np.bool_)
        best_strike, best, best_score = -1, 0, 0.0
        done = first
        while done < len(notes):
            described = describe(notes, done, _NOTES_AT_ONCE)
            done += len(described)
            for (index, strike, is_over), score in zip(
                described[["note", "strike", "is_over"]].tolist(),
                self._scored(described["values"]),
                strict=True,
            ):
                if score > 0 and is_over:
                    kept[index - first] = True
                elif score > (best_score if strike == best_strike else 0):
                    kept[best] &= strike != best_strike
                    best_strike, best, best_score = strike, index - first, score
                    kept[best] = True
        return kept

    def _scored(self, values: NDArray[np.float32]) -> list[float]:
        """Each note's log odds of being in the melody."""
        scores: list[float] = []
        for start in range(0, len(values), _NOTES_AT_ONCE):
            count = min(len(values) - start, _NOTES_AT_ONCE)
            self._inputs[:count, :, 0] = values[start : start + count]
            forward(self._program, self._inputs[:count], self.state, self._scores[:count])
            scores += self._scores[:count, 0, 0].tolist()
        return scores


def in_melody(notes: Notes, network: Network) -> NDArray[np.bool_]:
    """What `Hands` would say of each note, played on one keyboard."""
    return _MelodyJudge(network).in_melody(notes, 0)


def melody_mask(performance: Performance, network: Network) -> NDArray[np.bool_]:
    """Which notes are the tune: the melody of the part that is most like one.

    A part that plays one note at a time is a line as it stands. In a part that is named as the
    tune, or a piece in which no melody is heard, the top line is taken.
    """
    notes = performance.notes
    best, best_merit = np.zeros(len(notes), np.bool_), -np.inf
    for part in np.unique(notes["part"]):
        mask = notes["part"] == part
        played = notes[mask]
        named = any(map(_MELODY_NAME.search, performance.part_names[part : part + 1]))
        line, is_heard = _on_top(played), True
        if not (named or is_single_line(played)):
            heard = in_melody(played, network)
            is_heard = heard.sum() > line.sum() / 8
            line = heard if is_heard else line
        mask[mask] = line
        merit = _merit(played[line], line.mean(), performance.end_s) + 10 * named + is_heard
        if merit > best_merit:
            best, best_merit = mask, merit
    return best


def top_line(notes: Notes) -> Notes:
    """The highest note of each strike, such as of a right hand above a split."""
    return notes[_on_top(notes)]


def is_single_line(notes: Notes) -> bool:
    """Whether hardly any note sounds on through the next, beyond a finger's legato."""
    lengths_s = notes["release_s"] - notes["onset_s"]
    overlaps_s = np.minimum(notes["release_s"][:-1], notes["release_s"][1:]) - notes["onset_s"][1:]
    is_shared = (overlaps_s > np.maximum(_LEGATO_S, 0.6 * lengths_s[1:])) | _joins_strike(notes)
    return bool(is_shared.sum() <= len(notes) // 50)


def _on_top(notes: Notes) -> NDArray[np.bool_]:
    strikes = np.append(0, np.cumsum(~_joins_strike(notes)))[: len(notes)]
    order = np.lexsort((notes["pitch"], strikes))
    kept = np.zeros(len(notes), np.bool_)
    kept[order] = np.diff(strikes, append=len(notes)) > 0
    return kept


def _joins_strike(notes: Notes) -> NDArray[np.bool_]:
    """For each note but the first. A grace note ends as the next begins; a chord sounds on."""
    apart_s = np.diff(notes["onset_s"])
    overlaps_s = notes["release_s"][:-1] - notes["onset_s"][1:]
    return np.asarray((apart_s < TOGETHER_S) & (overlaps_s >= apart_s))


def _merit(line: Notes, single_share: float, piece_s: float) -> float:
    """A tune is high, single, present for much of the piece, and moves by small steps."""
    moves = np.abs(np.diff(line["pitch"]))
    stepwise = np.count_nonzero((moves > 0) & (moves <= 4)) / len(line)
    sounding_s = np.minimum(np.diff(line["onset_s"]), 2.0).sum()
    height = min(line["pitch"].mean(), 74) / 12
    # In semitones. Below these floors a part is no more like a tune, only more like a drone.
    leaping, roaming = (
        max(np.minimum(moves, 12).sum() / len(line), 2.4),
        max(line["pitch"].std(), 4),
    )
    presence = np.log(0.01 + sounding_s / (piece_s + 1))
    return float(height + 2 * single_share + 2 * stepwise + presence - (leaping + roaming) / 4)
