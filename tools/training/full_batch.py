"""Training on one batch that holds all the data, with every epoch inside a single kernel."""

from typing import NamedTuple

import numpy as np

from sideman.models.jit import kernel
from sideman.models.rnn.kernels.forward import forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros, load, store
from sideman.models.rnn.learner import Learner, Workspace, descend, find_gradient
from sideman.models.rnn.network import Network

LEARNING_RATE = 0.01  # of 0.003, 0.01 and 0.03, the one with the lowest median training error
MAX_GRADIENT_NORM = 1.0


class FullBatch(NamedTuple):
    """Windows of sequences side by side. Arrays are [frame, node, lane]."""

    inputs: Floats
    targets: Floats
    shares: Floats  # each frame's share of the loss; 0 where a window is padded
    continues: Floats  # 1 for each lane that carries on the sequence of the lane before


def train(network: Network, batch: FullBatch, epochs: int) -> Network:
    frames, _, lanes = batch.inputs.shape
    learner = Learner(network, frames, lanes)
    _fit(learner.workspace, batch, learner.state, aligned_zeros(*batch.targets.shape), epochs)
    return learner.network


@kernel
def _fit(
    workspace: Workspace, batch: FullBatch, state: Floats, outputs: Floats, epochs: int
) -> None:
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
