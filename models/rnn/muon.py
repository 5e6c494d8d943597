"""Muon (Jordan et al., 2024): momentum for each hidden layer's matrix, made orthogonal.

Every direction in a matrix then learns at one rate. On the tracker, it reaches a given loss in far
fewer steps than Adam, which is left the biases and the output layer.
"""

from itertools import groupby

import numpy as np

from sideman.models.rnn.kernels.lanes import Floats
from sideman.models.rnn.learner import Learner
from sideman.models.rnn.topology import BIAS, OUTPUT

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # a quintic that drives singular values towards 1
_ADAM_STEP_SIZE = 0.2  # the typical size of an Adam update, so that one rate suits both


class Muon:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.momentum = np.zeros_like(learner.workspace.weights)
        self._matrices = []
        hidden = (
            block
            for block in learner.network.topology.blocks()
            if block.link.source != BIAS and block.layer.name != OUTPUT
        )
        for (layer, _), run in groupby(hidden, lambda block: (block.layer, block.is_gate)):
            spans = [block.span for block in run]
            self._matrices.append((slice(spans[0].start, spans[-1].stop), layer.size))

    def step(self, gradient: Floats, rate: float, weight_decay: float) -> None:
        with np.errstate(over="ignore"):  # a gradient that has exploded is skipped
            norm = np.linalg.norm(gradient)
        if not np.isfinite(norm):
            return
        gradient = gradient / max(norm, np.float32(1.0))
        self.momentum = _MOMENTUM * self.momentum + gradient
        ahead = gradient + _MOMENTUM * self.momentum
        for span, columns in self._matrices:
            direction = _orthogonal(ahead[span].reshape(-1, columns))
            size = rate * _ADAM_STEP_SIZE * max(direction.shape) ** 0.5
            self.learner.workspace.weights[span] -= size * direction.ravel()
            gradient[span] = 0.0
        # With no gradient, Adam only decays the matrices; it also hands them to the kernels.
        self.learner.step(gradient, rate, weight_decay=weight_decay)


def _orthogonal(matrix: Floats) -> Floats:
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-9))
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = linear * matrix + matrix @ (cubic * gram + quintic * gram @ gram)
    return matrix
