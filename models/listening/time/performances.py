"""What the time tracker makes of a whole performance."""

import math
from collections.abc import Sequence

import numpy as np

from sideman.models.listening.time.onsets import CHORD_SPREAD_S
from sideman.models.listening.time.tracker import TimeTracker
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.performance import Performance
from sideman.models.music.timeline import Beat, Timeline
from sideman.models.rnn.network import Network

_SETTLED_BEATS = 16


def track_time(performance: Performance, network: Network) -> list[Beat]:
    """The beats that a live listener would publish, up to the last release."""
    return TimeTracker(network).hear(performance.messages(), -math.inf).beats


def timelines_at(
    performance: Performance, network: Network, times_s: Sequence[float]
) -> list[Timeline]:
    """As it stood at each time, which are in order, before any message of that time."""
    tracker, messages = TimeTracker(network), performance.messages()
    heard, timelines = [0, *np.searchsorted(messages["time_s"], times_s).tolist()], []
    for index, time_s in enumerate(times_s):
        tracker.hear(messages[heard[index] : heard[index + 1]], time_s)
        timelines.append(tracker.timeline)
    return timelines


def phrase_timeline(performance: Performance, network: Network) -> Timeline:
    """The performance heard as one phrase, and read again at the pause after it."""
    tracker = TimeTracker(network)
    tracker.hear(performance.messages(), performance.end_s + CHORD_SPREAD_S)
    return tracker.reread(performance.notes["onset_s"].min(initial=math.inf))


def heard_beat_map(performance: Performance, network: Network) -> BeatMap:
    """The beats as published, but for the first few, which are counted back in hindsight."""
    start_s = performance.notes["onset_s"].min(initial=performance.end_s)
    beats = track_time(performance, network)[_SETTLED_BEATS:]
    from_s = beats[0].time_s if beats else performance.end_s + 1.0
    if beats:
        (timeline,) = timelines_at(performance, network, [from_s])
    else:
        timeline = phrase_timeline(performance, network)
    first = math.floor(timeline.beats(start_s + CHORD_SPREAD_S))
    opening = [
        Beat(timeline.time_s(beat), beat % timeline.metre.beats + 1, timeline.metre)
        for beat in range(first, max(round(timeline.beats(from_s)), first + 2))
    ]
    return BeatMap.of([*opening, *(one for one in beats if one.time_s > opening[-1].time_s)])
