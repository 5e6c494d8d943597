"""A long training of several networks side by side, in stages that are saved as they end."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, Kind, read_model, write_model
from sideman.models.rnn.muon import Muon
from sideman.models.rnn.network import Network
from sideman.tools.display.console import complain, progress
from sideman.tools.training.checkpoint import Checkpoint, cannot_resume
from sideman.tools.training.fitting import ExampleStream, TrainingSchedule, fit, new_optimiser
from sideman.tools.training.workers import Workers

_STAGE_STEPS = 100

State = dict[str, NDArray[Any]]


class _Stage(NamedTuple):
    member: int
    steps: range
    state: State


@dataclass(frozen=True)
class StagedTraining:
    kind: Kind
    members: list[Network]  # as they start; all of one topology
    examples: ExampleStream
    schedule: TrainingSchedule
    seed: int
    checkpoint: Checkpoint  # of the search, whose name stands for the music

    @cached_property
    def saved(self) -> Path:
        starts = [member.weights.tobytes() for member in self.members]
        run = zlib.crc32(msgspec.msgpack.encode([self.schedule, self.examples.identity(), starts]))
        return self.checkpoint.training_path(run)

    def finish(self, workers: Workers) -> list[Network]:
        total, (done, states) = self.schedule.steps, self._resumed()
        with progress("Training", total, done) as advance:
            for first in range(done, total, _STAGE_STEPS):
                steps = range(first, min(first + _STAGE_STEPS, total))
                stages = [_Stage(member, steps, state) for member, state in enumerate(states)]
                losses, states = map(list, zip(*workers(self, stages), strict=True))
                stacked = {name: np.stack([state[name] for state in states]) for name in states[0]}
                card = Card(kind=self.kind, name="checkpoint", recipe={"steps_done": steps.stop})
                write_model(self.saved, card, stacked)
                advance(len(steps), f"Loss {np.mean(losses):.3f}")
        return [Network(self.members[0].topology, state["weights"]) for state in states]

    def __call__(self, stage: _Stage) -> tuple[float, State]:
        network = Network(self.members[stage.member].topology, stage.state["weights"])
        optimiser = self._optimiser(network)
        for name, array in _state(optimiser).items():
            array[:] = stage.state[name]
        loss = fit(optimiser, self.examples, self.schedule, self.seed + stage.member, stage.steps)
        return loss, _state(optimiser)

    def _optimiser(self, network: Network) -> Muon:
        return new_optimiser(network, self.examples, self.schedule)

    def _resumed(self) -> tuple[int, list[State]]:
        if not self.saved.exists():
            return 0, [_state(self._optimiser(member)) for member in self.members]
        try:
            card, stacked = read_model(self.saved, self.kind)
        except SidemanError as error:
            raise cannot_resume(self.saved, error) from error
        done = card.recipe["steps_done"]
        complain(f"Training: resuming after {done} of {self.schedule.steps} steps.")
        members = range(len(self.members))
        return done, [{name: rows[member] for name, rows in stacked.items()} for member in members]


def _state(optimiser: Muon) -> State:
    space = optimiser.learner.workspace
    adam: State = {"moments": space.moments, "steps": space.steps}
    return {"weights": space.weights, "momentum": optimiser.momentum, **adam}
