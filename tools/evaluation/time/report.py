"""Scoring the time tracker on folders with beats, and on generated comping."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.listening.time.performances import phrase_timeline
from sideman.models.listening.time.tracker import TimeTracker
from sideman.models.music.performance import Performance
from sideman.models.music.timeline import Beat, Timeline
from sideman.models.rnn.network import Network
from sideman.tools.corpus.counted import Counted, read_counted
from sideman.tools.corpus.folders import set_names
from sideman.tools.display.console import progress
from sideman.tools.evaluation.calibration import overconfidence
from sideman.tools.evaluation.time.scores import (
    TOLERANCE_S,
    TimeScores,
    mean_time_scores,
    score_beats,
)
from sideman.tools.synthetic.comping import METRES, TEXTURES, comping
from sideman.tools.synthetic.variations import uneven

# Measured on about 80 pieces of each `test` folder, at its own speed, counting bars in four.
FIRST_RELEASE = {
    "pop": TimeScores(0.748, 0.244),
    "lieder": TimeScores(0.697, 0.276),
    "variations": TimeScores(0.698, 0.245),
    "scottish": TimeScores(0.747, 0.286),
    "irish": TimeScores(0.735, 0.193),
    "american": TimeScores(0.724, 0.232),
    "songs": TimeScores(0.907, 0.273),
    "jazz": TimeScores(0.341, 0.098),
    "concert": TimeScores(0.453, 0.150),
}
_ASKED_EVERY_S = 2.0  # for its confidence
_CUE_BARS = 4
_SLOWEST_BPM, _FASTEST_BPM = 60, 200


class TimeResult(msgspec.Struct, frozen=True):
    pieces: int
    beat_f: float
    downbeat_f: float
    next_bar_line: float | None  # how often it is right after four bars, read again as a phrase
    beat_calibration_error: float
    bar_calibration_error: float
    first_release_beat_f: float | None = None
    first_release_downbeat_f: float | None = None


class TimeEvaluation(msgspec.Struct, frozen=True):
    sets: dict[str, TimeResult]
    mean: TimeResult
    comping: dict[str, TimeResult]  # by texture, and again by metre


def evaluate_time_network(
    network: Network,
    folders: Sequence[Path],
    speed: float = 1.0,
    unevenness_s: float = 0.0,
    comping_tempi: int = 0,
) -> TimeEvaluation:
    sets, rng = {}, np.random.default_rng(0)
    for name, folder in zip(set_names(folders), folders, strict=True):
        written = [piece for _, piece in read_counted(folder, name)]
        played = [
            uneven(piece.retimed(lambda times_s: times_s / speed), unevenness_s, rng)[0]
            for piece in written
        ]
        sets[name] = _result(_judge_all(network, played, name))
        if (speed, unevenness_s, folder.resolve().name) == (1, 0, "test") and name in FIRST_RELEASE:
            beat_f, downbeat_f = FIRST_RELEASE[name]
            sets[name] = msgspec.structs.replace(
                sets[name], first_release_beat_f=beat_f, first_release_downbeat_f=downbeat_f
            )
    kinds = _comping_results(network, comping_tempi) if comping_tempi else {}
    return TimeEvaluation(sets, _mean(list(sets.values())), kinds)


def four_bars(piece: Counted) -> tuple[Performance, float] | None:
    """Its first four bars with their upbeat, and the next bar line."""
    bars_s = piece.bar_lines_s
    if len(bars_s) <= _CUE_BARS + 1:
        return None
    first = int(np.abs(bars_s - piece.start_s).argmin())
    if first + _CUE_BARS >= len(bars_s):
        return None
    bar_line_s = float(bars_s[first + _CUE_BARS])
    end_s = bar_line_s - max(bars_s[first] - piece.start_s, 0.0)
    notes, pedals = piece.notes[piece.notes["onset_s"] < end_s - 0.05], piece.performance.pedals
    notes["release_s"] = np.minimum(notes["release_s"], end_s)
    return replace(
        piece.performance, notes=notes, pedals=pedals[pedals["time_s"] < end_s]
    ), bar_line_s


def finds_next_bar_line(network: Network, piece: Counted) -> bool | None:
    if (cue := four_bars(piece)) is None:
        return None
    phrase, bar_line_s = cue
    return (
        abs(phrase_timeline(phrase, network).nearest_bar_s(bar_line_s) - bar_line_s) <= TOLERANCE_S
    )


class _Judged(msgspec.Struct):
    scores: TimeScores
    finds_bar_line: bool | None
    claims: list[tuple[float, bool, float, bool]]  # confidence and truth, of the beat and the bar


def _judge_all(network: Network, pieces: Sequence[Counted], name: str) -> list[_Judged]:
    judged = []
    with progress(f"Scoring {name}", len(pieces)) as advance:
        for piece in pieces:
            beats: list[Beat] = []
            claims = [
                _claim(piece, time_s, timeline)
                for time_s, timeline in _listen(network, piece, beats)
                if time_s < piece.bar_lines_s.max(initial=0.0)
            ]
            scores = score_beats(piece, beats)
            judged.append(_Judged(scores, finds_next_bar_line(network, piece), claims))
            advance()
    return judged


def _listen(
    network: Network, piece: Counted, beats: list[Beat]
) -> Iterator[tuple[float, Timeline]]:
    """The timeline every so often up to the last message, adding to `beats` on the way."""
    tracker, messages = TimeTracker(network), piece.performance.messages()
    end_s, heard = piece.performance.end_s, 0
    for time_s in [*np.arange(piece.start_s + _ASKED_EVERY_S, end_s, _ASKED_EVERY_S), end_s]:
        before, heard = heard, int(np.searchsorted(messages["time_s"], time_s))
        beats += tracker.hear(messages[before:heard], time_s).beats
        yield time_s, tracker.timeline


def _claim(piece: Counted, time_s: float, timeline: Timeline) -> tuple[float, bool, float, bool]:
    """The beat is right if its next two are. The bar is, if its nearest line is one too."""
    true_s = piece.starts_s[np.searchsorted(piece.starts_s, time_s) - 1 :][:2]
    first_s = timeline.nearest_s(true_s[0])
    is_beat = np.abs(true_s - (first_s, first_s + timeline.period_s)).max() <= TOLERANCE_S
    is_bar = np.abs(piece.bar_lines_s - timeline.nearest_bar_s(time_s)).min() <= TOLERANCE_S
    return timeline.beat_confidence, is_beat, timeline.bar_confidence, is_beat and is_bar


def _result(judged: Sequence[_Judged]) -> TimeResult:
    found = [one.finds_bar_line for one in judged if one.finds_bar_line is not None]
    claims = np.array([claim for one in judged for claim in one.claims], float).reshape(-1, 4).T
    return TimeResult(
        len(judged),
        *mean_time_scores(one.scores for one in judged),
        float(np.mean(found)) if found else None,
        float(np.abs(overconfidence(claims[0], claims[1])).sum()),
        float(np.abs(overconfidence(claims[2], claims[3])).sum()),
    )


def _mean(results: Sequence[TimeResult]) -> TimeResult:
    counts, *columns = zip(*map(msgspec.structs.astuple, results), strict=True)
    means = [None if None in column else float(np.mean(column)) for column in columns]
    return msgspec.convert(
        dict(zip(TimeResult.__struct_fields__, [sum(counts), *means], strict=True)), TimeResult
    )


def _comping_results(network: Network, tempi: int) -> dict[str, TimeResult]:
    """Each texture in each metre, at so many tempi, from seeds that no recipe draws."""
    cases = list(product(TEXTURES, METRES, range(tempi)))
    rng, pieces = np.random.default_rng(0), []
    for texture, metre, step in cases:
        tempo_bpm = _SLOWEST_BPM * (_FASTEST_BPM / _SLOWEST_BPM) ** ((step + rng.random()) / tempi)
        seed = f"test {texture} {metre} {step}"
        played = comping(seed, texture=texture, metre=metre, tempo_bpm=tempo_bpm, bars=12)
        pieces.append(Counted.of(played.performance, played.beats))
    judged = _judge_all(network, pieces, "comping")
    return {"all": _result(judged)} | {
        str(kind): _result([one for one, case in zip(judged, cases, strict=True) if kind in case])
        for kind in (*TEXTURES, *METRES)
    }
