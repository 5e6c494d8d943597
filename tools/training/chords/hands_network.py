"""Making a hands network. It learns from melody tracks among others, and from bare tunes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, write_model
from sideman.models.listening.hand_features import FEATURE_COUNT, describe
from sideman.models.listening.hands import in_melody, is_single_line
from sideman.models.music.performance import Performance
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.network import Network
from sideman.tools.corpus.harmonised import CorpusPiece, Harmonised, read_corpora
from sideman.tools.evaluation.chords.melody_finding import (
    melody_part,
    on_one_keyboard,
    score_finder,
)
from sideman.tools.synthetic.comping import MELODY_PART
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

_MOST_NOTES = 640
_JUDGED_NOTES = 1024  # in each lane
# A hymn opens just as comping does. To miss a tune's start is the worse mistake, since a false one
# has no answer to interrupt yet; so its first notes count this many times.
_OPENING_WEIGHTS = (12, 12, 6, 3)
_STEP = np.dtype([("values", "f4", FEATURE_COUNT), ("is_melody", "f4"), ("weight", "f4")])


class HandsRecipe(HarmonyRecipe, frozen=True, kw_only=True):
    kind = "hands"
    inputs = FEATURE_COUNT
    outputs = 1


@dataclass(frozen=True)
class HandsExamples:
    sources: Sequence[PieceSource]
    players = lanes = LANES

    def batches(self, frames: int, rng: np.random.Generator) -> Iterator[Batch]:
        pieces = drawn_pieces(self.sources, _MOST_NOTES, rng)

        def next_piece() -> NDArray[np.void]:
            return _steps(_varied(next(pieces), rng).performance)

        inputs = aligned_zeros(frames, FEATURE_COUNT, LANES)
        for batch in zip(*(windows(next_piece, frames, rng) for _ in range(LANES)), strict=True):
            truths, weights = np.empty((2, frames, 1, LANES), np.float32)
            for lane, (steps, _) in enumerate(batch):
                inputs[:, :, lane], truths[:, 0, lane] = steps["values"], steps["is_melody"]
                weights[:, 0, lane] = steps["weight"]
            is_fresh = np.array([fresh for _, fresh in batch])
            yield Batch(inputs, is_fresh, partial(_loss, truths, weights))

    def identity(self) -> object:
        return identity_of(self.sources)

    def error(self, network: Network) -> float:
        """One less the geometric mean of the right verdict's probability, on a fixed draw."""
        batch = next(self.batches(_JUDGED_NOTES, np.random.default_rng(0)))
        scores = network.run(batch.inputs)
        return 1 - math.exp(-batch.loss(scores, np.empty_like(scores)) / scores.size)


def make_hands_network(
    path: Path,
    folders: Sequence[Path],
    recipe: HandsRecipe,
    workers: Workers,
    start: tuple[Card, Network] | None = None,
) -> Card:
    """Train a network and write it to `path`. A run that was stopped resumes."""
    taught, held_out = {}, {}
    for name, read in read_corpora(folders, needs_chords=False):
        usable = [
            (one.piece, one)
            for one in read
            if melody_part(one.performance) is not None or is_single_line(one.performance.notes)
        ]
        if not usable:
            raise SidemanError(f"{name} has no bare tune, and no file with a track named Melody.")
        own, held_out[name] = hold_out(usable, recipe.validation_share, name)
        taught[name] = list(map(_melody_first, own))
    examples = HandsExamples(gather_sources(taught, recipe))
    unseen = {name: list(map(_melody_first, own)) for name, own in held_out.items()}
    judges = HandsExamples(gather_sources(unseen, recipe.in_small()))
    parent, first = start or (None, None)
    with trained_network(recipe, examples, judges.error, workers, start=first) as network:
        scores = {}
        for name, pieces in held_out.items():
            find = partial(in_melody, network=network)
            if found := score_finder(find, (piece.performance for piece in pieces)):
                scores[f"validation F-measure, {name}"] = found.f_measure
        card = recipe.card(path.stem, list(taught), scores, parent)
        write_model(path, card, network.to_arrays())
    return card


def _melody_first(piece: CorpusPiece) -> Harmonised:
    notes, part = piece.performance.notes.copy(), melody_part(piece.performance)
    notes["part"] = np.where(part is None or notes["part"] == part, MELODY_PART, 1 + notes["part"])
    # An introduction's tune is on another track, but a player's first phrase is melody.
    notes = notes[np.argmax(notes["part"] == MELODY_PART) :]
    return replace(piece.harmonised(), performance=Performance(notes))


def _varied(piece: Harmonised, rng: np.random.Generator) -> Harmonised:
    piece = variations.excerpt(piece, int(rng.choice((24, 64, 200, _MOST_NOTES, _MOST_NOTES))), rng)
    notes = piece.performance.notes.copy()
    if rng.random() < 0.4:  # as one player would have it, with no second tune
        busiest = 1 + int(np.bincount(notes["part"], minlength=2)[1:].argmax())
        notes = notes[np.isin(notes["part"], (MELODY_PART, busiest))]
    is_tune = notes["part"] == MELODY_PART
    # A bare tune may be played anywhere on the keyboard.
    shift = (
        rng.integers(48, 88) - np.median(notes["pitch"]) if is_tune.all() else rng.normal(0, 2.5)
    )
    notes["pitch"] += round(shift)
    is_even = notes["velocity"].std() < 10  # as generated music is, and scores
    if is_even:
        notes["velocity"] += (rng.uniform(0, 16) * is_tune * (rng.random() < 0.5)).astype(np.int16)
    loudness = np.full(len(notes), rng.uniform(0.65, 1.15))
    if rng.random() < (0.5 if is_tune.all() else 0.15):  # sudden changes, down to the softest
        passages = np.cumsum(rng.random(len(notes)) < 0.06)
        loudness *= rng.uniform(0.02, 1.6, len(notes) + 1).clip(max=1)[passages]
    notes["velocity"] = (notes["velocity"] * loudness).clip(1, 127)
    if piece.chords and not is_tune.all() and rng.random() < (0.45 if is_even else 0.1):
        # Trading: the tune rests while the comping goes on, or takes over. A hymn has no comping.
        is_turn = (notes["onset_s"] / rng.uniform(4, 12) + rng.uniform(0, 2)) % 2 < 1
        notes = notes[np.where(is_tune, is_turn, ~is_turn | (rng.random() < 0.8))]
    piece = variations.at_another_tempo(variations.with_notes(piece, notes), rng)
    if rng.random() < 0.15:
        piece = variations.at_one_loudness(piece, rng)
    return variations.by_hand(piece, rng) if rng.random() < (0.7 if is_even else 0.2) else piece


def _steps(performance: Performance) -> NDArray[np.void]:
    notes, is_melody = on_one_keyboard(performance.notes, MELODY_PART)
    described = describe(notes)
    steps = np.empty(len(described), _STEP)
    steps["values"], steps["is_melody"] = described["values"], is_melody[described["note"]]
    strikes = np.cumsum(np.diff(described["strike"], prepend=0) > 0)
    openings = np.take((*_OPENING_WEIGHTS, 1), strikes, mode="clip")
    steps["weight"] = np.where(steps["is_melody"], openings, 1)
    return steps


def _loss(truths: Floats, weights: Floats, scores: Floats, d_scores: Floats) -> float:
    d_scores[:] = weights * ((1 + np.tanh(scores / 2)) / 2 - truths)
    return float((weights * (np.logaddexp(0, scores) - truths * scores)).sum())
