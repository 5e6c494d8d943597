"""A whole performance's keys, beats and chords, each as it stood at its own time."""

from itertools import groupby
from typing import NamedTuple

from sideman.models.listening.chords.tracker import ChordReading, track_chords
from sideman.models.listening.key.reading import KeyReading, KeyTimeline
from sideman.models.listening.listener import Listener, key_timeline
from sideman.models.music.performance import Performance
from sideman.models.music.timeline import Beat
from sideman.models.rnn.network import Network


class Analysis(NamedTuple):
    keys: KeyTimeline
    beats: list[Beat]  # up to the last release
    chords: list[ChordReading]  # one for each change


def analyse(performance: Performance, key: Network, time: Network, chords: Network) -> Analysis:
    heard, end_s = Listener(key, time).hear_all(performance.messages()), performance.end_s
    readings = [own for own in heard if isinstance(own, KeyReading)]
    changes = groupby(track_chords(performance, chords), lambda reading: reading.chord)
    return Analysis(
        key_timeline(readings, performance),
        [own for own in heard if isinstance(own, Beat) and own.time_s <= end_s],
        [next(same) for _, same in changes],
    )
