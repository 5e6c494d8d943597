"""Puts a finished take's bars on the beats that were counted, with every event at its true time."""

import io
from collections.abc import Iterator, Sequence

import mido
import numpy as np

from sideman.models.music import midi
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.tempo_map import Floats
from sideman.models.music.timeline import Beat
from sideman.realtime.engine.engine import TICKS_PER_S
from sideman.realtime.engine.output.schedule import TRACK_NAMES
from sideman.realtime.midi_file.beats import conductor
from sideman.realtime.midi_file.metas import PLAYER_TRACK

TICKS_PER_QUARTER = (
    7680  # so fine that the engine's own ticks can be read back at the slowest tempo
)

_STEADY_BEATS = 16
_STEADY_STRETCH = 1.3
_NEAR_BEATS = 0.14


def on_grid(recorded: bytes, beats: Sequence[Beat], is_heard: bool) -> bytes:
    """`recorded` is timed in the engine's ticks, and `beats` in seconds from its start.

    Beats that were given, and not heard, are never moved onto notes.
    """
    file = mido.MidiFile(file=io.BytesIO(recorded))
    file.tracks = [
        track
        for track in file.tracks
        if track.name not in (TRACK_NAMES["bass"], TRACK_NAMES["chords"]) or _channels(track)
    ]
    _give_own_channels(file.tracks)
    player = next(track for track in file.tracks if track.name == PLAYER_TRACK)
    onsets_s = _times_s(player)[[is_heard and event.type == "note_on" for event in player]]
    if len(steady := list(_in_hindsight(beats, onsets_s))) >= 2:
        metas, tempo_map = conductor(BeatMap.of(steady), TICKS_PER_QUARTER)
        for number, track in enumerate(file.tracks):
            ticks = (
                np.rint(tempo_map.beats_at(_times_s(track)) * TICKS_PER_QUARTER)
                .astype(int)
                .tolist()
            )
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


def _times_s(track: "mido.MidiTrack") -> Floats:
    return np.asarray(np.cumsum([event.time for event in track]) / TICKS_PER_S)


def _in_hindsight(beats: Sequence[Beat], onsets_s: Floats) -> Iterator[Beat]:
    """The runs of beats that held, each counted back in its own bars to meet the run before."""
    runs: list[list[Beat]] = []
    for beat in beats:
        if runs and _goes_on(runs[-1], beat):
            runs[-1].append(beat)
        else:
            runs.append([beat])
    last_s, longest = 0.0, max(runs, key=len, default=None)
    for run, after in zip(runs, [*runs[1:], []], strict=False):
        # A short run that led straight into another was a guess that the tracker gave up.
        is_given_up = len(run) < _STEADY_BEATS and after and after[0].time_s - run[-1].time_s < 2
        if len(run) < 2 or (is_given_up and run is not longest):
            continue
        yield from reversed(list(_counted_back(run[:_STEADY_BEATS], last_s, onsets_s)))
        yield from run
        last_s = run[-1].time_s


def _counted_back(run: list[Beat], to_s: float, onsets_s: Floats) -> Iterator[Beat]:
    """A beat that has a note near it is put on that note, so as to follow the player's rubato."""
    time_s, place, metre = run[0]
    period_s = (run[-1].time_s - time_s) / (len(run) - 1)
    while (time_s := time_s - period_s) > to_s + period_s / 2:
        near = int(np.searchsorted(onsets_s, time_s - _NEAR_BEATS * period_s))
        if near < len(onsets_s) and onsets_s[near] < time_s + _NEAR_BEATS * period_s:
            time_s = onsets_s.item(near)
        place = (place - 2) % metre.beats + 1
        yield Beat(time_s, place, metre)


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
