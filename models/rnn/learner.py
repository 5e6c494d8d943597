"""Training a network: forward, backward and Adam, on workspaces that are made once.

The loss is the caller's. `Learner` is the interface for Python; a training loop that is itself a
kernel passes `learner.workspace` to `forward`, `find_gradient` and `descend`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.rnn.kernels.backward import backward
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.kernels.layout import Layout, Table
from sideman.models.rnn.network import Network, blank_program

ADAM_DECAYS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
_STRETCH_FRAMES = 24


class Workspace(NamedTuple):
    program: Program
    reverse: Program
    slots: Table
    reverse_slots: Table
    tile_gradients: Floats
    weights: Floats
    moments: Floats  # Adam's running mean of the gradient, and of its square
    steps: NDArray[np.int64]  # one item


class Learner:
    """Trains a copy of `network` on windows of up to `frames` frames of `lanes` sequences."""

    def __init__(self, network: Network, frames: int, lanes: int) -> None:
        self._topology = network.topology
        layout = Layout(network.topology)
        ahead, back = layout.forward(), layout.backward()
        self.workspace = Workspace(
            blank_program(ahead, aligned_zeros(lanes // LANES, frames + 1, layout.rows, LANES)),
            blank_program(back, aligned_zeros(1, _STRETCH_FRAMES + 1, layout.rows, LANES)),
            ahead.slots,
            back.slots,
            aligned_zeros(ahead.slot_count),
            network.weights.copy(),
            aligned_zeros(2, len(network.weights)),
            np.zeros(1, np.int64),
        )
        self._outputs = aligned_zeros(frames, network.topology.outputs, lanes)
        self._frames_run = 0
        self.state = aligned_zeros(layout.rows, lanes)  # zero a lane's column to restart it
        _lay_out_weights(self.workspace)

    @property
    def network(self) -> Network:
        """The network as trained so far."""
        return Network(self._topology, self.workspace.weights.copy())

    def forward(self, inputs: Floats) -> Floats:
        """outputs[frame, node, lane], carrying on from `state`. The next call overwrites them."""
        outputs = self._outputs[: len(inputs)]
        forward(self.workspace.program, inputs, self.state, outputs)
        self._frames_run = len(inputs)
        return outputs

    def backward(self, d_outputs: Floats) -> Floats:
        """The flat gradient, given the loss's derivative by each of the last outputs."""
        if d_outputs.shape != self._outputs[: self._frames_run].shape:
            raise ValueError("d_outputs must have the shape of the last outputs")
        gradient = np.empty_like(self.workspace.weights)
        find_gradient(self.workspace, np.ascontiguousarray(d_outputs, np.float32), gradient)
        return gradient

    def step(
        self, gradient: Floats, rate: float, max_norm: float = 1.0, weight_decay: float = 0.0
    ) -> float:
        """One step of Adam. Returns the gradient's norm before clipping."""
        if gradient.shape != self.workspace.weights.shape:
            raise ValueError("the gradient must have the shape of the weights")
        return descend(self.workspace, gradient, float(rate), float(max_norm), float(weight_decay))


@kernel
def find_gradient(workspace: Workspace, d_outputs: Floats, gradient: Floats) -> None:
    slots, tile_gradients = workspace.slots, workspace.tile_gradients
    backward(workspace.program, workspace.reverse, d_outputs, tile_gradients)
    for i in range(len(gradient)):
        gradient[i] = tile_gradients[slots[i]]


@kernel
def descend(
    workspace: Workspace, gradient: Floats, rate: float, max_norm: float, weight_decay: float
) -> float:
    """Adam with decoupled weight decay, on a clipped gradient. One that overflowed is skipped."""
    weights, means, squares = workspace.weights, workspace.moments[0], workspace.moments[1]
    norm = 0.0
    for i in range(len(gradient)):
        norm += np.float64(gradient[i]) * gradient[i]
    norm = math.sqrt(norm)
    if not math.isfinite(norm):
        return norm
    workspace.steps[0] += 1
    steps, (decay, square_decay) = workspace.steps[0], ADAM_DECAYS
    clip = max_norm / max(norm, max_norm)
    step_size, unbias = rate / (1 - decay**steps), 1 / (1 - square_decay**steps)
    for i in range(len(weights)):
        clipped = clip * gradient[i]
        mean = decay * means[i] + (1 - decay) * clipped
        square = square_decay * squares[i] + (1 - square_decay) * clipped * clipped
        means[i], squares[i] = mean, square
        step = step_size * mean / (np.sqrt(square * unbias) + ADAM_EPSILON)
        weights[i] -= step + rate * weight_decay * weights[i]
    _lay_out_weights(workspace)
    return norm


@kernel
def _lay_out_weights(workspace: Workspace) -> None:
    weights, slots, reverse_slots = workspace.weights, workspace.slots, workspace.reverse_slots
    ahead, back = workspace.program.weights, workspace.reverse.weights
    for i in range(len(weights)):
        ahead[slots[i]] = back[reverse_slots[i]] = weights[i]
