"""Judging a network by the probability that it gives the right key on held-out works."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.key.frames import FRAME, Frames
from sideman.models.listening.key.outputs import CHORD_ROW, KEY_ROW, SCALE_ROW, TRUST_ROW
from sideman.models.listening.key.tracker import KeyTracker
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import OUTPUT, Link
from sideman.tools.corpus.labelled import Labelled
from sideman.tools.training.key.windows import frames_of

_FEWEST_TO_CALIBRATE = 30  # pieces; fewer would fit their luck
_KEY_ROWS = [*range(KEY_ROW, SCALE_ROW), *range(TRUST_ROW, CHORD_ROW)]
_SHARPNESSES = np.geomspace(0.6, 1.6, 21)


class Validation(NamedTuple):
    frames: Frames  # of every piece, each starting a song
    keys: NDArray[np.int64]
    weights: NDArray[np.float64]  # equal for each set, and for each piece within a set
    piece_count: int

    @classmethod
    def of(cls, sets: Iterable[Sequence[Labelled]]) -> "Validation":
        frames, keys, weights = [], [], []
        for pieces in sets:
            for piece in pieces:
                frames.append(own := frames_of(piece))
                keys.append(piece.keys_at(own["end_s"]))
                weights.append(np.full(len(own), 1 / len(own) / len(pieces)))
        joined = np.concatenate(frames, dtype=FRAME), np.concatenate(keys), np.concatenate(weights)
        return cls(*joined, len(frames))

    def error(self, network: Network) -> float:
        """One less the geometric mean of the right key's probability.

        It ranks networks as accuracy does, with far less noise.
        """
        return 1 - float(np.exp(self._mean_log(self._probabilities(network))))

    def calibrated(self, network: Network) -> Network:
        """The network with its scores scaled, so that its confidence is its accuracy."""
        if self.piece_count < _FEWEST_TO_CALIBRATE:
            return network
        probabilities = self._probabilities(network)
        sharpness = max(_SHARPNESSES, key=lambda power: self._mean_log(probabilities**power))
        weights = network.weights.copy()
        for block in network.topology.blocks():
            matrix = weights[block.span].reshape(block.fan_in, -1)
            if block.layer.name == OUTPUT:
                matrix[:, _KEY_ROWS] *= sharpness
            if block.link == Link(OUTPUT):  # what is fed back stays as it was
                matrix[_KEY_ROWS] /= sharpness
        return Network(network.topology, weights)

    def _probabilities(self, network: Network) -> NDArray[np.float64]:
        return KeyTracker(network).hear(self.frames).probabilities

    def _mean_log(self, odds: NDArray[np.float64]) -> float:
        right = odds[np.arange(len(odds)), self.keys] / odds.sum(axis=1)
        return float(np.average(np.log(right + 1e-12), weights=self.weights))
