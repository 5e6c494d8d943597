"""The speed of time tracking: a note, and reading a phrase again."""

import time

import numpy as np

from sideman.models.listening.time.tracker import TimeTracker
from sideman.models.music.performance import MESSAGE
from sideman.tools.bench.table import Size, Table, timings_s
from sideman.tools.synthetic.comping import Hands, comping
from sideman.trained.time_network import time_network

_PLAYING: dict[str, Hands] = {"A note of a bare tune": "tune", "A note of two hands": "both"}


def measure(size: Size) -> list[Table]:
    pieces = size.pick(1, 20, 100)
    _note_s("tune", 1)
    rows: list[list[str | float | None]] = [
        [name, 1e6 * _note_s(hands, pieces)] for name, hands in _PLAYING.items()
    ]
    tracker, phrase = TimeTracker(time_network()), comping("bench", bars=4).performance
    tracker.hear(phrase.messages(), phrase.end_s)
    taken_s = timings_s(lambda: tracker.reread(0.0), 10 * pieces)
    rows.append(["Reading four bars again", 1e6 * float(np.median(taken_s))])
    method = (
        "Called from Python, a message at a time and whenever the tracker asks to be woken. A "
        "note's cost is CPU time, and takes in its release, the network, the decoder and the beats."
    )
    return [Table("Live time tracking", method, ["Work", "Time (µs)"], rows)]


def _note_s(hands: Hands, pieces: int) -> float:
    played = [comping(f"bench {number}", hands=hands).performance for number in range(pieces)]
    tracker, nothing, taken_s = TimeTracker(time_network()), np.empty(0, MESSAGE), 0.0
    for number, performance in enumerate(played):
        messages = performance.messages()
        messages["time_s"] += 1000 * number
        calls = list(zip(messages[:, None], messages["time_s"].tolist(), strict=True))
        tracker.new_song()
        start_s = time.process_time()
        for message, time_s in calls:
            while tracker.wake_s < time_s:
                tracker.hear(nothing, tracker.wake_s)
            tracker.hear(message, time_s)
        taken_s += time.process_time() - start_s
    return taken_s / sum(len(performance.notes) for performance in played)
