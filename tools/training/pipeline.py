"""Making a network: evolve a topology, then train the winner for longer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from sideman.models.rnn.committee import committee
from sideman.models.rnn.evolution import Score, seeded_network
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import Topology
from sideman.tools.display.console import progress
from sideman.tools.training.checkpoint import Checkpoint
from sideman.tools.training.fitting import ExampleStream, TrainingSchedule, fit, new_optimiser
from sideman.tools.training.recipe import NetworkRecipe
from sideman.tools.training.search import search
from sideman.tools.training.stages import StagedTraining
from sideman.tools.training.workers import Workers

Start: TypeAlias = tuple[Network, ExampleStream, TrainingSchedule]


def _as_given(network: Network, examples: ExampleStream, schedule: TrainingSchedule) -> Start:
    return network, examples, schedule


@dataclass(frozen=True)
class Trial:
    """A topology's fitness: its validation error after a short training, on the same examples."""

    examples: ExampleStream
    error: Callable[[Network], float]
    schedule: TrainingSchedule
    seed: int
    most_weights: int
    express: Callable[..., Start] = _as_given

    def __call__(self, network: Network) -> Score:
        if network.topology.weight_count > self.most_weights:
            return Score(1.0, network)
        network, examples, schedule = self.express(network, self.examples, self.schedule)
        optimiser = new_optimiser(network, examples, schedule)
        fit(optimiser, examples, schedule, self.seed, range(schedule.steps))
        trained = optimiser.learner.network
        return Score(self.error(trained), trained)


@contextmanager
def trained_network(
    recipe: NetworkRecipe,
    examples: ExampleStream,
    error: Callable[[Network], float],
    workers: Workers,
    *,
    start: Network | None = None,
    search_examples: ExampleStream | None = None,
    express: Callable[..., Start] = _as_given,
) -> Iterator[Network]:
    """Save the network within the block: a stopped run resumes until the block has ended.

    `error`, from 0 to 1, ranks topologies. With a `start`, that network is tuned instead.
    `express` applies whatever a genome chooses beyond the topology.
    """
    search_examples = search_examples or examples
    task = [search_examples.identity(), recipe.seed, recipe.trial, recipe.most_weights]
    checkpoint = Checkpoint(recipe.evolution(), task)

    def staged(members: list[Network], schedule: TrainingSchedule) -> StagedTraining:
        starts = [express(member, examples, schedule) for member in members]
        members = [network for network, _, _ in starts]
        return StagedTraining(recipe.kind, members, *starts[0][1:], recipe.seed, checkpoint)

    def final(topology: Topology) -> StagedTraining:
        seeds = range(recipe.seed, recipe.seed + recipe.members)
        return staged([seeded_network(topology, seed) for seed in seeds], recipe.final)

    if start:
        training = staged([start], recipe.tuning)
    elif topology := recipe.hand_built_topology():
        training = final(topology)
    else:
        trial = Trial(
            search_examples, error, recipe.trial, recipe.seed, recipe.most_weights, express
        )
        fittest = search(recipe.evolution(), trial, workers, checkpoint).individuals
        finalists = [recipe.decoder().decode(one.genome) for one in fittest[: recipe.finalists]]
        begun = [one for one in finalists if final(one).saved.exists()]
        run_off = replace(trial, schedule=recipe.run_off)
        training = final(_winner(begun or finalists, run_off, workers))
    yield committee(training.finish(workers))
    checkpoint.delete()


def _winner(finalists: list[Topology], run_off: Trial, workers: Workers) -> Topology:
    """The best of many short trials is partly lucky, and a longer one tells."""
    if len(finalists) == 1:
        return finalists[0]
    errors = []
    with progress("Run-off", len(finalists)) as advance:
        for error, _ in workers(run_off, [seeded_network(one, run_off.seed) for one in finalists]):
            errors.append(error)
            advance(note=f"Error {error:.2%}")
    return finalists[np.argmin(errors)]
