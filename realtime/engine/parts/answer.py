"""The part that answers and solos: when it comes in, and when it gives way."""

import math
from functools import partial

from sideman.models.melody.improviser import Improviser, upbeat_beats
from sideman.models.melody.turn import Place
from sideman.models.music.timeline import Beat, Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import CueCause, Warned
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.parts import turns
from sideman.realtime.engine.parts.cues import Cues
from sideman.realtime.engine.parts.line_player import LinePlayer, OnTurn, Turn
from sideman.realtime.engine.parts.lines import SOLO_BARS, LineWriter
from sideman.realtime.engine.parts.part import Part
from sideman.realtime.engine.parts.trade import Trade
from sideman.realtime.engine.played import PlayedNote

_NOTHING_YET = "There is nothing to answer yet; play first."
_NO_ANSWER_YET = "There is no answer to play again yet."
_LATE_FOOT_S = 0.05  # a cue this soon after a beat was meant for that beat
_CHORD_SETTLES_S = 0.09  # after a beat, by when its chord has been heard
_BEND_NOTICE_S = 0.02


class AnswerPart(Part):
    def __init__(
        self,
        context: Context,
        sinks: Sinks,
        improviser: Improviser,
        opening: Opening,
        on_turn: OnTurn,
    ) -> None:
        super().__init__(context, sinks)
        self.writer = LineWriter(context, improviser, opening)
        self.line = LinePlayer(context, sinks, opening.answers, on_turn)
        self.voices = (self.line.voice,)
        self._cues, self._trade = Cues(context, self.writer), Trade(context)
        self._took_phrase = False  # the last answer
        self._bend_s = math.inf

    @property
    def awaits_pause(self) -> bool:
        controls = self._context.controls
        is_listening = controls.cue == "pause" and not (controls.mute or self.line.is_playing)
        return is_listening and bool(self._cues.melody or self._cues.comping)

    @property
    def beats_left(self) -> int | None:
        """Of the present turn in a trade."""
        context, line = self._context, self.line
        timeline, now_s = context.timeline, context.now_s
        end_s = self._trade.due_s
        if line.cause == "bars" and line.end_s > now_s + timeline.period_s / 2:
            end_s = line.end_s
        if context.controls.cue != "bars" or end_s == -math.inf:
            return None
        left = round((timeline.nearest_bar_s(end_s) - now_s) / timeline.period_s)
        return left if left > 0 else None

    @property
    def wake_s(self) -> float:
        return min(self._bend_s, self.line.over_s) if self.line.is_playing else self._turn_s()

    def wake(self) -> None:
        context, line = self._context, self.line
        if not line.is_playing:
            self._take_turn()
        elif self._bend_s <= context.now_s:
            self._bend()
        else:
            line.finish()
            if line.cause == "bars" and line.turn:
                self._trade.hear_whole_turn(line.turn.answer.beats, line.turn.timeline.period_s)
            if context.controls.loop and line.turn:
                timeline = line.turn.timeline._replace(origin_s=line.end_s)
                self._play(line.turn._replace(timeline=timeline), "loop")

    def hear_note(self, note: PlayedNote) -> None:
        context, line = self._context, self.line
        if context.controls.cue == "bars":
            self._trade.hear_note(note)
        if note.is_melody and line.is_playing and line.turn:
            beat, answer = line.turn.timeline.beats(note.onset_s), line.turn.answer
            is_traded = line.cause == "bars"
            # Neither a solo's last note, on the next downbeat, nor chords that cross a split are
            # the player coming back in.
            if (is_traded and beat < 1) or (
                not note.sounds_like_melody and context.comping(context.timeline.bar_s)
            ):
                return
            is_upbeat = is_traded and beat > answer.beats - answer.metre.beats / 2 - 0.25
            # One note in Sideman's bars may be the top of a chord.
            is_lone = (
                is_traded and not self._cues.melody and context.comping(context.timeline.bar_s)
            )
            if not (context.controls.overlap or is_upbeat or is_lone):
                if self._took_phrase and note.onset_s < line.start_s:
                    self._cues.reopen()
                line.cut_off()
                if is_traded:
                    self._trade.hear_turn_cut_off(line.turn.timeline)
        # Chords under an answer, to the one that ends it, ask for no other.
        is_under = (
            not line.was_cut_off and note.onset_s < line.end_s + context.timeline.period_s / 2
        )
        if note.is_melody or not is_under or context.controls.cue != "pause":
            self._cues.add(note)

    def hear_beat(self, beat: Beat) -> None:
        context, line = self._context, self.line
        if (
            line.is_playing
            and line.cause == "solo"
            and turns.has_stopped(self._cues.comping, context)
        ):
            line.cut_off()
        self._bend_s = context.now_s + _CHORD_SETTLES_S

    def hear_chord(self) -> None:
        self._bend_s = self._context.now_s

    def hear_controls(self, old: Controls) -> None:
        new = self._context.controls
        if (new.trade_bars, new.beats_per_bar) != (old.trade_bars, old.beats_per_bar):
            self._trade.forget_length()
        if new.cue != old.cue:
            self._trade.restart()
            if old.cue != "pause":  # or a phrase from long ago would be answered at once
                self._close_phrase()
        if new.mute:
            self.line.silence()
        elif new.loop and not old.loop and not self.line.is_playing and not self._cues.melody:
            self.repeat("loop")

    def follow_timeline(self) -> None:
        if self.line.follow():
            self._trade.move_hand_over(self.line.end_s)

    def stand_down(self) -> None:
        self.line.silence()
        self._close_phrase()
        self._trade.restart()

    def cue(self) -> None:
        """Enter on the next beat, which late in a bar is an upbeat to the next."""
        heard, bar_line_s, beat = self._cues.timeline(), self._context.now_s, 0
        if (start_s := self._entry_s(heard)) is not None:
            bar_line_s = heard.nearest_bar_s(start_s + heard.period_s / 4)
            beat = round((start_s - bar_line_s) / heard.period_s)
        self._answer("command", heard, bar_line_s, Place(earliest_beat=beat, at_once=True))

    def repeat(self, cause: CueCause = "repeat") -> None:
        if self.line.turn:
            self._play_again(self.line.turn, cause)
        elif cause == "repeat":
            self._sinks.publish(Warned(self._context.now_s, _NO_ANSWER_YET))

    def vary(self) -> None:
        if (turn := self.line.turn) is None:
            self._sinks.publish(Warned(self._context.now_s, _NO_ANSWER_YET))
        elif not self._context.controls.mute:
            self._play_again(turn._replace(answer=self.writer.vary(turn.answer)), "vary")

    def forget_phrase(self) -> None:
        if not self._cues.melody:
            self.line.silence()
            self._cues.forget_last()
            self.line.turn = None
        self._cues.discard()

    def _turn_s(self) -> float:
        context, controls = self._context, self._context.controls
        if controls.cue == "bars":
            return self._trade.wake_s
        if controls.cue == "solo" and self._cues.comping:
            start_s = turns.solo_start_s(self._cues.comping, self._cues.melody, context)
            if self.line.cause == "solo" and not self.line.was_cut_off:
                start_s = max(start_s, context.timeline.nearest_bar_s(self.line.end_s))
            return start_s - context.notice_s
        if controls.cue == "pause" and self._cues.melody:
            return turns.pause_end_s(self._cues.melody, context, self._cues.notes_under)
        if controls.cue == "pause" and self._cues.notes_under:
            return turns.pause_end_s(self._cues.comping, context)
        return math.inf

    def _take_turn(self) -> None:
        context, controls = self._context, self._context.controls
        timeline, soonest_s = context.timeline, context.now_s + context.notice_s
        if controls.cue == "bars" and self._trade.puts_off():
            return
        is_stray = len(self._cues.melody) < turns.FEWEST_NOTES
        if is_stray and context.is_comping:
            self._cues.melody.notes.clear()
        under = self._cues.notes_under if controls.cue == "pause" else len(self._cues.comping)
        has_played = len(self._cues.melody) + under >= turns.FEWEST_NOTES
        if controls.cue == "solo":
            has_played = not turns.has_stopped(self._cues.comping, context)
        if controls.mute or not has_played:
            self._cues.discard()
            self._trade.restart()
        elif controls.cue != "pause":
            bars, bar_line_s = SOLO_BARS, timeline.nearest_bar_s(soonest_s)
            if controls.cue == "bars":
                bars, bar_line_s = self._trade.bars, self._trade.end_s
            beat = max(math.ceil((context.now_s - bar_line_s) / timeline.period_s), 0)
            while beat >= timeline.metre.beats:  # the count has moved back past a whole bar
                bars, beat = max(bars - 1, 1), beat - timeline.metre.beats
                bar_line_s += timeline.bar_s
            cause: CueCause = "bars" if controls.cue == "bars" else "solo"
            place = Place(bars=bars, earliest_beat=beat, closes=cause == "bars")
            self._answer(cause, timeline, bar_line_s, place)
        elif self._turn_s() <= context.now_s:
            self._answer_pause(soonest_s)

    def _answer_pause(self, soonest_s: float) -> None:
        timeline, upbeat = self._cues.timeline(), 0.0
        if self._cues.melody:
            upbeat = upbeat_beats(self.writer.cue(self._cues.melody.notes, timeline))
        origin_s = soonest_s + upbeat * timeline.period_s
        if self._context.controls.on_beat:
            origin_s = timeline.next_bar_s(origin_s)
        self._answer("pause", timeline, origin_s, Place(earliest_beat=-upbeat))

    def _entry_s(self, timeline: Timeline) -> float | None:
        """The beat on which a line that is asked for now begins; None if it begins at once."""
        context, controls = self._context, self._context.controls
        if not (controls.on_beat and context.is_counting):
            return None
        return timeline.next_s(context.now_s + controls.offset_ms / 1000 - _LATE_FOOT_S)

    def _answer(self, cause: CueCause, heard: Timeline, bar_line_s: float, place: Place) -> None:
        """`heard` is the time that the player kept, and `bar_line_s` the answer's first."""
        context, line, cues, last = self._context, self.line, self._cues, self.line.turn
        if context.controls.mute:
            return
        is_new = bool(cues.melody)
        cues.take(heard)
        timeline = heard._replace(origin_s=bar_line_s)
        cue = cues.last if is_new or cause == "command" else None
        if not (cue or cues.has_chords):
            self._sinks.publish(Warned(context.now_s, _NOTHING_YET))
            return
        line.cut_off()
        on_first = None
        if place.at_once and timeline.time_s(place.earliest_beat) <= context.now_s:
            cue = cue or cues.chords_as_cue(heard)
            on_first = partial(line.voice.start_at_once, context.controls.channel)
        phrase, left_hand = cue or (None, [])
        answer = self.writer.line(phrase, last.answer if last else None, timeline, place, on_first)
        timeline = timeline._replace(metre=answer.metre)
        self._play(
            Turn(timeline, answer, left_hand, phrase.timeline if phrase else timeline), cause
        )
        self._took_phrase = is_new
        if is_new:  # only now, with the first note on its way, is there time
            cues.learn()
        if cause != "solo":
            cues.comping.close()

    def _play_again(self, turn: Turn, cause: CueCause) -> None:
        """From the first bar line that leaves room for its upbeat."""
        context = self._context
        timeline = context.timeline._replace(metre=turn.answer.metre)
        lead_s = turn.answer.notes[0].onset_beats * timeline.period_s
        start_s = self._entry_s(timeline)
        origin_s = context.now_s - lead_s
        if start_s is not None:
            origin_s = context.timeline.next_bar_s(start_s - min(lead_s, 0))
        self.line.cut_off()
        self._play(turn._replace(timeline=timeline._replace(origin_s=origin_s)), cause)

    def _play(self, turn: Turn, cause: CueCause) -> None:
        if not self._context.controls.mute:
            self._took_phrase, self._bend_s = False, math.inf
            self.line.play(turn, cause)
            self._trade.hand_over(self.line.end_s)

    def _bend(self) -> None:
        context, turn, self._bend_s = self._context, self.line.turn, math.inf
        is_repeated = self.line.cause in ("repeat", "loop")
        if turn and context.is_comping and not (is_repeated or context.controls.has_chart):
            soonest_s = context.now_s + context.controls.offset_ms / 1000 + _BEND_NOTICE_S
            beat = max(turn.timeline.beats(soonest_s), 0)
            if bent := self.writer.bend(turn.answer, turn.timeline, beat):
                self.line.change(bent, beat)

    def _close_phrase(self) -> None:
        self._cues.take(self._context.timeline)
        self._cues.comping.close()
