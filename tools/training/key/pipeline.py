"""Making a key network: train it, calibrate it, and score it on the works held out."""

from pathlib import Path

from sideman.models.files.model_file import Card, write_model
from sideman.models.rnn.network import Network
from sideman.tools.evaluation.key.report import score_network
from sideman.tools.evaluation.key.scores import mean_scores
from sideman.tools.training.key.dataset import Material
from sideman.tools.training.key.fitting import KeyExamples
from sideman.tools.training.key.recipe import KeyRecipe
from sideman.tools.training.key.validation import Validation
from sideman.tools.training.pipeline import trained_network
from sideman.tools.training.workers import Workers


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
    with trained_network(
        recipe,
        KeyExamples(material.training + material.after_search),
        validation.error,
        workers,
        start=first,
        search_examples=KeyExamples(material.training),
    ) as trained:
        network = validation.calibrated(trained)
        card = recipe.card(path.stem, material.corpora, _scores(network, material), parent)
        write_model(path, card, network.to_arrays())
    return card


def _scores(network: Network, material: Material) -> dict[str, float]:
    sets = {own: score_network(network, pieces) for own, pieces in material.validation.items()}
    mean = mean_scores(sets.values())
    scores = {"validation accuracy": mean.accuracy, "validation mode accuracy": mean.mode_accuracy}
    return scores | {f"validation accuracy, {own}": one.accuracy for own, one in sets.items()}
