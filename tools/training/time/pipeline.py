"""Making a time network: gather music with beats, train on it, and score the works held out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sideman.models.files.model_file import Card, write_model
from sideman.models.listening.time.onsets import INPUTS
from sideman.models.rnn.kernels.lanes import LANES, aligned_zeros
from sideman.models.rnn.network import Network
from sideman.tools.corpus.counted import Counted, read_counted
from sideman.tools.corpus.folders import set_names
from sideman.tools.display.console import progress
from sideman.tools.evaluation.time.scores import mean_time_scores, score_time_network
from sideman.tools.synthetic.comping import comping
from sideman.tools.training.holding_out import hold_out
from sideman.tools.training.pipeline import trained_network
from sideman.tools.training.recipe import check_named
from sideman.tools.training.time.examples import (
    CountedSet,
    TimedExample,
    TimeExamples,
    WayOfPlaying,
    lesson,
    loss,
    side_by_side,
)
from sideman.tools.training.time.playing import padded
from sideman.tools.training.time.recipe import TimeRecipe
from sideman.tools.training.workers import Workers

_JUDGED_PIECES, _JUDGED_ONSETS = 2 * LANES, 128  # of each set, to rank topologies
_COMPING = WayOfPlaying(
    speeds=(0.92, 1.08), rubato=0.06, simplified=0.06
)  # it is generated at every tempo


@dataclass(frozen=True)
class _Judge:
    sets: list[list[TimedExample]]

    def __call__(self, network: Network) -> float:
        """One less the geometric mean of the probability given to the right answers."""
        inputs, losses = aligned_zeros(_JUDGED_ONSETS, INPUTS, _JUDGED_PIECES), []
        for lessons in self.sets:
            targets = side_by_side(lessons, inputs)
            scores = network.run(inputs)
            losses.append(loss(targets, scores, scores) / max(targets["shares"].sum(), 1))
        return 1 - math.exp(-float(np.mean(losses)))


def make_time_network(
    path: Path,
    folders: Sequence[Path],
    recipe: TimeRecipe,
    workers: Workers,
    start: tuple[Card, Network] | None = None,
) -> Card:
    """Train a network and write it to `path`. A run that was stopped resumes."""
    names = set_names(folders)
    check_named({*recipe.shares, *recipe.manners}, names)
    sets, held_out = [], {}
    for name, folder in zip(names, folders, strict=True):
        counted = read_counted(folder, name)
        taught, held_out[name] = hold_out(counted, recipe.validation_share, name)
        manner = recipe.manners.get(name, WayOfPlaying())
        sets.append(CountedSet([*map(padded, taught)], recipe.shares.get(name, 1.0), manner))
    if recipe.comping_pieces:
        sets.append(CountedSet(_comping(recipe), recipe.comping_share, _COMPING))
    rng = np.random.default_rng(recipe.seed)
    judge = _Judge(
        [
            [lesson(padded(piece), _JUDGED_ONSETS, 0.008, rng) for piece in own[:_JUDGED_PIECES]]
            for own in held_out.values()
        ]
    )
    parent, first = start or (None, None)
    with trained_network(recipe, TimeExamples(sets), judge, workers, start=first) as network:
        card = recipe.card(path.stem, names, _scores(network, held_out), parent)
        write_model(path, card, network.to_arrays())
    return card


def _comping(recipe: TimeRecipe) -> list[Counted]:
    pieces = []
    with progress("Writing practice music", recipe.comping_pieces) as advance:
        for number in range(recipe.comping_pieces):
            played = comping(f"train {recipe.seed} {number}", bars=16)
            pieces.append(padded(Counted.of(played.performance, played.beats)))
            advance()
    return pieces


def _scores(network: Network, held_out: dict[str, list[Counted]]) -> dict[str, float]:
    sets = {f", {name}": score_time_network(network, own) for name, own in held_out.items()}
    return {
        f"validation {measure} F{name}": value
        for name, scores in {"": mean_time_scores(sets.values()), **sets}.items()
        for measure, value in zip(("beat", "downbeat"), scores, strict=True)
    }
