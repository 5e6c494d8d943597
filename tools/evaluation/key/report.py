"""Scoring the tracker on labelled folders, beside the classical peers."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.listening.listener import track_key
from sideman.models.music.scales import SCALE_STEPS, SCALES
from sideman.models.rnn.network import Network
from sideman.tools.corpus.folders import Piece, read_labelled, set_names
from sideman.tools.corpus.labelled import Labelled, labelled_only, read_labelled_pieces
from sideman.tools.display.console import progress
from sideman.tools.evaluation.key.peers import MUSIC21_DEFAULT, peer_guesses
from sideman.tools.evaluation.key.scores import (
    Guesses,
    Scores,
    guesses_of,
    judged_scales,
    mean_scores,
    score,
)
from sideman.tools.evaluation.key.situations import (
    AfterAWait,
    Generated,
    score_generated,
    score_waits,
)
from sideman.trained.time_network import time_network

_SCALE_NAMES = np.array([scale.name for scale in SCALES])


class ScaleScore(msgspec.Struct, frozen=True):
    pieces: int
    accuracy: float  # tonic and scale together


class Comparison(msgspec.Struct, frozen=True):
    pieces: int
    sideman: Scores
    music21_default: Scores
    best_peer: Scores
    best_peer_name: str
    peer_accuracies: dict[str, float]
    scales: dict[str, ScaleScore]  # by name, with the modal pieces that the other figures leave out


class Evaluation(msgspec.Struct, frozen=True):
    sets: dict[str, Comparison]
    mean: Comparison
    waits: AfterAWait | None  # over the major and minor pieces of all sets
    generated: Generated | None


def score_network(network: Network, pieces: Sequence[Labelled]) -> Scores:
    return score(pieces, (_guesses(network, piece) for piece in pieces))


def evaluate(
    network: Network,
    folders: Sequence[Path],
    speed: float = 1.0,
    waits: bool = False,
    generated: int = 0,
) -> Evaluation:
    listed = dict(zip(set_names(folders), map(read_labelled, folders), strict=True))
    sets, openings = {}, []
    for name, pieces in listed.items():
        pieces = labelled_only(pieces, name)
        # Peers know only major and minor, so modal pieces count only for their scales.
        tonal = [piece for piece in pieces if piece.is_labelled] or pieces
        modal = [piece for piece in pieces if not piece.is_labelled and tonal is not pieces]
        played = _played(tonal, name, speed)
        sets[name] = _compare(network, played, _played(modal, name, speed), name)
        openings += played * waits
    return Evaluation(
        sets,
        _mean(list(sets.values())),
        score_waits(network, openings) if waits else None,
        score_generated(network, generated) if generated else None,
    )


def _guesses(network: Network, piece: Labelled) -> Guesses:
    return guesses_of(track_key(piece.performance, network, time_network()), piece)


def _played(pieces: Sequence[Piece], name: str, speed: float) -> list[Labelled]:
    written = read_labelled_pieces(pieces, name) if pieces else []
    return [piece.retimed(lambda times_s: times_s / speed) for piece in written]


def _compare(
    network: Network, pieces: list[Labelled], modal: list[Labelled], name: str
) -> Comparison:
    ours: list[Guesses] = []
    theirs = defaultdict(list)
    with progress(f"Scoring {name}", len(pieces)) as advance:
        for piece in pieces:
            ours.append(_guesses(network, piece))
            for peer, guesses in peer_guesses(piece):
                theirs[peer].append(Guesses(guesses.keys.astype("i1")))
            advance()
    peers = {peer: score(pieces, guesses) for peer, guesses in theirs.items()}
    accuracies = {peer: scores.accuracy for peer, scores in peers.items()}
    best = max(accuracies, key=accuracies.__getitem__)
    of_modal = [_guesses(network, piece) for piece in modal]
    scales = _by_scale(pieces + modal, ours + of_modal)
    default = peers[MUSIC21_DEFAULT]
    return Comparison(
        len(pieces), score(pieces, ours), default, peers[best], best, accuracies, scales
    )


def _by_scale(pieces: Sequence[Labelled], guesses: Sequence[Guesses]) -> dict[str, ScaleScore]:
    accuracies = defaultdict(list)
    for piece, guessed in zip(pieces, guesses, strict=True):
        assert guessed.scales is not None
        truth, is_right = judged_scales(piece, guessed.scales)
        names = _SCALE_NAMES[truth]
        for name in np.unique(names).tolist():
            accuracies[name].append(is_right[names == name].mean())
    return {name: ScaleScore(len(own), float(np.mean(own))) for name, own in accuracies.items()}


def _mean_scale(scores: Sequence[ScaleScore]) -> ScaleScore:
    accuracy = float(np.mean([one.accuracy for one in scores]))
    return ScaleScore(sum(one.pieces for one in scores), accuracy)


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
        {
            name: _mean_scale(own)
            for name in SCALE_STEPS
            if (own := [one.scales[name] for one in sets if name in one.scales])
        },
    )
