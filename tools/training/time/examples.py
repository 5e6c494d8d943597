"""The time network's batches: excerpts played in many ways, and what each onset should say."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sideman.models.listening.time import places
from sideman.models.listening.time.onsets import INPUTS, describe_all
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.tools.corpus.counted import Counted
from sideman.tools.synthetic.variations import fewer_parts, one_hand, other_pedalling, slips, uneven
from sideman.tools.training.fitting import Batch
from sideman.tools.training.time import playing

Speed = Annotated[float, msgspec.Meta(ge=0.25, le=4)]
Chance = Annotated[float, msgspec.Meta(ge=0, le=1)]

_WINDOWS = (1, 1, 1, 2, 2, 3, 4, 6)  # in an excerpt: a player's first bars matter most
_CUT_TIME_PERIOD_S = 0.36
_SLOW_PERIOD_S = 1.15  # scores are often marked slower, but few players count so
_PERIOD_LOSS_WEIGHT = 0.5
# Each target is shared between two neighbouring outputs of each softmax.
_TARGET = np.dtype([("outputs", "i8", 4), ("shares", "f4", 4)])


class WayOfPlaying(msgspec.Struct, frozen=True):
    """How the pieces of one folder are played."""

    speeds: tuple[Speed, Speed] = (0.83, 1.36)  # the least and the most, against its files
    fastest: Speed = 1.0  # now and then, for tunes written slower than they are danced
    rubato: Chance = 0.15  # of a recital's rubato
    swing: Chance = 0.0
    simplified: Chance = 0.1
    is_performed: bool = False  # so its timing and touch are left alone


class CountedSet(NamedTuple):
    pieces: Sequence[Counted]  # padded
    share: float  # how often a piece is drawn from here, against the other sets
    manner: WayOfPlaying


class TimedExample(NamedTuple):
    values: Floats  # [onset, input]
    targets: NDArray[np.void]


@dataclass(frozen=True)
class TimeExamples:
    sets: Sequence[CountedSet]
    lanes = players = 2 * LANES

    def batches(self, frames: int, rng: Generator) -> Iterator[Batch]:
        (own,) = rng.spawn(1)
        players = [self._windows(frames, own) for _ in range(self.players)]
        inputs = aligned_zeros(frames, INPUTS, self.lanes)
        for batch in zip(*players, strict=True):
            lessons, is_fresh = zip(*batch, strict=True)
            yield Batch(inputs, np.array(is_fresh), partial(loss, side_by_side(lessons, inputs)))

    def identity(self) -> object:
        checksum = 0
        for piece in (piece for one in self.sets for piece in one.pieces):
            for array in (piece.notes["onset_s"], piece.starts_s, piece.labels["place"]):
                checksum = zlib.crc32(array.tobytes(), checksum)
        return [checksum, [(one.share, one.manner) for one in self.sets]]

    def _windows(self, frames: int, rng: Generator) -> Iterator[tuple[TimedExample, bool]]:
        shares = np.cumsum([one.share for one in self.sets])
        while True:
            onsets = frames * _WINDOWS[rng.integers(len(_WINDOWS))]
            source = self.sets[np.searchsorted(shares, rng.random() * shares[-1])]
            if rng.random() < 0.9:
                piece = _played(source, onsets, rng)
            else:
                first = _played(source, int(rng.integers(12, onsets // 2 + 13)), rng)
                piece = playing.followed_by(
                    first, _played(source, onsets, rng), rng.uniform(0.3, 5)
                )
            is_even = source.manner.is_performed or rng.random() < 0.25
            unevenness_s = 0.0 if is_even else rng.uniform(0.002, 0.022)
            values, targets = lesson(piece, onsets, unevenness_s, rng, tells_tempo=0.1)
            for start in range(0, max(len(values) - frames // 3, 1), frames):
                span = slice(start, start + frames)
                yield TimedExample(values[span], targets[span]), start == 0


def _played(source: CountedSet, onsets: int, rng: Generator) -> Counted:
    piece, manner = source.pieces[int(rng.integers(len(source.pieces)))], source.manner
    piece = _excerpt(piece, onsets, rng)
    if len(piece.starts_s) < 4:
        return piece
    slowing = np.exp(-rng.uniform(*np.log(manner.speeds)))
    is_danced = manner.fastest > 1 and rng.random() < 0.4
    if is_danced:
        slowing = 1 / rng.uniform(1, manner.fastest)
    if rng.random() < manner.simplified:
        piece = playing.simplified(piece, rng)
    period_s = slowing * (piece.starts_s[2] - piece.starts_s[1])
    if period_s > _SLOW_PERIOD_S and rng.random() < 0.7:
        slowing *= rng.uniform(0.7, _SLOW_PERIOD_S) / period_s
    piece = piece.retimed(lambda times_s: times_s * slowing)
    is_running = len(piece.notes) > 1.4 * len(piece.starts_s)
    is_quick = piece.starts_s[2] - piece.starts_s[1] < _CUT_TIME_PERIOD_S
    if is_danced and is_quick and is_running and (piece.labels["bar_beats"] == 4).all():
        piece = playing.in_cut_time(piece)
    by_hand = float(not manner.is_performed)
    for chance, variation in (
        (0.25, fewer_parts),
        (0.12, one_hand),
        (0.08, slips),
        (0.06, playing.with_rests),
        (0.65 * by_hand, playing.with_touch),
        (0.25 * by_hand * (np.ptp(piece.notes["pitch"]) > 30), other_pedalling),
        (0.15 * by_hand, playing.plain),
        (manner.swing, playing.swung),
        (0.05, playing.with_tempo_change),
    ):
        if rng.random() < chance:
            piece = variation(piece, rng)
    if rng.random() < manner.rubato:
        return playing.with_rubato(piece, rng.uniform(0.4, 1.3), rng)
    if rng.random() < 0.4 * by_hand:
        return playing.with_rubato(piece, rng.uniform(0.05, 0.35), rng)
    return piece


def _excerpt(piece: Counted, onsets: int, rng: Generator) -> Counted:
    """From the opening, from a later phrase, or now and then from any note."""
    onsets_s, first = piece.notes["onset_s"], 0
    is_new = np.diff(onsets_s, prepend=-np.inf) > 0.05
    counts = np.cumsum(is_new)
    if rng.random() > max(0.3, min(0.75, 2 * onsets / counts[-1])):
        first = int(np.searchsorted(counts, rng.integers(max(counts[-1] - onsets // 2, 1))))
        bars_s = piece.bar_lines_s
        bars_s = bars_s[bars_s > onsets_s[0] - 0.05]
        if len(bars_s) > 8 and rng.random() < 0.85:
            phrases_s = bars_s[:-4:4] - (bars_s[0] - onsets_s[0]) * (bars_s[0] < onsets_s[0] + 1)
            first = min(
                int(np.searchsorted(onsets_s, rng.choice(phrases_s) - 0.04)), len(counts) - 1
            )
    last = np.searchsorted(counts, counts[first] + onsets * 1.15)
    return playing.excerpt(piece, first, int(last - first))


def lesson(
    piece: Counted, onsets: int, unevenness_s: float, rng: Generator, tells_tempo: float = 0.0
) -> TimedExample:
    """An onset's target is where it was meant to fall, however unevenly it is played."""
    played, order = uneven(piece, unevenness_s, rng)
    periods_s = np.diff(piece.starts_s)
    fixed_period_s = 0.0
    if rng.random() < tells_tempo and len(periods_s) and np.ptp(periods_s) < 0.2 * periods_s[0]:
        fixed_period_s = float(periods_s.mean())
    times_s, values = describe_all(played.performance.messages(), onsets, fixed_period_s)
    notes = np.searchsorted(played.notes["onset_s"], times_s - 1e-9)
    return TimedExample(values, _targets(piece, piece.notes["onset_s"][order[notes]]))


