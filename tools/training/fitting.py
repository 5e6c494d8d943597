"""Fitting a network's weights by truncated backpropagation through time."""

from collections.abc import Callable, Iterator
from typing import Annotated, NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.rnn.kernels.lanes import Floats, aligned_zeros
from sideman.models.rnn.learner import Learner
from sideman.models.rnn.muon import Muon
from sideman.models.rnn.network import Network


class TrainingSchedule(msgspec.Struct, frozen=True):
    steps: Annotated[int, msgspec.Meta(ge=0)] = 1500
    rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.012
    weight_decay: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.03
    window_frames: Annotated[int, msgspec.Meta(ge=8, le=2048)] = 192
    batches: Annotated[int, msgspec.Meta(ge=1, le=64)] = 4  # in each step

    def rate_at(self, step: int) -> float:
        """A short warm-up, then a straight line down to zero."""
        done = (step + 1) / self.steps
        return self.rate * min(done / 0.03, 1.0 - done + 1 / self.steps)


class Batch(NamedTuple):
    """One window of frames for each of several players."""

    inputs: Floats  # [frame, input, lane]
    is_fresh: NDArray[np.bool_]  # for each lane, whether it starts having heard nothing
    # Given scores[frame, output, lane], it fills the second array with the loss's derivative by
    # each, and returns the loss. Both are sums over players and frames.
    loss: Callable[[Floats, Floats], float]


class ExampleStream(Protocol):
    """What a network learns from. It is shared by threads, and pickled for a cluster."""

    @property
    def lanes(self) -> int:
        """In a batch; a multiple of LANES."""

    @property
    def players(self) -> int:
        """In a batch."""

    def batches(self, frames: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Endless, each following on from the last. One is used up before the next is drawn."""

    def identity(self) -> object:
        """Plain data that tells these examples from others, so that a run resumes on its own."""


def new_optimiser(network: Network, examples: ExampleStream, schedule: TrainingSchedule) -> Muon:
    return Muon(Learner(network, schedule.window_frames, examples.lanes))


def fit(
    optimiser: Muon, examples: ExampleStream, schedule: TrainingSchedule, seed: int, steps: range
) -> float:
    """Take those steps of the schedule, and give their mean loss for a player's frame."""
    learner = optimiser.learner
    length, rng = schedule.window_frames, np.random.default_rng([seed, steps.start])
    streams = [
        (examples.batches(length, rng), learner.state.copy()) for _ in range(schedule.batches)
    ]
    d_scores = aligned_zeros(length, learner.network.topology.outputs, examples.lanes)
    frames_in_step = length * examples.players * schedule.batches
    loss = 0.0
    for step in steps:
        gradient = np.zeros_like(learner.workspace.weights)
        for batches, state in streams:
            batch = next(batches)
            state[:, batch.is_fresh] = 0.0
            learner.state = state
            loss += batch.loss(learner.forward(batch.inputs), d_scores)
            gradient += learner.backward(d_scores)
        optimiser.step(
            gradient / np.float32(frames_in_step), schedule.rate_at(step), schedule.weight_decay
        )
    return loss / frames_in_step / max(len(steps), 1)
