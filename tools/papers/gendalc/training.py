"""The paper's training and measure: fit a network to major or minor, then count frames wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sideman.models.jit import kernel
from sideman.models.rnn.evolution import Score
from sideman.models.rnn.kernels.forward import forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros, load, store
from sideman.models.rnn.learner import Learner, Workspace, descend, find_gradient
from sideman.models.rnn.network import Network
from sideman.tools.papers.gendalc.songs import PITCH_CLASSES, Song

LEARNING_RATE = 0.01  # of 0.003, 0.01 and 0.03, the one with the lowest median training error
MAX_GRADIENT_NORM = 1.0
_LONGEST_WINDOW_FRAMES = 96


class Batch(NamedTuple):
    """Windows of songs side by side. Arrays are [frame, node, lane]."""

    inputs: Floats
    targets: Floats  # 1 for major, 0 for minor
    shares: Floats  # each frame's share of the loss; 0 where a window is padded
    continues: Floats  # 1 for each lane that carries on the song of the lane before


def training_batch(songs: Sequence[Song], leak_frames: int) -> Batch:
    """Songs cut into the shortest windows that fit in whole vectors, so that few lanes idle."""
    lengths = np.array([len(song) for song in songs])

    def vectors_needed(window: int) -> int:
        return int(np.ceil(np.ceil(lengths / window).sum() / LANES))

    fewest = vectors_needed(_LONGEST_WINDOW_FRAMES)
    window = next(n for n in range(1, _LONGEST_WINDOW_FRAMES + 1) if vectors_needed(n) == fewest)
    return _batch(songs, leak_frames, window)


def train(network: Network, batch: Batch, epochs: int) -> Network:
    frames, _, lanes = batch.inputs.shape
    learner = Learner(network, frames, lanes)
    _fit(learner.workspace, batch, learner.state, aligned_zeros(*batch.targets.shape), epochs)
    return learner.network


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

    batch: Batch
    exam: Exam
    epochs: int

    def __call__(self, network: Network) -> Score:
        trained = train(network, self.batch, self.epochs)
        return Score(self.exam.frames_wrong(trained) / self.exam.frames, trained)


def _batch(songs: Sequence[Song], leak_frames: int, window: int) -> Batch:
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
    return Batch(inputs, targets, shares, continues)


@kernel
def _fit(workspace: Workspace, batch: Batch, state: Floats, outputs: Floats, epochs: int) -> None:
    """Descend on the mean squared error, once an epoch."""
    inputs, targets, shares, continues = batch
    gradient, lanes = np.empty_like(workspace.weights), len(continues)
    for _ in range(epochs):
        forward(workspace.program, inputs, state, outputs)
        for at in range(0, outputs.size, LANES):
            store(outputs, at, 2.0 * load(shares, at) * (load(outputs, at) - load(targets, at)))
        find_gradient(workspace, outputs, gradient)
        descend(workspace, gradient, LEARNING_RATE, MAX_GRADIENT_NORM, 0.0)
        # Each window will start where the lane before it has just ended. Row 0 is only the bias.
        for lane in range(lanes - LANES, -1, -LANES):
            for at in range(state.size - lanes + lane, lane, -lanes):
                store(state, at, load(continues, lane) * load(state, at - 1))
