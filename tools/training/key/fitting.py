"""A key network's batches, and its loss."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.key.frames import FRAME_SIZE, key_probabilities, rotate
from sideman.models.rnn.kernels.lanes import Floats, aligned_zeros
from sideman.tools.training.fitting import Batch
from sideman.tools.training.key.windows import Source, Window, windows


@dataclass(frozen=True)
class KeyExamples:
    sources: Sequence[Source]
    players = 4  # with twelve rotations each, they fill three vectors exactly
    lanes = 12 * players

    def batches(self, frames: int, rng: np.random.Generator) -> Iterator[Batch]:
        players = [windows(self.sources, frames, rng) for _ in range(self.players)]
        inputs = aligned_zeros(frames, FRAME_SIZE, self.lanes)
        for batch in zip(*players, strict=True):
            for player, window in enumerate(batch):
                rotate(window.frames, inputs, 12 * player)
            is_fresh = np.repeat([window.is_fresh for window in batch], 12)
            yield Batch(inputs, is_fresh, partial(_loss, batch))

    def identity(self) -> object:
        checksum = 0
        for piece in (piece for source in self.sources for piece in source.pieces):
            for array in (piece.notes["onset_s"], piece.notes["pitch"], piece.starts_s, piece.keys):
                checksum = zlib.crc32(array.tobytes(), checksum)
        return [checksum, [source.share for source in self.sources]]


def _loss(batch: Sequence[Window], scores: Floats, d_scores: Floats) -> float:
    return sum(
        _cross_entropy(scores, 12 * player, window.keys, window.weights, d_scores)
        for player, window in enumerate(batch)
    )


@kernel
def _cross_entropy(
    scores: Floats,
    first_lane: int,
    keys: NDArray[np.int64],
    weights: NDArray[np.float64],
    d_scores: Floats,
) -> float:
    """One player's loss, with its derivative by that player's lanes of `scores`."""
    loss, probabilities = 0.0, np.empty(24)
    for time in range(len(keys)):
        key_probabilities(scores[time], first_lane, probabilities)
        loss -= weights[time] * math.log(probabilities[keys[time]] + 1e-12)
        for key in range(24):
            error = probabilities[key] - (key == keys[time])
            d_scores[time, key // 12, first_lane + key % 12] = weights[time] * error
    return loss
