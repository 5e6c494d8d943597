"""Endless training windows: varied pieces, played in sets and framed by the live code."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.key.frames import FRAME, Frames
from sideman.models.listening.key.framing import Framer
from sideman.models.listening.time.tracker import NEW_SONG_SILENCE_S, TimeTracker
from sideman.tools.corpus.labelled import Labelled, one_after_another
from sideman.tools.synthetic.variations import varied
from sideman.trained.time_network import time_network

_SONGS_IN_A_SET = (1,) * 10 + (2, 2, 2, 4)
_LOG_GAPS = math.log(0.5), math.log(NEW_SONG_SILENCE_S)  # longer ones need no learning


class Source(NamedTuple):
    pieces: Sequence[Labelled]
    share: float  # how often a piece is drawn from here, against the other sources


class Window(NamedTuple):
    frames: Frames
    keys: NDArray[np.int64]
    weights: NDArray[np.float64]  # how much each frame counts in the loss
    is_fresh: bool  # whether the network starts it having heard nothing


def frames_of(piece: Labelled) -> Frames:
    messages = piece.performance.messages()
    pulses = TimeTracker(time_network()).hear(messages, np.inf).pulses
    return np.concatenate(list(Framer().hear(messages, np.inf, pulses)), dtype=FRAME)


def windows(sources: Sequence[Source], length: int, rng: np.random.Generator) -> Iterator[Window]:
    """One player's evening, in windows of `length` frames that follow on from each other."""
    shares = np.array([source.share for source in sources])
    while True:
        count = rng.choice(_SONGS_IN_A_SET)
        drawn = [
            sources[i].pieces for i in rng.choice(len(sources), count, p=shares / shares.sum())
        ]
        # The network hears every key alike, but not how one song's key lies to the last one's.
        songs = [
            varied(pieces[rng.integers(len(pieces))], rng).transposed(int(rng.integers(-5, 7)))
            for pieces in drawn
        ]
        gaps_s = np.exp(rng.uniform(*_LOG_GAPS, count))
        played = one_after_another(songs, gaps_s)
        frames = frames_of(played)
        # A last window that would be mostly empty costs more time than it teaches.
        padded = np.zeros(max(round(len(frames) / length), 1) * length, FRAME)
        heard = min(len(frames), len(padded))
        padded[:heard] = frames[:heard]
        keys, weights = played.keys_at(padded["end_s"]), np.arange(len(padded)) < heard
        for start in range(0, len(padded), length):
            span = slice(start, start + length)
            yield Window(padded[span], keys[span], weights[span].astype(float), start == 0)
