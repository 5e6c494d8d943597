"""Accompanying a whole performance, through the engine that accompanies on stage."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np

from sideman.models.music.beat_fit import keeps_to
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.performance import NOTE, Performance
from sideman.realtime.engine.commands import FollowLink, SetControls
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.midi_file.files import FileMusic
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.takes.replay import replay_entries

Entries = Iterable[tuple[float, Entry]]

_LAST_CHORD_S = 60.0  # longer than any wait for a last chord, and that chord
_NOTICE_BEATS = 0.25  # at which the engine is told of a change of tempo or metre
_PLAYER = "Player"


def written_beats(piece: FileMusic) -> BeatMap | None:
    """A file's own bars, if it has a time signature and its notes keep to them."""
    is_written = piece.declares_metre and keeps_to(piece.beats, piece.performance.notes)
    return piece.beats if is_written else None


def accompany(
    tune: Performance,
    beats: BeatMap | None,
    opening: Opening,
    models: Models,
    watched: Callable[[Entries], Entries] = iter,
) -> Performance:
    """The tune's own parts, and then the bass and the chords. Without `beats`, time is heard."""
    changes: dict[str, str | bool] = {"accompany": "always", "cue": "manual", "mute": False}
    if beats:
        changes["pulse"] = "link"
    # A play-along starts the time itself; here the tune must.
    chart, controls = opening.controls.chart, opening.controls.changed(changes | {"chart": ""})
    if controls.pulse not in ("link" if beats else "fixed", "free"):
        controls = controls.changed({"pulse": "free"})
    onsets_s = tune.notes["onset_s"].tolist() or [0.0]
    commands: Entries = [
        (onsets_s[0] + 1e-3, SetControls({"chart": chart})),
        (tune.end_s, SetControls({"chart": ""})),
    ]
    entries = heapq.merge(
        _bar_lines(beats, tune.end_s) if beats else (),
        timed_messages(tune.messages()),
        commands if chart else (),
        key=itemgetter(0),
    )
    opening = Opening(
        opening.seed, controls.changed({"click": False}), 0.0, opening.key, opening.locked
    )
    own = replay_entries(
        watched(entries), opening, (0.0, tune.end_s + _LAST_CHORD_S), models
    ).answers
    count = max(int(tune.notes["part"].max(initial=0)) + 1, len(tune.part_names))
    names = [*tune.part_names, *[_PLAYER] * count][:count]
    added = own.notes.copy()
    added["part"] += count - 1  # the first of Sideman's parts is the line, which is silent
    notes = np.concatenate([tune.notes, added], dtype=NOTE)
    in_order = notes[np.argsort(notes["onset_s"], kind="stable")]
    return replace(tune, notes=in_order, part_names=(*names, *own.part_names[1:]))


def _bar_lines(beats: BeatMap, end_s: float) -> Iterator[tuple[float, Entry]]:
    """As a session that is followed would give them."""
    told = None
    for count, time_s in enumerate(beats.times_s[beats.times_s <= end_s].tolist()):
        timeline = beats.timeline_at(time_s + 1e-6)
        is_same = (
            told and told.metre == timeline.metre and abs(told.period_s - timeline.period_s) < 1e-4
        )
        if not (
            is_same
            and told
            and abs(told.nearest_bar_s(timeline.origin_s) - timeline.origin_s) < 2e-3
        ):
            told = timeline
            command = FollowLink(timeline.origin_s, timeline.tempo_bpm, timeline.metre.beats)
            yield max(float(beats.seconds_at(count - _NOTICE_BEATS)), 0.0), command
