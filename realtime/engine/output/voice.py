"""Where a part's beats become seconds, and follow the tempo from then on."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.models.music.timeline import PlannedNote, Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.events import AnswerNote
from sideman.realtime.engine.output.schedule import Hush, PartName, Replace, StartAtOnce
from sideman.realtime.engine.output.sinks import Sinks

_DRIFT_S = 0.003  # less than this is a clock's jitter, and no change of tempo
_MOST_HEARD_STRETCH = 1.2  # no player changes tempo so suddenly; the tracker has changed its mind
_UNDER_WAY_S = 0.01  # a message that is due this soon may be sent before an order can recall it


class _TimedNote(NamedTuple):
    onset_s: float  # when it is to be heard
    release_s: float
    pitch: int
    velocity: int
    channel: int


class Voice:
    """The notes that one part has planned and not yet ended."""

    def __init__(self, part: PartName, context: Context, sinks: Sinks) -> None:
        self.part, self._context, self._sinks = part, context, sinks
        self.timeline = Timeline(0.0, 1.0)  # by which the last plan is counted
        self.early_s = 0.0  # how long before it is heard a note is sent
        self._notes: list[_TimedNote] = []
        self._offset_s, self._has_started = 0.0, False

    @property
    def silent_s(self) -> float:
        """When the last release is sent."""
        return max((note.release_s for note in self._notes), default=-math.inf) - self.early_s

    def start_at_once(self, channel: int, pitch: int, velocity: int) -> None:
        """Sound the first note of the next plan, while the rest is being thought out."""
        self.stop()
        note_on = (midi.NOTE_ON | channel - 1, pitch, velocity)
        self._sinks.send(self._context.now_s, StartAtOnce(self.part, note_on))
        self._has_started = True

    def plan(
        self, timeline: Timeline, notes: Iterable[PlannedNote], channel: int, from_beats: float
    ) -> None:
        """Play `notes` in place of all that would begin from `from_beats`. Channels are from 1."""
        now_s, from_s = self._context.now_s, timeline.time_s(from_beats)
        if (offset_s := self._context.controls.offset_ms / 1000) != self._offset_s:
            self._offset_s = offset_s
            self.stop()
        if self.silent_s > now_s:
            open_s = now_s + self.early_s + _UNDER_WAY_S
        else:  # a plan that starts at once cannot also be sent early
            self._notes, self.early_s = [], min(offset_s, max(0.0, from_s - now_s))
            open_s = now_s + self.early_s
        kept = [
            note._replace(release_s=min(note.release_s, max(from_s, open_s)))
            for note in self._notes
            if note.onset_s < max(from_s - _DRIFT_S, open_s) and note.release_s > now_s
        ]
        new = []
        for onset, release, pitch, velocity in notes:
            onset_s = max(open_s, timeline.time_s(onset))
            release_s = max(onset_s, timeline.time_s(release))
            new.append(_TimedNote(onset_s, release_s, pitch, velocity, channel - 1))
        self.timeline, self._notes = timeline, kept + new
        self._send(open_s)

    def follow(self, beat: Timeline) -> bool:
        """Move what is left onto the nearest beats of a timeline. Returns whether it moved."""
        old, now_s = self.timeline, self._context.now_s
        if is_heard := self._context.controls.pulse == "free":
            # The same playing may come to be counted twice as fast, or half.
            octaves = round(math.log2(old.period_s / beat.period_s))
            beat = beat._replace(period_s=beat.period_s * 2.0**octaves)
        count = round(old.beats(now_s))
        origin_s = beat.nearest_s(old.time_s(count)) - count * beat.period_s
        new = old._replace(origin_s=origin_s, period_s=beat.period_s)
        if (
            is_heard
            and not 1 / _MOST_HEARD_STRETCH < beat.period_s / old.period_s < _MOST_HEARD_STRETCH
        ):
            return False
        if abs(new.time_s(count + 1) - old.time_s(count + 1)) < _DRIFT_S:
            return False
        open_s = now_s + self.early_s + _UNDER_WAY_S

        def moved(time_s: float) -> float:
            return time_s if time_s < open_s else max(open_s, new.time_s(old.beats(time_s)))

        self.timeline = new
        self._notes = [
            note._replace(onset_s=moved(note.onset_s), release_s=moved(note.release_s))
            for note in self._notes
            if note.release_s > now_s
        ]
        if self._notes:
            self._send(open_s)
        return True

    def to_come(self) -> tuple[AnswerNote, ...]:
        """The notes that have not begun, as events tell them."""
        return tuple(
            AnswerNote(round(onset_s, 4), round(release_s - onset_s, 4), pitch, velocity)
            for onset_s, release_s, pitch, velocity, _ in self._notes
            if onset_s >= self._context.now_s
        )

    def stop(self) -> None:
        if self._notes:
            self._notes = []
            self._sinks.send(self._context.now_s, Hush(self.part))

    def _send(self, open_s: float) -> None:
        messages: list[tuple[float, Message]] = []
        for onset_s, release_s, pitch, velocity, channel in self._notes:
            messages.append((onset_s, (midi.NOTE_ON | channel, pitch, velocity)))
            messages.append((release_s, (midi.NOTE_OFF | channel, pitch, 0)))
        unsent = [
            (time_s - self.early_s, message)
            for time_s, message in (messages[1:] if self._has_started else messages)
            if time_s >= open_s
        ]
        self._has_started = False
        self._sinks.send(self._context.now_s, Replace(self.part, open_s - self.early_s, unsent))
