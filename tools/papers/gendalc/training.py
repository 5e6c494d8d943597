"""The paper's training and measure: fit a network to major or minor, then count frames wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sideman.models.rnn.evolution import Score
from sideman.models.rnn.kernels.lanes import LANES, aligned_zeros
from sideman.models.rnn.network import Network
from sideman.tools.papers.gendalc.songs import PITCH_CLASSES, Song
from sideman.tools.training.full_batch import FullBatch, train

_LONGEST_WINDOW_FRAMES = 96


def training_batch(songs: Sequence[Song], leak_frames: int) -> FullBatch:
    """Songs cut into the shortest windows that fit in whole vectors, so that few lanes idle."""
    lengths = np.array([len(song) for song in songs])

    def vectors_needed(window: int) -> int:
        return int(np.ceil(np.ceil(lengths / window).sum() / LANES))

    fewest = vectors_needed(_LONGEST_WINDOW_FRAMES)
    window = next(n for n in range(1, _LONGEST_WINDOW_FRAMES + 1) if vectors_needed(n) == fewest)
    return _batch(songs, leak_frames, window)


class Exam:
    """Whole songs, each heard from silence."""

    def __init__(self, songs: Sequence[Song], leak_frames: int) -> None:
        by_length = sorted(songs, key=len, reverse=True)
        groups = (by_length[first : first + LANES] for first in range(0, len(songs), LANES))
        self._batches = [_batch(group, leak_frames, len(group[0])) for group in groups]
        self.frames = sum(map(len, songs))

    def frames_wrong(self, network: Network) -> int:
        return sum(
            int(np.sum(((network.run(inputs) >= 0.5) != targets) & (shares > 0)))
            for inputs, targets, shares, _ in self._batches
        )


@dataclass(frozen=True)
class ModeFitness:
    """The share of an exam's frames that a network gets wrong once it is trained."""

    batch: FullBatch
    exam: Exam
    epochs: int

    def __call__(self, network: Network) -> Score:
        trained = train(network, self.batch, self.epochs)
        return Score(self.exam.frames_wrong(trained) / self.exam.frames, trained)


def _batch(songs: Sequence[Song], leak_frames: int, window: int) -> FullBatch:
    lanes = LANES * -(-sum(-(-len(song) // window) for song in songs) // LANES)
    inputs, targets, shares = (aligned_zeros(window, n, lanes) for n in (PITCH_CLASSES, 1, 1))
    continues, lane = aligned_zeros(lanes), 0
    share = 1 / sum(map(len, songs))
    for song in songs:
        heard = song.inputs(leak_frames)
        for start in range(0, len(song), window):
            length = min(window, len(song) - start)
            inputs[:length, :, lane] = heard[start : start + length]
            targets[:length, 0, lane] = song.is_major[start : start + length]
            shares[:length, 0, lane] = share
            continues[lane] = start > 0
            lane += 1
    return FullBatch(inputs, targets, shares, continues)
