"""What people play at once, and the corpora lack: vamps, blues, lifts and traded phrases."""

from collections.abc import Sequence
from random import Random

import msgspec
import numpy as np

from sideman.models.listening.key.reading import KeyTimeline
from sideman.models.listening.listener import track_key
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import Performance
from sideman.models.music.scales import Scale
from sideman.models.rnn.network import Network
from sideman.tools.corpus.labelled import Labelled, one_after_another
from sideman.tools.display.console import progress
from sideman.tools.evaluation.key.scores import SAMPLE_S, judged_scales, sample_times_s
from sideman.tools.synthetic.comping import Comping, comping
from sideman.tools.synthetic.phrases import in_key, near_keys, opening
from sideman.trained.time_network import time_network

_PHRASE_NOTES, _EARLIER_NOTES, _WAIT_S = 14, 28, 5.0
_FIRST_JUDGED_BAR = 9


class AfterAWait(msgspec.Struct, frozen=True):
    """How often a piece's first notes end with its key named."""

    fresh: float
    after_a_near_key: float
    after_the_same_key: float


class Generated(msgspec.Struct, frozen=True):
    vamps: float  # tonic and scale together, from the ninth bar
    blues: float
    lift_lag_bars: float  # the median, until the key a tone higher is named


def score_waits(network: Network, pieces: Sequence[Labelled]) -> AfterAWait:
    rng, rows = Random(0), []
    by_mode = [[one for one in pieces if one.keys[0] // 12 == mode] for mode in range(2)]
    with progress("Scoring phrases", len(pieces)) as advance:
        for piece in pieces:
            phrase = opening(piece, _PHRASE_NOTES)
            key = int(phrase.keys[-1])
            near = rng.choice(near_keys(key))
            plays = [[phrase]]
            for earlier_key in (
                near if by_mode[near // 12] else key // 12 * 12 + (key + 7) % 12,
                key,
            ):
                earlier = opening(rng.choice(by_mode[earlier_key // 12] or [piece]), _EARLIER_NOTES)
                plays.append([in_key(earlier, earlier_key), phrase])
            played = (one_after_another(play, (0.0, _WAIT_S)).performance for play in plays)
            rows.append([_last_key(_tracked(network, one)) == key for one in played])
            advance()
    return AfterAWait(*np.mean(rows, axis=0).tolist())


def score_generated(network: Network, count: int) -> Generated:
    """Training draws none of these seeds."""
    rows = []
    with progress("Scoring generated music", count) as advance:
        for number in range(count):
            seed, key = f"judged {number}", KEYS[number % 12 + 12 * (number % 4 == 3)]
            vamp = comping(seed, form="vamp")
            blues = comping(seed, form="blues", scale=Scale.of(key, "blues"))
            lifted = comping(seed, form="loop", hands="both", lift=2)
            accuracies = (_scale_accuracy(network, one) for one in (vamp, blues))
            rows.append((*accuracies, _lag_bars(network, lifted)))
            advance()
    vamps, blues_right, lags = np.array(rows).T
    return Generated(float(vamps.mean()), float(blues_right.mean()), float(np.median(lags)))


def _scale_accuracy(network: Network, made: Comping) -> float:
    piece = Labelled.of(made.performance, made.scales)
    times_s = sample_times_s(piece)
    _, is_right = judged_scales(
        piece, _tracked(network, made.performance).scale_indices_at(times_s)
    )
    return float(is_right[times_s >= made.bar_lines_s[_FIRST_JUDGED_BAR - 1]].mean())


def _lag_bars(network: Network, made: Comping) -> float:
    lift_s, scale = made.scales[-1]
    times_s = np.arange(lift_s, made.performance.end_s, SAMPLE_S)
    is_right = _tracked(network, made.performance).key_indices_at(times_s) == scale.key.index
    return float(np.append(is_right, True).argmax() * SAMPLE_S / np.diff(made.bar_lines_s).mean())


def _tracked(network: Network, performance: Performance) -> KeyTimeline:
    return track_key(performance, network, time_network())


def _last_key(timeline: KeyTimeline) -> int:
    return int(timeline.key_indices_at(np.array([timeline.end_s]))[0])
