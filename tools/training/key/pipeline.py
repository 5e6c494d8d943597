"""Making a key network: evolve a topology, train the winner for longer, and calibrate it."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.files.model_file import Card, write_model
from sideman.models.rnn.committee import committee
from sideman.models.rnn.evolution import Score, seeded_network
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import Topology
from sideman.tools.display.console import progress
from sideman.tools.evaluation.key.report import score_network
from sideman.tools.evaluation.key.scores import mean_scores
from sideman.tools.training.checkpoint import Checkpoint
from sideman.tools.training.key.dataset import Material
from sideman.tools.training.key.fitting import TrainingSchedule, fit, new_optimiser
from sideman.tools.training.key.recipe import KeyRecipe
from sideman.tools.training.key.stages import StagedTraining
from sideman.tools.training.key.validation import Validation
from sideman.tools.training.key.windows import Source
from sideman.tools.training.search import search
from sideman.tools.training.workers import Workers


@dataclass(frozen=True)
class Trial:
    """A topology's fitness: its validation error after a short training, on the same lessons."""

    training: list[Source]
    validation: Validation
    schedule: TrainingSchedule
    seed: int

    def __call__(self, network: Network) -> Score:
        optimiser = new_optimiser(network, self.schedule)
        fit(optimiser, self.training, self.schedule, self.seed, range(self.schedule.steps))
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
    sources = material.training + material.after_search

    def final_course(topology: Topology) -> StagedTraining:
        members = [seeded_network(topology, recipe.seed + seat) for seat in range(recipe.members)]
        return StagedTraining(members, sources, recipe.final, recipe.seed, checkpoint.path)

    if start:
        course = StagedTraining([start[1]], sources, recipe.tuning, recipe.seed, checkpoint.path)
    elif topology := recipe.hand_built_topology():
        course = final_course(topology)
    else:
        trial = Trial(material.training, validation, recipe.trial, recipe.seed)
        fittest = search(recipe.evolution(), trial, workers, checkpoint).individuals
        finalists = [one.network.topology for one in fittest[: recipe.finalists]]
        begun = [one for one in finalists if final_course(one).saved.exists()]
        run_off = replace(trial, schedule=recipe.run_off)
        course = final_course(_winner(begun or finalists, run_off, workers))
    network = validation.calibrated(committee(course.finish(workers)))
    card = _card(path.stem, network, material, recipe, start[0] if start else None)
    write_model(path, card, network.to_arrays())
    checkpoint.delete()
    course.saved.unlink(missing_ok=True)
    return card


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
