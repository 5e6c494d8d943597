"""Fitting a key network's weights by truncated backpropagation through time."""

import math
from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.key.frames import FRAME_SIZE, key_probabilities, rotate
from sideman.models.listening.key.tracker import MODES
from sideman.models.rnn.kernels.lanes import Floats, aligned_zeros
from sideman.models.rnn.learner import Learner
from sideman.models.rnn.muon import Muon
from sideman.models.rnn.network import Network
from sideman.tools.training.key.windows import Source, windows

_PLAYERS_AT_ONCE = 4  # with twelve rotations each, they fill three vectors exactly
_LANES = 12 * _PLAYERS_AT_ONCE


class TrainingSchedule(msgspec.Struct, frozen=True):
    steps: Annotated[int, msgspec.Meta(ge=0)] = 1500
    rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.012
    weight_decay: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.03
    window_frames: Annotated[int, msgspec.Meta(ge=8, le=2048)] = 192
    batches: Annotated[int, msgspec.Meta(ge=1, le=64)] = 4  # of four players, in each step

    def rate_at(self, step: int) -> float:
        """A short warm-up, then a straight line down to zero."""
        done = (step + 1) / self.steps
        return self.rate * min(done / 0.03, 1.0 - done + 1 / self.steps)


def fit(
    optimiser: Muon, sources: Sequence[Source], schedule: TrainingSchedule, seed: int, steps: range
) -> float:
    """Take those steps of the schedule, and give their mean loss in nats a frame."""
    learner = optimiser.learner
    length, rng = schedule.window_frames, np.random.default_rng([seed, steps.start])
    bands = [
        ([windows(sources, length, rng) for _ in range(_PLAYERS_AT_ONCE)], learner.state.copy())
        for _ in range(schedule.batches)
    ]
    inputs = aligned_zeros(length, FRAME_SIZE, _LANES)
    d_scores = aligned_zeros(length, MODES, _LANES)
    frames_in_step = length * _PLAYERS_AT_ONCE * schedule.batches
    loss = 0.0
    for step in steps:
        gradient = np.zeros_like(learner.workspace.weights)
        for players, state in bands:
            batch = dict(zip(range(0, _LANES, 12), map(next, players), strict=True))
            for lane, window in batch.items():
                rotate(window.frames, inputs, lane)
                if window.is_fresh:
                    state[:, lane : lane + 12] = 0.0
            learner.state = state
            scores = learner.forward(inputs)
            for lane, window in batch.items():
                loss += _cross_entropy(scores, lane, window.keys, window.weights, d_scores)
            gradient += learner.backward(d_scores)
        optimiser.step(
            gradient / np.float32(frames_in_step), schedule.rate_at(step), schedule.weight_decay
        )
    return loss / frames_in_step / max(len(steps), 1)


def new_optimiser(network: Network, schedule: TrainingSchedule) -> Muon:
    return Muon(Learner(network, schedule.window_frames, _LANES))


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
