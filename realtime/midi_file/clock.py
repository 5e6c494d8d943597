"""From a file's ticks to seconds, in double precision so that the tenth hour is still exact."""

import numpy as np

from sideman.models.music.tempo_map import DEFAULT_PERIOD_S, Floats, TempoMap
from sideman.realtime.midi_file.chunks import Chunks
from sideman.realtime.midi_file.track import Columns, Track


class Clock:
    def __init__(self, chunks: Chunks, tracks: list[Track]) -> None:
        self._chunks = chunks
        tempos = np.concatenate([np.empty((2, 0), np.int64), *(t.tempos for t in tracks)], axis=1)
        order = np.argsort(tempos[0], kind="stable")
        ticks, periods_us = tempos[:, order[tempos[1, order] > 0]]  # a tempo of 0 means nothing
        periods_s = periods_us / 1e6
        if chunks.ticks_per_beat:
            beats = ticks / chunks.ticks_per_beat
        else:  # in SMPTE time a tempo moves the beats, and not the notes
            waits_s = np.diff(ticks, prepend=0) / chunks.ticks_per_s
            beats = np.cumsum(waits_s / np.append(DEFAULT_PERIOD_S, periods_s)[:-1])
        self.tempo_map = TempoMap.from_changes(beats, periods_s)

    def seconds_at(self, ticks: Columns) -> Floats:
        if self._chunks.ticks_per_beat:
            return self.tempo_map.seconds_at(ticks / self._chunks.ticks_per_beat)
        return ticks / self._chunks.ticks_per_s