def _targets(piece: Counted, times_s: NDArray[np.float64]) -> NDArray[np.void]:
    targets, labels = np.zeros(len(times_s), _TARGET), piece.labels
    if len(labels) < 2:
        return targets
    bar_beats = np.where(labels["bar_beats"] == 6, 3, labels["bar_beats"])
    metres = (bar_beats - 2).clip(0, 2) + 3 * labels["is_compound"]
    firsts = (places.FIRST_BEATS[metres] + (labels["place"] - 1) % places.BAR_BEATS[metres]) * 12
    is_known = ~labels["is_free"] & (bar_beats == places.BAR_BEATS[metres])
    is_known &= labels["place"] <= labels["bar_beats"]

    beats = np.interp(times_s, piece.starts_s, np.arange(len(labels)))
    beat = np.minimum(beats.astype(int), len(labels) - 2)
    tick, tick_share = np.divmod(((beats - beat) * places.TICKS_PER_BEAT).clip(max=11.999), 1)
    below = firsts[beat] + tick
    above = np.where(tick == places.TICKS_PER_BEAT - 1, firsts[beat + 1], below + 1)
    octaves = np.log2(np.diff(piece.starts_s)[beat] / places.SHORTEST_PERIOD_S)
    at = (octaves * places.PERIODS_PER_OCTAVE).clip(0, places.PERIODS - 1.001)
    period, period_share = np.divmod(at + places.TICKS, 1)
    targets["outputs"] = np.column_stack([below, above, period, period + 1])
    shares = np.column_stack([1 - tick_share, tick_share, 1 - period_share, period_share])
    is_counted = is_known[beat] & (beats < len(labels) - 1)
    targets["shares"] = shares * is_counted[:, None] * np.repeat([1, _PERIOD_LOSS_WEIGHT], 2)
    return targets


def side_by_side(lessons: Sequence[TimedExample], inputs: Floats) -> NDArray[np.void]:
    """Fill inputs[frame, input, lane] with a lesson a lane, and give targets[frame, lane]."""
    frames, _, lanes = inputs.shape
    values = np.zeros((frames, lanes, INPUTS), np.float32)
    targets = np.zeros((frames, lanes), _TARGET)
    for lane, one in enumerate(lessons):
        values[: len(one.values), lane] = one.values
        targets[: len(one.values), lane] = one.targets
    inputs[:] = values.transpose(0, 2, 1)
    return targets


def loss(targets: NDArray[np.void], scores: Floats, d_scores: Floats) -> float:
    """The cross-entropy of both softmaxes."""
    frame, lane = np.arange(len(targets))[:, None], np.arange(targets.shape[1])
    shares, total = targets["shares"], 0.0
    for first, span in ((0, slice(places.TICKS)), (2, slice(places.TICKS, None))):
        odds = d_scores[:, span]
        np.subtract(scores[:, span], scores[:, span].max(axis=1, keepdims=True), out=odds)
        np.exp(odds.clip(-30, None, out=odds), out=odds)
        weights = (shares[..., first] + shares[..., first + 1])[:, None]
        sums = odds.sum(axis=1, keepdims=True)
        pair = [
            ((frame, targets["outputs"][..., i], lane), shares[..., i]) for i in (first, first + 1)
        ]
        total -= sum(
            float(np.sum(share * np.log(np.abs(d_scores[at]) / sums[:, 0] + 1e-20)))
            for at, share in pair
        )
        odds *= weights / sums
        for at, share in pair:
            d_scores[at] -= share
    return total
