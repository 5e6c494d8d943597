"""Making a chord network: its batches, its loss, and its error on the works held out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sideman.models.files.model_file import Card, write_model
from sideman.models.jit import kernel
from sideman.models.listening.chords.frames import (
    BASS_OUTPUT,
    CHORD_COUNT,
    FRAME_SIZE,
    OUTPUTS,
    chord_index,
    rotate,
    softmax_over_roots,
)
from sideman.models.listening.chords.framing import ChordFramer
from sideman.models.rnn.kernels.lanes import Floats, aligned_zeros
from sideman.models.rnn.network import Network
from sideman.tools.corpus.harmonised import Harmonised, read_corpora
from sideman.tools.evaluation.chords.naming import score_chord_network
from sideman.tools.training.chords import variations
from sideman.tools.training.chords.sources import (
    HarmonyRecipe,
    PieceSource,
    drawn_pieces,
    gather_sources,
    identity_of,
    windows,
)
from sideman.tools.training.fitting import Batch
from sideman.tools.training.holding_out import hold_out
from sideman.tools.training.pipeline import trained_network
from sideman.tools.training.workers import Workers

_MOST_NOTES = 1200
_LONGEST_FRAME_S = 1.5
_LEAST_WEIGHT_S = 0.03  # so that the first notes of an uneven chord are learned from too
_JUDGED_FRAMES = 2000  # for each of four players, in each folder
_PLAYERS = 4  # with twelve rotations each, they fill three vectors exactly
_VARIATIONS = (
    (0.2, variations.with_fewer_parts),
    (0.25, variations.with_slips),
    (0.8, variations.at_another_tempo),
    (0.25, variations.by_hand),
    (0.1, variations.at_one_loudness),
    (0.2, variations.with_other_pedalling),
)
_STEP = np.dtype(
    [("values", "f4", FRAME_SIZE), ("chord", "i4"), ("bass", "i4"), ("weight", "f4")], align=True
)
_BASS_WEIGHT = 0.25


class ChordRecipe(HarmonyRecipe, frozen=True, kw_only=True):
    kind = "chords"
    inputs = FRAME_SIZE
    outputs = OUTPUTS


@dataclass(frozen=True)
class ChordExamples:
    sources: Sequence[PieceSource]
    players = _PLAYERS
    lanes = 12 * _PLAYERS

    def batches(self, frames: int, rng: np.random.Generator) -> Iterator[Batch]:
        pieces = drawn_pieces(self.sources, _MOST_NOTES, rng)

        def next_piece() -> NDArray[np.void]:
            piece = variations.excerpt(next(pieces), _MOST_NOTES, rng)
            for chance, variation in _VARIATIONS:
                piece = variation(piece, rng) if rng.random() < chance else piece
            return _steps(piece)

        inputs = aligned_zeros(frames, FRAME_SIZE, self.lanes)
        for batch in zip(*(windows(next_piece, frames, rng) for _ in range(_PLAYERS)), strict=True):
            steps, is_fresh = zip(*batch, strict=True)
            yield Batch(_rotated(steps, inputs), np.repeat(is_fresh, 12), partial(_loss, steps))

    def identity(self) -> object:
        return identity_of(self.sources)


@dataclass(frozen=True)
class ChordValidation:
    sets: list[list[NDArray[np.void]]]  # for each folder, the steps of each player

    @classmethod
    def of(cls, folders: Sequence[Sequence[Harmonised]]) -> "ChordValidation":
        sets = []
        for pieces in folders:
            each = max(_PLAYERS * _JUDGED_FRAMES // len(pieces), 200)
            steps = np.concatenate([_steps(piece)[:each] for piece in pieces], dtype=_STEP)
            length = min(len(steps) // _PLAYERS, _JUDGED_FRAMES)
            sets.append(np.split(steps[: _PLAYERS * length], _PLAYERS))
        return cls(sets)

    def error(self, network: Network) -> float:
        """One less the geometric mean of the probability given to the right chord and bass."""
        losses = []
        for players in self.sets:
            inputs = aligned_zeros(len(players[0]), FRAME_SIZE, 12 * _PLAYERS)
            scores = network.run(_rotated(players, inputs))
            weight = sum(float(steps["weight"].sum()) for steps in players)
            losses.append(_loss(players, scores, np.empty_like(scores)) / max(weight, 1.0))
        return 1 - math.exp(-np.mean(losses))


def make_chord_network(
    path: Path,
    folders: Sequence[Path],
    recipe: ChordRecipe,
    workers: Workers,
    start: tuple[Card, Network] | None = None,
) -> Card:
    """Train a network and write it to `path`. A run that was stopped resumes."""
    taught, held_out = {}, {}
    for name, pieces in read_corpora(folders, needs_chords=True):
        own, held_out[name] = hold_out(
            [(p.piece, p) for p in pieces], recipe.validation_share, name
        )
        taught[name] = [piece.harmonised() for piece in own]
    examples = ChordExamples(gather_sources(taught, recipe))
    # Only the folders that count most judge a topology: under a bare tune, any guess is poor.
    shares = {name: recipe.shares.get(name, 1.0) for name in held_out}
    judges = [name for name in shares if shares[name] >= max(shares.values()) / 4]
    validation = ChordValidation.of([[one.harmonised() for one in held_out[n]] for n in judges])
    parent, first = start or (None, None)
    with trained_network(recipe, examples, validation.error, workers, start=first) as network:
        scores = {}
        for name, pieces in held_out.items():
            scored = score_chord_network(network, pieces)
            scores[f"validation major/minor, {name}"] = scored.major_minor
            scores[f"validation sevenths, {name}"] = scored.sevenths
        card = recipe.card(path.stem, list(taught), scores, parent)
        write_model(path, card, network.to_arrays())
    return card


def _steps(piece: Harmonised) -> NDArray[np.void]:
    """Each frame, with the chord that stands until the next. It counts for as long as it lasts."""
    heard = ChordFramer().hear(piece.performance.messages(), math.inf)
    frames = np.concatenate([batch[~batch["is_silence"]] for batch in heard])
    lengths_s = np.diff(frames["end_s"], append=frames["end_s"][-1] + _LONGEST_FRAME_S)
    lengths_s = lengths_s.clip(max=_LONGEST_FRAME_S)
    labels = np.array(
        [(0, 0, 0), *((chord_index(c), c.bass, 1) if c else (0, 0, 0) for _, c in piece.chords)]
    )
    middles_s = frames["end_s"] + np.maximum(lengths_s / 2, _LEAST_WEIGHT_S)
    changes = np.searchsorted([change.time_s for change in piece.chords], middles_s)
    steps = np.empty(len(frames), _STEP)
    steps["values"] = frames["values"]
    steps["chord"], steps["bass"], is_known = labels[changes].T
    weights = lengths_s + _LEAST_WEIGHT_S
    steps["weight"] = is_known * weights / weights.mean()
    return steps


def _rotated(players: Sequence[NDArray[np.void]], inputs: Floats) -> Floats:
    for player, steps in enumerate(players):
        rotate(steps, inputs, 12 * player)
    return inputs


def _loss(players: Sequence[NDArray[np.void]], scores: Floats, d_scores: Floats) -> float:
    return sum(
        _cross_entropy(steps, scores, 12 * player, d_scores) for player, steps in enumerate(players)
    )


@kernel
def _cross_entropy(steps: Any, scores: Floats, first_lane: int, d_scores: Floats) -> float:
    """One player's loss, with its derivative by that player's lanes of `scores`."""
    loss, odds = 0.0, np.empty(CHORD_COUNT + 12, np.float32)
    for time in range(len(steps)):
        step = steps[time]
        softmax_over_roots(scores[time, :BASS_OUTPUT], first_lane, odds[:CHORD_COUNT])
        softmax_over_roots(scores[time, BASS_OUTPUT:], first_lane, odds[CHORD_COUNT:])
        for truth, share in ((step.chord + 0, 1.0), (CHORD_COUNT + step.bass, _BASS_WEIGHT)):
            loss -= share * step.weight * math.log(odds[truth] + 1e-6)
            odds[truth] -= 1
        for output in range(OUTPUTS):
            weight = step.weight * (_BASS_WEIGHT if output == BASS_OUTPUT else 1.0)
            for root in range(12):
                d_scores[time, output, first_lane + root] = weight * odds[12 * output + root]
    return loss
