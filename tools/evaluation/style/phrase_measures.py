"""How continuations of a tune's opening stand to its bars and to its cue."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.staff import TICKS_PER_BEAT
from sideman.tools.evaluation.style.exchanges import Exchange, WrittenPhrase

_OPENING_NOTES = 4
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class PhraseScores(msgspec.Struct):
    """Shares of the cues, but for the runs, which are in notes."""

    enter_at_the_bar_line: float
    end_on_a_strong_beat: float
    bars_in_the_cues_rhythm: float
    open_as_the_cue: float
    repeat_the_cue: float
    play_a_bar_three_times: float
    mean_run_from_training: float | None = None
    longest_run_from_training: int | None = None
    real_one_picked: float | None = None


def score_phrases(
    exchanges: Sequence[Exchange], phrases: Sequence[WrittenPhrase], training: Sequence[Tune]
) -> PhraseScores:
    """Runs copied from `training` are measured only if it has any tunes."""

    def mean(measure: Callable[[Exchange, WrittenPhrase], float]) -> float:
        pairs = zip(exchanges, phrases, strict=True)
        return float(np.mean([len(phrase.ticks) and measure(one, phrase) for one, phrase in pairs]))

    measures = _enters, _ends_strongly, _cues_rhythm, _opens_alike, _repeats, _has_bar_thrice
    scores = PhraseScores(*map(mean, measures))  # type: ignore[arg-type]
    if training:
        runs = _longest_shared_runs([phrase.pitches for phrase in phrases], training)
        scores.mean_run_from_training = float(runs.mean())
        scores.longest_run_from_training = int(runs.max())
    return scores


def bars_of(phrase: WrittenPhrase, bar_ticks: int) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """The places and the pitches of each bar that has a note, leaving out an upbeat."""
    bars, places = np.divmod(phrase.ticks, bar_ticks)
    return [
        (tuple(places[bars == bar].tolist()), tuple(phrase.pitches[bars == bar].tolist()))
        for bar in np.unique(bars[bars >= 0])
    ]


def _enters(exchange: Exchange, phrase: WrittenPhrase) -> bool:
    """On the bar line, or with an upbeat no longer than the cue's to a note on it."""
    return 0 in phrase.ticks and phrase.ticks[0] >= min(exchange.asked.ticks[0], 0)


def _ends_strongly(exchange: Exchange, phrase: WrittenPhrase) -> bool:
    """On a bar's first beat, or on one that halves it."""
    last = int(phrase.ticks[-1])
    return last % TICKS_PER_BEAT == 2 * last % exchange.bar_ticks == 0


def _cues_rhythm(exchange: Exchange, phrase: WrittenPhrase) -> float:
    known = {places for places, _ in bars_of(exchange.asked, exchange.bar_ticks)}
    bars = bars_of(phrase, exchange.bar_ticks)
    return sum(places in known for places, _ in bars) / max(len(bars), 1)


def _opens_alike(exchange: Exchange, phrase: WrittenPhrase) -> float:
    pairs = zip(exchange.asked.pitches[:_OPENING_NOTES], phrase.pitches, strict=False)
    return sum(asked == pitch for asked, pitch in pairs) / _OPENING_NOTES


def _repeats(exchange: Exchange, phrase: WrittenPhrase) -> bool:
    """Whether nine tenths of the pitches of both are the same, in the same order."""
    pitches = exchange.asked.pitches.tolist(), phrase.pitches.tolist()
    return SequenceMatcher(None, *pitches, autojunk=False).ratio() >= 0.9


def _has_bar_thrice(exchange: Exchange, phrase: WrittenPhrase) -> bool:
    bars = bars_of(phrase, exchange.bar_ticks)
    return any(bars.count(bar) >= 3 for bar in bars)


def _longest_shared_runs(phrases: Sequence[Integers], training: Sequence[Tune]) -> Integers:
    """For each phrase, the most notes running whose intervals are also found in a training tune."""

    def intervals(lines: Sequence[Integers], boundary: int) -> NDArray[np.uint64]:
        moves = [np.append(np.diff(line) + 128, boundary) for line in lines]
        return np.concatenate(moves).astype(np.uint64)

    ours = intervals(phrases, 1000)
    theirs = intervals([tune.line["pitch"].astype(np.int64) for tune in training], 1001)
    owners = np.repeat(np.arange(len(phrases)), [max(len(line), 1) for line in phrases])
    longest = np.ones(len(phrases), np.int64)
    our_runs, their_runs, moves = ours, theirs, 1
    while (shared := np.isin(our_runs, their_runs)).any():
        longest[owners[: len(shared)][shared]] = moves + 1
        our_runs = our_runs[:-1] * _HASH_BASE + ours[moves:]
        their_runs = their_runs[:-1] * _HASH_BASE + theirs[moves:]
        moves += 1
    return longest
