"""Scoring the tracker on labelled folders, beside the classical peers."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from sideman.models.listening.listener import track_key
from sideman.models.rnn.network import Network
from sideman.tools.corpus.folders import read_labelled
from sideman.tools.corpus.labelled import Labelled, read_labelled_pieces
from sideman.tools.display.console import progress
from sideman.tools.evaluation.key.peers import MUSIC21_DEFAULT, peer_guesses
from sideman.tools.evaluation.key.scores import Guesses, Scores, guesses_of, mean_scores, score


class Comparison(msgspec.Struct, frozen=True):
    pieces: int
    sideman: Scores
    music21_default: Scores
    best_peer: Scores
    best_peer_name: str
    peer_accuracies: dict[str, float]


class Evaluation(msgspec.Struct, frozen=True):
    sets: dict[str, Comparison]
    mean: Comparison


def corpus_names(folders: Sequence[Path]) -> dict[str, Path]:
    """A short name for each folder, unless two would share it. `pop/train` is called pop."""
    whole = [folder.resolve() for folder in folders]
    names = [path.parent.name if path.name in ("train", "test") else path.name for path in whole]
    return {
        name if names.count(name) == 1 else str(folder): folder
        for name, folder in zip(names, folders, strict=True)
    }


def score_network(network: Network, pieces: Sequence[Labelled]) -> Scores:
    return score(pieces, (guesses_of(track_key(p.performance, network), p) for p in pieces))


def evaluate(network: Network, folders: Sequence[Path], speed: float = 1.0) -> Evaluation:
    listed = {name: read_labelled(folder) for name, folder in corpus_names(folders).items()}
    sets = {}
    for name, pieces in listed.items():
        written = read_labelled_pieces(pieces, name)
        played = [piece.retimed(lambda times_s: times_s / speed) for piece in written]
        sets[name] = _compare(network, played, name)
    return Evaluation(sets, _mean(list(sets.values())))


def _compare(network: Network, pieces: Sequence[Labelled], name: str) -> Comparison:
    ours: list[Guesses] = []
    theirs = defaultdict(list)
    with progress(f"Scoring {name}", len(pieces)) as advance:
        for piece in pieces:
            ours.append(guesses_of(track_key(piece.performance, network), piece))
            for peer, guesses in peer_guesses(piece):
                theirs[peer].append(Guesses(guesses.keys.astype("i1")))
            advance()
    peers = {peer: score(pieces, guesses) for peer, guesses in theirs.items()}
    accuracies = {peer: scores.accuracy for peer, scores in peers.items()}
    best = max(accuracies, key=accuracies.__getitem__)
    return Comparison(
        len(pieces), score(pieces, ours), peers[MUSIC21_DEFAULT], peers[best], best, accuracies
    )


def _mean(sets: Sequence[Comparison]) -> Comparison:
    return Comparison(
        sum(one.pieces for one in sets),
        mean_scores(one.sideman for one in sets),
        mean_scores(one.music21_default for one in sets),
        mean_scores(one.best_peer for one in sets),
        "the best for each set",
        {
            peer: sum(one.peer_accuracies[peer] for one in sets) / len(sets)
            for peer in sets[0].peer_accuracies
        },
    )
