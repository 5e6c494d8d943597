"""Making a key network: train it, calibrate it, and score it on the works held out."""

from pathlib import Path

from msgspec.structs import replace

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, write_model
from sideman.models.listening.key.growing import grown
from sideman.models.rnn.network import Network
from sideman.tools.evaluation.key.report import score_network
from sideman.tools.evaluation.key.scores import mean_scores
from sideman.tools.training.fitting import TrainingSchedule
from sideman.tools.training.key.dataset import Material
from sideman.tools.training.key.fitting import KeyExamples
from sideman.tools.training.key.genome import KeyDesign
from sideman.tools.training.key.recipe import KeyRecipe
from sideman.tools.training.key.validation import Validation
from sideman.tools.training.pipeline import Start, trained_network
from sideman.tools.training.workers import Workers

_FORMAT_VERSION = 2  # with scales


def make_network(
    path: Path,
    material: Material,
    recipe: KeyRecipe,
    workers: Workers,
    start: tuple[Card, Network] | None = None,
) -> Card:
    """Train a network and write it to `path`. A run that was stopped resumes."""
    validation = Validation.of(material.validation.values())
    parent, first = start or (None, None)
    if first and recipe.added:
        try:
            first = grown(first, recipe.added, recipe.seed)
        except ValueError as error:
            raise SidemanError(f"The recipe's added layers do not fit: {error}.") from error
    with trained_network(
        recipe,
        KeyExamples(material.training + material.after_search, recipe.targets),
        validation.error,
        workers,
        start=first,
        search_examples=KeyExamples(material.training, recipe.targets),
        express=_expressed,
    ) as trained:
        network = validation.calibrated(trained)
        card = recipe.card(path.stem, material.corpora, _scores(network, material), parent)
        write_model(path, replace(card, format_version=_FORMAT_VERSION), network.to_arrays())
    return card


def _expressed(network: Network, examples: KeyExamples, schedule: TrainingSchedule) -> Start:
    if not isinstance(design := network.topology, KeyDesign):
        return network, examples, schedule
    return (
        design.first_network(network),
        KeyExamples(examples.sources, design.targets, design.unheard),
        replace(schedule, rate=schedule.rate * design.rate_factor),
    )


def _scores(network: Network, material: Material) -> dict[str, float]:
    sets = {own: score_network(network, pieces) for own, pieces in material.validation.items()}
    mean = mean_scores(sets.values())
    scores = {"validation accuracy": mean.accuracy, "validation mode accuracy": mean.mode_accuracy}
    if mean.scale_accuracy is not None:
        scores["validation scale accuracy"] = mean.scale_accuracy
    return scores | {f"validation accuracy, {own}": one.accuracy for own, one in sets.items()}
