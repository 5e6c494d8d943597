"""What a file says about itself: its tracks' names and ports, its tempo and its metre."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sideman.models.music.tempo_map import DEFAULT_PERIOD_S, Floats, TempoMap
from sideman.models.music.timeline import Metre
from sideman.realtime.midi_file.chunks import Chunks
from sideman.realtime.midi_file.track import END, MAX_OTHER_EVENTS, META, Events, check_count

TAKE_MARK = b"\x7dSideman take"  # begins the private meta that holds a take's header
PLAYER_TRACK = "Player"

_TRACK_NAME, _PORT, _TEMPO, _TIME_SIGNATURE, _PRIVATE = 0x03, 0x21, 0x51, 0x58, 0x7F


class Signature(NamedTuple):
    start: float  # in quarter notes
    upper: int
    lower: int

    @property
    def metre(self) -> Metre:
        return Metre.parse(f"{self.upper}/{self.lower}")

    @property
    def bar_quarters(self) -> float:
        return 4 * self.upper / self.lower

    @property
    def beat_quarters(self) -> float:
        return self.bar_quarters / self.metre.beats


class Metas:
    def __init__(self, chunks: Chunks, events: Events) -> None:
        self._chunks = chunks
        self.names = [""] * len(chunks.tracks)
        self.ports = [0] * len(chunks.tracks)  # how a file gets past 16 channels
        self.declares_tempo = self.is_take = False
        self._signatures: list[tuple[int, int, int]] = []
        tempos: list[tuple[int, float]] = []
        metas = events.compress(events["status"] == META)
        check_count(len(metas), MAX_OTHER_EVENTS, "meta events")
        for tick, _, start, stop, track, _, kind, _ in metas.tolist():
            data = chunks.tracks[track][start:stop]
            if kind == _TRACK_NAME:
                self.names[track] = data.decode(errors="replace")
            elif kind == _PORT and len(data) == 1:
                self.ports[track] = data[0]
            elif kind == _TEMPO and len(data) >= 3 and any(data[:3]):
                tempos.append((tick, int.from_bytes(data[:3]) / 1e6))
                self.declares_tempo = True
            elif kind == _TIME_SIGNATURE and len(data) >= 2 and 0 < data[0] < 100 and data[1] <= 5:
                self._signatures.append((tick, data[0], 2 ** data[1]))
            elif kind == _PRIVATE and data.startswith(TAKE_MARK):
                self.is_take = True
            elif kind == END and chunks.in_sequence:  # the next track is a piece of its own
                tempos.append((tick, DEFAULT_PERIOD_S))
        self.tempo_map = self._tempo_map(sorted(tempos, key=lambda tempo: tempo[0]))

    def seconds_at(self, ticks: ArrayLike) -> Floats:
        if self._chunks.ticks_per_beat:
            return self.tempo_map.seconds_at(np.divide(ticks, self._chunks.ticks_per_beat))
        return np.asarray(np.divide(ticks, self._chunks.ticks_per_s))

    def signatures(self) -> list[Signature]:
        in_order = sorted(self._signatures, key=lambda own: own[0])
        starts = self.tempo_map.beats_at(self.seconds_at([own[0] for own in in_order])).round(6)
        return [Signature(at, *own[1:]) for at, own in zip(starts.tolist(), in_order, strict=True)]

    def _tempo_map(self, tempos: list[tuple[int, float]]) -> TempoMap:
        ticks, periods_s = np.array(tempos).reshape(-1, 2).T
        if self._chunks.ticks_per_beat:
            return TempoMap.from_changes(ticks / self._chunks.ticks_per_beat, periods_s)
        # In SMPTE time a tempo moves the beats, and not the notes.
        waits_s = np.diff(ticks, prepend=0) / self._chunks.ticks_per_s
        beats = np.cumsum(waits_s / np.append(DEFAULT_PERIOD_S, periods_s)[:-1])
        return TempoMap.from_changes(beats, periods_s)
