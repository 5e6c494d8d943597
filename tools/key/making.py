"""Making a key network: evolve a topology, train the fittest for longer, and calibrate it."""

import zlib
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.errors import SidemanError
from sideman.models.key.evolution import Score, seeded_network
from sideman.models.key.muon import Muon
from sideman.models.key.network import Network
from sideman.models.model_file import Arrays, Card, read_model, write_model
from sideman.tools.console import complain, progress
from sideman.tools.gendalc.checkpoint import Checkpoint
from sideman.tools.gendalc.search import search
from sideman.tools.gendalc.workers import Workers
from sideman.tools.key.evaluation import score_network
from sideman.tools.key.lessons import Source
from sideman.tools.key.material import Material
from sideman.tools.key.recipe import KeyRecipe
from sideman.tools.key.scores import mean_scores
from sideman.tools.key.training import Schedule, fit, new_optimiser
from sideman.tools.key.validation import Validation

_STEPS_BETWEEN_CHECKPOINTS = 1000


@dataclass(frozen=True)
class Trial:
    """A topology's fitness: its validation error after a short training, on the same lessons."""

    training: list[Source]
    validation: Validation
    schedule: Schedule
    seed: int

    def __call__(self, network: Network) -> Score:
        optimiser = new_optimiser(network, self.schedule)
        for _ in fit(
            optimiser, self.training, self.schedule, self.seed, range(self.schedule.steps)
        ):
            pass
        trained = optimiser.learner.network
        return Score(self.validation.error(trained), trained)


def make_network(
    path: Path,
    material: Material,
    recipe: KeyRecipe,
    workers: Workers,
    start: tuple[Card, Network] | None = None,
) -> Card:
    """Train a network and write it to `path`. A run that was stopped resumes."""
    validation = Validation.of(material.validation.values())
    lessons = [material.checksum(), [source.share for source in material.training], recipe.seed]
    checkpoint = Checkpoint(recipe.evolution(), [lessons, recipe.trial])
    if start:
        network, schedule = start[1], recipe.tuning
    elif topology := recipe.hand_built_topology():
        network, schedule = seeded_network(topology, recipe.seed), recipe.final
    else:
        trial = Trial(material.training, validation, recipe.trial, recipe.seed)
        fittest = search(recipe.evolution(), trial, workers, checkpoint).individuals
        finalists = [seeded_network(one.network.topology, recipe.seed) for one in fittest]
        del finalists[recipe.finalists :]
        run_off, schedule = replace(trial, schedule=recipe.run_off), recipe.final
        begun = [one for one in finalists if _progress_path(checkpoint, one, schedule).exists()]
        network = _winner(begun or finalists, run_off, workers)
    progress_path = _progress_path(checkpoint, network, schedule)
    trained = _train(network, material.training, schedule, recipe.seed, progress_path)
    network = validation.calibrated(trained)
    card = _card(path.stem, network, material, recipe, start[0] if start else None)
    write_model(path, card, network.to_arrays())
    checkpoint.delete()
    progress_path.unlink(missing_ok=True)
    return card


def _progress_path(checkpoint: Checkpoint, start: Network, schedule: Schedule) -> Path:
    run = zlib.crc32(msgspec.msgpack.encode([schedule, start.weights.tobytes()]))
    return checkpoint.path.with_suffix(f".{run:08x}.training")


def _winner(finalists: list[Network], run_off: Trial, workers: Workers) -> Network:
    """The best of many short trials is partly lucky, and a longer one tells."""
    if len(finalists) == 1:
        return finalists[0]
    errors = []
    with progress("Run-off", len(finalists)) as advance:
        for error, _ in workers(run_off, finalists):
            errors.append(error)
            advance(note=f"Error {error:.2%}")
    return finalists[np.argmin(errors)]


def _train(
    network: Network, training: list[Source], schedule: Schedule, seed: int, saved: Path
) -> Network:
    optimiser, done = _resumed(network, schedule, saved)
    with progress("Training", schedule.steps, done) as advance:
        for first in range(done, schedule.steps, _STEPS_BETWEEN_CHECKPOINTS):
            steps = range(first, min(first + _STEPS_BETWEEN_CHECKPOINTS, schedule.steps))
            recent: deque[float] = deque(maxlen=200)
            for loss in fit(optimiser, training, schedule, seed, steps):
                recent.append(loss)
                advance(note=f"Loss {sum(recent) / len(recent):.3f}")
            state = {**_state(optimiser), "done": np.array([steps.stop])}
            write_model(saved, Card(kind="key", name="checkpoint"), state)
    return optimiser.learner.network


def _resumed(network: Network, schedule: Schedule, saved: Path) -> tuple[Muon, int]:
    if not saved.exists():
        return new_optimiser(network, schedule), 0
    try:
        _, state = read_model(saved, "key")
    except SidemanError as error:
        raise SidemanError(f"Cannot resume from {saved}; delete it to start again.") from error
    optimiser = new_optimiser(Network(network.topology, state["weights"]), schedule)
    for name, array in _state(optimiser).items():
        array[:] = state[name]
    complain(f"Training: resuming after {state['done'].item()} of {schedule.steps} steps.")
    return optimiser, state["done"].item()


def _state(optimiser: Muon) -> Arrays:
    space = optimiser.learner.workspace
    adam = {"moments": space.moments, "steps": space.steps}
    return {"weights": space.weights, "momentum": optimiser.momentum, **adam}


def _card(
    name: str, network: Network, material: Material, recipe: KeyRecipe, parent: Card | None
) -> Card:
    sets = {own: score_network(network, pieces) for own, pieces in material.validation.items()}
    mean = mean_scores(sets.values())
    scores = {"validation accuracy": mean.accuracy, "validation mode accuracy": mean.mode_accuracy}
    scores |= {f"validation accuracy, {own}": one.accuracy for own, one in sets.items()}
    settings = msgspec.to_builtins(recipe)
    for own_field in ("description", "licence", "credits", "seed"):
        del settings[own_field]
    # Weights that start from another network owe what it owes.
    parent = parent or Card(kind="key", name="")
    return Card(
        kind="key",
        name=name,
        description=recipe.description,
        recipe=settings,
        seed=recipe.seed,
        corpora=[*parent.corpora, *material.corpora],
        credits=[*parent.credits, *recipe.credits],
        licence=recipe.licence or parent.licence,
        scores={measure: round(value, 4) for measure, value in scores.items()},
    )
