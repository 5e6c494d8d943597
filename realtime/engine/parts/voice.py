"""Sideman's one voice: the answer under way, laid on the beat and handed to the sender."""

import math
from typing import NamedTuple

from sideman.models.music import midi
from sideman.models.music.keys import Key
from sideman.models.music.midi import Message
from sideman.models.music.performance import Notes
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Answered, AnswerEnded, AnswerNote
from sideman.realtime.engine.output.schedule import Hush, Retime, Send
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.parts.turns import NOTICE_S
from sideman.realtime.engine.time.grid import Grid

_SHORTEST_NOTE_BEATS = 1 / 32
_DRIFT_S = 0.003  # less than this is a clock's jitter, and no change of tempo


class LineNote(NamedTuple):
    onset_beats: float
    release_beats: float
    pitch: int
    velocity: int


class Line(NamedTuple):
    """An answer in beats, so that it can be played again at another tempo."""

    notes: list[LineNote]
    beats: int  # with the rest at its end
    key: Key | None
    style: str


def in_beats(notes: Notes, period_s: float, from_beats: float, to_beats: float) -> list[LineNote]:
    """The improviser's notes, moved to `from_beats` and cut at `to_beats`."""
    line: list[LineNote] = []
    for onset_s, release_s, pitch, velocity, _ in notes.tolist():
        onset = from_beats + onset_s / period_s
        if onset >= to_beats - _SHORTEST_NOTE_BEATS:
            break
        if line and line[-1].pitch == pitch and line[-1].release_beats > onset:
            line[-1] = line[-1]._replace(release_beats=onset)  # or its release would end this one
        release = max(from_beats + release_s / period_s, onset + _SHORTEST_NOTE_BEATS)
        line.append(LineNote(onset, min(release, to_beats), pitch, max(velocity, 1)))
    return line


class Voice:
    def __init__(self, sinks: Sinks, number: int) -> None:
        self._sinks = sinks
        self.number = number
        self.line: Line | None = None  # the last, whether or not it is over
        self.grid = Grid(0.0, 1.0)  # with the line's start as beat 0
        self.is_answering = False
        self._early_s = 0.0
        self._has_led_off = False

    @property
    def start_s(self) -> float:
        """When the first note is sent."""
        return self.grid.origin_s - self._early_s

    @property
    def bar_line_s(self) -> float:
        """The end of the line's last beat."""
        return self.grid.time_s(self.line.beats if self.line else 0)

    @property
    def closing_s(self) -> float:
        """The last moment at which another line can be planned to follow this one."""
        return self.bar_line_s - self._early_s - NOTICE_S

    @property
    def silent_s(self) -> float:
        """When the last note is released."""
        last = max((note.release_beats for note in self.line.notes), default=0) if self.line else 0
        return min(self.grid.time_s(last) - self._early_s, self.closing_s)

    def lead_off(self, now_s: float, controls: Controls, pitch: int, velocity: int) -> None:
        """Begin the first note of a line that is due now, while the rest is being thought out."""
        self.stop(now_s)
        note_on = (midi.NOTE_ON | controls.channel - 1, pitch, velocity)
        self._sinks.send(now_s, Send("answer", [(now_s, note_on)]))
        self._has_led_off = True

    def play(self, now_s: float, line: Line, grid: Grid, controls: Controls) -> None:
        self.stop(now_s)
        self.number += 1
        self.line, self.grid, self.is_answering = line, grid, True
        # An answer that starts at once cannot also be sent early.
        self._early_s = min(controls.offset_ms / 1000, max(0.0, grid.origin_s - now_s))
        self._send(now_s, line.notes, controls)

    def replace_rest(self, now_s: float, rest: list[LineNote], controls: Controls) -> None:
        assert self.line
        now_beats = self.grid.beats(now_s + self._early_s)
        begun = [
            note._replace(release_beats=min(note.release_beats, now_beats))
            for note in self.line.notes
            if note.onset_beats < now_beats
        ]
        self.line = self.line._replace(notes=begun + rest)
        self._sinks.send(now_s, Hush("answer"))
        self._send(now_s, rest, controls)

    def follow(self, now_s: float, pulse: Grid) -> None:
        """Move what is left onto the nearest beats of a pulse that has changed."""
        assert self.line
        old = self.grid
        beat = round(old.beats(now_s))
        new = Grid(pulse.nearest_s(old.time_s(beat)) - beat * pulse.period_s, pulse.period_s)
        if abs(new.time_s(beat + 1) - old.time_s(beat + 1)) < _DRIFT_S:
            return
        self.grid, stretch = new, new.period_s / old.period_s
        shift_s = self.start_s - stretch * (old.origin_s - self._early_s)
        self._sinks.send(now_s, Retime(stretch, shift_s))
        now_beats = old.beats(now_s + self._early_s)
        self._publish(now_s, [note for note in self.line.notes if note.onset_beats > now_beats])

    def stop(self, now_s: float, interrupted: bool = True) -> None:
        if self.is_answering:
            self.is_answering = False
            self._sinks.send(now_s, Hush("answer"))
            self._sinks.publish(AnswerEnded(now_s, self.number, interrupted))

    def _send(self, now_s: float, notes: list[LineNote], controls: Controls) -> None:
        channel, start_s, period_s = controls.channel - 1, self.start_s, self.grid.period_s
        messages: list[tuple[float, Message]] = []
        for onset, release, pitch, velocity in notes:
            onset_s = max(now_s, start_s + onset * period_s)
            release_s = max(onset_s, start_s + release * period_s)
            messages.append((onset_s, (midi.NOTE_ON | channel, pitch, velocity)))
            messages.append((release_s, (midi.NOTE_OFF | channel, pitch, 0)))
        self._sinks.send(now_s, Send("answer", messages[self._has_led_off :]))
        self._has_led_off = False
        self._publish(now_s, notes)

    def _publish(self, now_s: float, notes: list[LineNote]) -> None:
        assert self.line
        timed = tuple(
            AnswerNote(
                round(max(now_s, self.grid.time_s(onset)), 4),
                round((release - onset) * self.grid.period_s, 4),
                pitch,
                velocity,
            )
            for onset, release, pitch, velocity in notes
        )
        key = str(self.line.key) if self.line.key else None
        tempo_bpm = round(self.grid.tempo_bpm, 1)
        self._sinks.publish(Answered(now_s, self.number, timed, key, self.line.style, tempo_bpm))


def whole_beats(notes: list[LineNote]) -> int:
    return math.ceil(max(note.release_beats for note in notes) - _SHORTEST_NOTE_BEATS) or 1
