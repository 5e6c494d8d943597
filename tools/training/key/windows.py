"""Endless training windows: varied pieces, played in sets and framed by the live code."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.key.frames import FRAME, Frames
from sideman.models.listening.key.framing import Framer
from sideman.models.listening.time.tracker import NEW_SONG_SILENCE_S, TimeTracker
from sideman.tools.corpus.labelled import KEY, Labelled, Labels, one_after_another
from sideman.tools.synthetic.phrases import traded
from sideman.tools.synthetic.variations import varied
from sideman.trained.time_network import time_network

_TRADING = 0.12  # of the sets
_SONGS_IN_A_SET = (1,) * 14 + (2, 2, 3)
_LIFT_FRAMES, _LIFT_WEIGHT = 16, 4.0
_LOG_GAPS = math.log(0.5), math.log(NEW_SONG_SILENCE_S)  # longer ones need no learning


class Source(NamedTuple):
    pieces: Sequence[Labelled]
    share: float  # how often a piece is drawn from here, against the other sources


class Window(NamedTuple):
    frames: Frames
    labels: Labels
    weights: NDArray[np.float64]  # how much each frame counts in the loss
    is_fresh: bool  # whether the network starts it having heard nothing


def with_heard_beat(piece: Labelled) -> Labelled:
    """Hearing the beat costs more than learning the key, so it is heard once and then retimed."""
    pulses = TimeTracker(time_network()).hear(piece.performance.messages(), np.inf).pulses.copy()
    beats = np.round((pulses["time_s"] - pulses["beat_s"]) / pulses["period_s"])
    pulses["beat_s"] += beats * pulses["period_s"]  # the nearest, so that rubato can move it
    return replace(piece, pulses=pulses)


def frames_of(piece: Labelled) -> Frames:
    batches = Framer().hear(piece.performance.messages(), np.inf, piece.pulses)
    return np.concatenate(list(batches), dtype=FRAME)


def windows(sources: Sequence[Source], length: int, rng: np.random.Generator) -> Iterator[Window]:
    """One player's evening, in windows of `length` frames that follow on from each other."""
    shares = np.cumsum([source.share for source in sources])

    def draw() -> Labelled:
        pieces = sources[int(shares.searchsorted(rng.uniform(0, shares[-1])))].pieces
        return pieces[int(rng.integers(len(pieces)))]

    while True:
        if rng.random() < _TRADING:
            played = traded(draw, rng)
        else:
            count = rng.choice(_SONGS_IN_A_SET)
            # The network hears every key alike, but not how one song's key lies to the last one's.
            songs = [varied(draw(), rng).transposed(int(rng.integers(-5, 7))) for _ in range(count)]
            played = one_after_another(songs, np.exp(rng.uniform(*_LOG_GAPS, count)))
        frames = frames_of(played)
        # A last window that would be mostly empty costs more time than it teaches.
        padded = np.zeros(max(int(len(frames) / length + 0.3), 1) * length, FRAME)
        heard = min(len(frames), len(padded))
        padded[:heard] = frames[:heard]
        labels = played.labels_at(padded["end_s"])
        weights = _weights(labels[:, KEY]) * (np.arange(len(padded)) < heard)
        for start in range(0, len(padded), length):
            span = slice(start, start + length)
            yield Window(padded[span], labels[span], weights[span], start == 0)


def _weights(keys: NDArray[np.int64]) -> NDArray[np.float64]:
    """A lift by a step comes once in a song, but a player hears every moment that it is missed."""
    weights, (modes, tonics) = np.ones(len(keys)), np.divmod(keys, 12)
    steps = np.diff(tonics) % 12
    for lift in np.flatnonzero((np.diff(modes) == 0) & (steps >= 1) & (steps <= 2)) + 1:
        weights[lift : lift + _LIFT_FRAMES] = _LIFT_WEIGHT
    return weights
