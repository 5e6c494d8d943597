"""Puts a finished take's bars on the beats that were counted, with every event at its true time."""

import io
from collections.abc import Iterator, Sequence

import mido
import numpy as np

from sideman.models.music import midi
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.timeline import Beat
from sideman.realtime.engine.engine import TICKS_PER_S
from sideman.realtime.engine.output.schedule import TRACK_NAMES
from sideman.realtime.midi_file.beats import conductor
from sideman.realtime.midi_file.metas import PLAYER_TRACK

TICKS_PER_QUARTER = (
    7680  # so fine that the engine's own ticks can be read back at the slowest tempo
)

_STEADY_BEATS = 8  # fewer in a row were a guess that the tracker gave up
_STEADY_STRETCH = 1.3


def on_grid(recorded: bytes, beats: Sequence[Beat]) -> bytes:
    """`recorded` is timed in the engine's ticks, and `beats` in seconds from its start."""
    file = mido.MidiFile(file=io.BytesIO(recorded))
    file.tracks = [
        track
        for track in file.tracks
        if track.name not in (TRACK_NAMES["bass"], TRACK_NAMES["chords"]) or _channels(track)
    ]
    _give_own_channels(file.tracks)
    if len(steady := list(in_hindsight(beats))) >= 2:
        metas, tempo_map = conductor(BeatMap.of(steady), TICKS_PER_QUARTER)
        for number, track in enumerate(file.tracks):
            times_s = np.cumsum([event.time for event in track]) / TICKS_PER_S
            ticks = np.rint(tempo_map.beats_at(times_s) * TICKS_PER_QUARTER).astype(int).tolist()
            timed = list(zip(ticks, track, strict=True))
            if number == 0:
                timed = sorted([*timed, *metas], key=lambda own: own[0])
            before = 0
            for tick, event in timed:
                event.time, before = tick - before, tick
            track[:] = [event for _, event in timed]
        file.ticks_per_beat = TICKS_PER_QUARTER
    file.save(file=(written := io.BytesIO()))
    return written.getvalue()


def in_hindsight(beats: Sequence[Beat]) -> Iterator[Beat]:
    """The runs of beats that held, each counted back in its own bars to meet the run before."""
    runs: list[list[Beat]] = []
    for beat in beats:
        if runs and _goes_on(runs[-1], beat):
            runs[-1].append(beat)
        else:
            runs.append([beat])
    fewest, last_s = min(_STEADY_BEATS, max(map(len, runs), default=0)), None
    for run in (run for run in runs if len(run) >= max(fewest, 2)):
        start_s, place, metre = run[0]
        opening = run[:_STEADY_BEATS]
        period_s = (opening[-1].time_s - start_s) / (len(opening) - 1)
        if last_s is not None:
            for back in range(round((start_s - last_s) / period_s) - 1, 0, -1):
                yield Beat(start_s - back * period_s, (place - 1 - back) % metre.beats + 1, metre)
        else:
            yield Beat(start_s - period_s, (place - 2) % metre.beats + 1, metre)
        yield from run
        last_s = run[-1].time_s


def _goes_on(run: list[Beat], beat: Beat) -> bool:
    last = run[-1]
    stretch = (beat.time_s - last.time_s) / (last.time_s - run[-2].time_s) if run[1:2] else 1
    is_next = beat.place == last.place % last.metre.beats + 1 and beat.metre == last.metre
    return is_next and 1 / _STEADY_STRETCH < stretch < _STEADY_STRETCH


def _channels(track: "mido.MidiTrack") -> set[int]:
    return {event.channel for event in track if hasattr(event, "channel")}


def _give_own_channels(tracks: Sequence["mido.MidiTrack"]) -> None:
    """A part that shared a channel moves to a free one, since some programs split by channel."""
    taken = {
        channel for track in tracks if track.name == PLAYER_TRACK for channel in _channels(track)
    }
    for track in (track for track in tracks if track.name in TRACK_NAMES.values()):
        free = sorted({*range(16)} - taken - {midi.DRUM_CHANNEL})
        if _channels(track) & taken and free:
            for event in (event for event in track if hasattr(event, "channel")):
                event.channel = free[0]
        taken |= _channels(track)
