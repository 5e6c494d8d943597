"""A key network's batches, and its loss."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.key import outputs
from sideman.models.listening.key.frames import FRAME_SIZE, rotate
from sideman.models.listening.key.outputs import HISTORY, History, key_odds, scale_odds, softmax
from sideman.models.rnn.kernels.lanes import Floats, aligned_zeros
from sideman.tools.corpus.labelled import UNKNOWN, Labels
from sideman.tools.training.fitting import Batch
from sideman.tools.training.key.genome import Targets
from sideman.tools.training.key.windows import Source, Window, windows


@dataclass(frozen=True)
class KeyExamples:
    sources: Sequence[Source]
    targets: Targets
    unheard: tuple[int, ...] = ()  # inputs that are held at 0
    players = 4  # with twelve rotations each, they fill three vectors exactly
    lanes = 12 * players

    def batches(self, frames: int, rng: np.random.Generator) -> Iterator[Batch]:
        players = [windows(self.sources, frames, rng) for _ in range(self.players)]
        inputs = aligned_zeros(frames, FRAME_SIZE, self.lanes)
        histories = np.zeros(self.players, HISTORY)
        for batch in zip(*players, strict=True):
            for player, window in enumerate(batch):
                rotate(window.frames, inputs, 12 * player)
            inputs[:, list(self.unheard)] = 0.0
            is_fresh = np.array([window.is_fresh for window in batch])
            histories["frames"][is_fresh] = 0
            yield Batch(inputs, is_fresh.repeat(12), partial(self._loss, batch, histories))

    def identity(self) -> object:
        checksum = 0
        for piece in (piece for source in self.sources for piece in source.pieces):
            notes = piece.notes
            for array in (notes["onset_s"], notes["pitch"], piece.starts_s, piece.labels):
                checksum = zlib.crc32(array.tobytes(), checksum)
        return [checksum, [source.share for source in self.sources], self.targets, self.unheard]

    def _loss(
        self, batch: Sequence[Window], histories: NDArray[np.void], scores: Floats, d_scores: Floats
    ) -> float:
        d_scores[:] = 0.0
        loss = 0.0
        for player, (frames, labels, weights, _) in enumerate(batch):
            own = scores, d_scores, 12 * player, labels
            loss += _key_loss(*own, weights, frames, histories[player])
            loss += _scale_loss(*own, weights * self.targets.scale)
            loss += _chord_loss(*own, weights * self.targets.chord)
        return loss


# Each is one player's cross-entropy, and fills its derivative by that player's lanes of `scores`.


@kernel
def _key_loss(
    scores: Floats,
    d_scores: Floats,
    first_lane: int,
    labels: Labels,
    weights: NDArray[np.float64],
    frames: Any,
    history: History,
) -> float:
    """The history is taken as given: no error is passed back through it."""
    loss, odds = 0.0, np.empty(24)
    for time in range(len(labels)):
        right, _, _ = labels[time]
        key_odds(scores[time], first_lane, frames[time], history, odds)
        loss -= weights[time] * math.log(odds[right] + 1e-12)
        for key in range(24):
            lane, error = first_lane + key % 12, weights[time] * (odds[key] - (key == right))
            d_scores[time, outputs.KEY_ROW + key // 12, lane] = error
            for kind in range(2):
                d_scores[time, outputs.TRUST_ROW + kind, lane] += (
                    error * history.evidence[kind, key]
                )
        for row in range(outputs.TRUST_ROW, outputs.CHORD_ROW):
            for lane in range(first_lane, first_lane + 12):
                # A trust that is beyond its bounds is only ever drawn back towards them.
                trust = scores[time, row, lane]
                if (trust - min(max(trust, 0.0), 1.0)) * d_scores[time, row, lane] < 0:
                    d_scores[time, row, lane] = 0.0
    return loss


@kernel
def _scale_loss(
    scores: Floats, d_scores: Floats, first_lane: int, labels: Labels, weights: NDArray[np.float64]
) -> float:
    loss, odds = 0.0, np.empty(3)
    for time in range(len(labels)):
        key, scale, _ = labels[time]
        if scale != UNKNOWN:
            scale_odds(scores[time], first_lane, key, odds)
            loss -= weights[time] * math.log(odds[scale // 24] + 1e-12)
            for kind in range(3):
                row, error = (
                    outputs.SCALE_ROW + 2 * kind + key // 12,
                    odds[kind] - (kind == scale // 24),
                )
                d_scores[time, row, first_lane + key % 12] = weights[time] * error
    return loss


@kernel
def _chord_loss(
    scores: Floats, d_scores: Floats, first_lane: int, labels: Labels, weights: NDArray[np.float64]
) -> float:
    loss, odds = 0.0, np.empty(48)
    for time in range(len(labels)):
        _, _, right = labels[time]
        if right != UNKNOWN:
            for chord in range(48):
                odds[chord] = scores[time, outputs.CHORD_ROW + chord // 12, first_lane + chord % 12]
            softmax(odds)
            loss -= weights[time] * math.log(odds[right] + 1e-12)
            for chord in range(48):
                row, error = outputs.CHORD_ROW + chord // 12, odds[chord] - (chord == right)
                d_scores[time, row, first_lane + chord % 12] = weights[time] * error
    return loss
