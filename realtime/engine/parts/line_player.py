"""Plays Sideman's line, and tells other apps and the other parts what becomes of it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from sideman.models.melody.turn import Answer
from sideman.models.music.timeline import SURE_BAR, Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.events import Answered, AnswerEnded, CueCause, Cued
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.output.voice import Voice
from sideman.realtime.engine.played import PlayedNote


class Turn(NamedTuple):
    timeline: Timeline  # whose beat 0 is the answer's bar line
    answer: Answer
    left_hand: list[PlayedNote]  # of the cue
    cue_timeline: Timeline


OnTurn = Callable[
    [Turn | None], None
]  # told when one starts, moves or bends; None if it is cut off


class LinePlayer:
    def __init__(self, context: Context, sinks: Sinks, number: int, on_turn: OnTurn) -> None:
        self._context, self._sinks, self._on_turn = context, sinks, on_turn
        self.voice = Voice("answer", context, sinks)
        self.number = number  # of the last answer
        self.turn: Turn | None = None  # the last, whether or not it is over
        self.cause: CueCause = "command"
        self.is_playing = self.was_cut_off = False

    @property
    def start_s(self) -> float:
        """When its first note is sent."""
        assert self.turn
        return self.turn.timeline.time_s(self.turn.answer.notes[0].onset_beats) - self.voice.early_s

    @property
    def end_s(self) -> float:
        """Its closing bar line."""
        return self.turn.timeline.time_s(self.turn.answer.beats) if self.turn else -math.inf

    @property
    def over_s(self) -> float:
        """When it falls silent, or sooner if the line that may follow it has to be planned."""
        assert self.turn
        context, upbeat = self._context, min(self.turn.answer.notes[0].onset_beats, 0)
        if context.controls.loop:
            return self.end_s + upbeat * self.turn.timeline.period_s - context.notice_s
        return min(self.voice.silent_s, self.end_s - 2 * context.notice_s)

    def play(self, turn: Turn, cause: CueCause) -> None:
        context, notes = self._context, turn.answer.notes
        self.turn, self.cause, self.number = turn, cause, self.number + 1
        self.is_playing, self.was_cut_off = True, False
        self.voice.plan(turn.timeline, notes, context.controls.channel, notes[0].onset_beats)
        self._sinks.publish(Cued(context.now_s, cause))
        self._tell()

    def change(self, answer: Answer, from_beats: float) -> None:
        assert self.turn
        self.turn = self.turn._replace(answer=answer)
        if rest := [note for note in answer.notes if note.onset_beats >= from_beats]:
            self.voice.plan(
                self.turn.timeline, rest, self._context.controls.channel, rest[0].onset_beats
            )
            self._tell()

    def follow(self) -> bool:
        """Whether it moved with the beat."""
        context = self._context
        if not (self.turn and self.is_playing and context.controls.on_beat):
            return False
        if has_moved := self.voice.follow(context.timeline):
            self.turn = self.turn._replace(timeline=self.voice.timeline)
            self._tell()
        return has_moved

    def finish(self) -> None:
        self.is_playing = False
        self._sinks.publish(AnswerEnded(self._context.now_s, self.number, interrupted=False))

    def cut_off(self) -> None:
        if self.is_playing:
            self.is_playing, self.was_cut_off = False, True
            self.voice.stop()
            self._sinks.publish(AnswerEnded(self._context.now_s, self.number, interrupted=True))
            self._on_turn(None)

    def silence(self) -> None:
        """The same, and also the last notes of a line that has been told as over."""
        self.cut_off()
        self.voice.stop()

    def _tell(self) -> None:
        assert self.turn
        timeline, answer = self.turn.timeline, self.turn.answer
        told = Answered(
            self._context.now_s,
            self.number,
            self.voice.to_come(),
            str(answer.scale.key) if answer.scale else None,
            answer.style,
            round(timeline.tempo_bpm, 1),
            round(timeline.origin_s, 4),
            answer.bars,
            str(answer.metre),
            timeline.bar_confidence >= SURE_BAR,
        )
        self._sinks.publish(told)
        self._on_turn(self.turn)
