"""Taking turns: when to answer, with what, and when to give way."""

import math
from functools import partial

from sideman.models.melody.cue import CuePhrase
from sideman.models.melody.improviser import Improviser
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.events import CueCause, Cued, Warned
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.parts import turns
from sideman.realtime.engine.parts.lines import LineWriter
from sideman.realtime.engine.parts.voice import Line, Voice
from sideman.realtime.engine.time.grid import Grid

_LATE_FOOT_S = 0.05  # a cue this soon after a beat was meant for that beat
_NOTHING_YET = "There is nothing to answer yet; play first."
_CHORD_SETTLES_S = 0.05
_NEW_THOUGHT_S = 8.0  # unanswered notes from before such a silence are no part of the next phrase


class AnswerPart:
    """Every method acts at the context's present time."""

    def __init__(self, context: Context, improviser: Improviser, sinks: Sinks, number: int) -> None:
        self._context, self._sinks = context, sinks
        self._writer = LineWriter(improviser)
        self._trade = turns.Trade()
        self._phrase = context.phrase
        self.voice = Voice(sinks, number)
        self._cause: CueCause = "command"  # of the last answer
        self._was_learned = False  # the last phrase answered
        self._took_phrase = False  # the last answer
        self._chord: set[int] = set()  # the pitch classes that the answer was made for
        self._steer_s = math.inf

    @property
    def wake_s(self) -> float:
        return min(self._steer_s, self._end_s()) if self.voice.is_answering else self._turn_s()

    def wake(self) -> None:
        context, voice = self._context, self.voice
        if not voice.is_answering:
            self._take_turn()
        elif self._steer_s <= context.now_s:
            self._steer()
        else:
            voice.stop(context.now_s, interrupted=False)
            if context.controls.loop and voice.line:
                self._play(voice.line, "loop", context.grid().nearest_s(self._loop_s()))

    def press(self, channel: int, pitch: int, velocity: int) -> None:
        context, voice, controls = self._context, self.voice, self._context.controls
        if pitch < controls.split:
            self._phrase.press_left(context.now_s, channel, pitch, velocity)
            if voice.is_answering and self._cause not in ("repeat", "loop"):
                beat_s = voice.grid.next_s(context.now_s + _CHORD_SETTLES_S + context.notice_s)
                self._steer_s = min(self._steer_s, beat_s - context.notice_s)
            return
        # A traded solo ends on the downbeat of the next, so a note there is not coming back in.
        if voice.is_answering and self._cause == "bars" and voice.grid.beats(context.now_s) < 1:
            return
        if voice.is_answering and not controls.overlap:
            if self._took_phrase and context.now_s < voice.start_s:
                self._unlearn()
                self._phrase.reopen()
            self.stop()
        if self._phrase and context.now_s - self._phrase.quiet_from_s > _NEW_THOUGHT_S:
            self._phrase.discard()
        if not self._phrase and not voice.is_answering:
            context.sources.begin_phrase(context.now_s, controls)
        self._phrase.press(context.now_s, channel, pitch, velocity)
        if controls.cue == "bars":
            knows_bars = context.sources.knows_bars(context.now_s, controls)
            self._trade.hear_note(context.now_s, context.grid(), controls.beats_per_bar, knows_bars)

    def cue(self) -> None:
        self._answer("command", self._entry_s(), self._context.controls.length_beats)

    def repeat(self, cause: CueCause = "repeat") -> None:
        if self.voice.line:
            self._play(self.voice.line, cause, self._entry_s())

    def vary(self) -> None:
        if self.voice.line and not self._context.controls.mute:
            line = self._writer.vary(self.voice.line, self._context.controls)
            self._play(line, "vary", self._entry_s())

    def stop(self) -> None:
        if self.voice.is_answering:
            self.voice.stop(self._context.now_s)
            self._context.listener.keep_song(self._context.now_s)

    def stand_down(self) -> None:
        """Stop, and do not answer what has been played so far unless asked."""
        self.stop()
        self._phrase.close()
        self._was_learned = False
        self.restart_trade()

    def restart_trade(self) -> None:
        self._trade.hand_over(-math.inf)

    def follow_pulse(self) -> None:
        if self.voice.is_answering and self._context.controls.on_beat:
            self.voice.follow(self._context.now_s, self._context.grid())

    def forget_phrase(self) -> None:
        if self._phrase:
            self._phrase.discard()
            return
        self.stop()
        self._unlearn()
        self._phrase.discard_answered()
        self.voice.line = None

    def forget_song(self) -> None:
        self.stand_down()
        self._phrase.discard_answered()
        self.voice.line = None
        self._writer.improviser.forget_all()

    def _turn_s(self) -> float:
        context = self._context
        if context.controls.cue == "bars":
            return self._trade.end_s(context.grid(), context.controls) - context.notice_s
        if context.controls.cue == "pause" and self._phrase:
            return turns.pause_end_s(self._phrase, context.grid(), context.controls)
        return math.inf

    def _end_s(self) -> float:
        if self._context.controls.loop:
            return self._loop_s() - self._context.notice_s
        return self.voice.silent_s

    def _loop_s(self) -> float:
        """A loop is a whole number of bars."""
        assert self.voice.line
        bar_beats = self._context.controls.beats_per_bar
        return self.voice.grid.time_s(bar_beats * math.ceil(self.voice.line.beats / bar_beats))

    def _take_turn(self) -> None:
        context, controls = self._context, self._context.controls
        start_s = context.now_s + context.notice_s
        if len(self._phrase) < turns.FEWEST_NOTES:
            self._phrase.discard()
            self.restart_trade()
        elif controls.mute:
            self.stand_down()
        elif controls.cue == "bars":
            self._answer("bars", context.grid().next_s(start_s), turns.traded_beats(controls))
        else:
            start_s = context.sure_grid().next_s(start_s) if controls.on_beat else start_s
            self._answer("pause", start_s, controls.length_beats)

    def _entry_s(self) -> float:
        """Where an answer that is asked for now begins."""
        context = self._context
        if not context.controls.on_beat:
            return context.now_s
        return context.grid().next_s(
            context.now_s + context.controls.offset_ms / 1000 - _LATE_FOOT_S
        )

    def _answer(self, cause: CueCause, start_s: float, beats: float) -> None:
        context = self._context
        if context.controls.mute:
            return
        cue = self._cue()
        if not len(cue.notes):
            self._sinks.publish(Warned(context.now_s, _NOTHING_YET))
            return
        is_due = start_s <= context.now_s
        lead_off = partial(self.voice.lead_off, context.now_s, context.controls) if is_due else None
        self._play(self._writer.answer(cue, context.controls, beats, lead_off), cause, start_s)
        # Only now, with the first note on its way, is there time to learn.
        if self._phrase:
            self._took_phrase, self._was_learned = True, context.controls.remember
            self._phrase.close()
            if context.controls.remember:
                self._writer.improviser.learn(cue)

    def _cue(self) -> CuePhrase:
        context, grid = self._context, self._context.grid()
        chord = self._phrase.chord(context.now_s)
        if context.controls.split and not chord:  # it may be ringing on the pedal
            chord = [p for p in context.listener.sounding_pitches() if p < context.controls.split]
        self._chord = {pitch % 12 for pitch in chord}
        notes, key = self._phrase.notes(context.now_s), context.listener.reading.key
        return CuePhrase(notes, key, grid.origin_s, grid.period_s, tuple(chord))

    def _play(self, line: Line, cause: CueCause, start_s: float) -> None:
        context = self._context
        if context.controls.mute:
            return
        self.stop()
        self._cause, self._took_phrase, self._steer_s = cause, False, math.inf
        self._sinks.publish(Cued(context.now_s, cause))
        self.voice.play(
            context.now_s, line, Grid(start_s, context.grid().period_s), context.controls
        )
        self._trade.hand_over(self.voice.bar_line_s)
        context.listener.keep_song(self.voice.bar_line_s)

    def _steer(self) -> None:
        """Think again from the next beat, if the left hand has moved to another chord."""
        context, voice, chord = self._context, self.voice, self._chord
        self._steer_s = math.inf
        assert voice.line
        beat = max(0, round(voice.grid.beats(context.now_s + context.notice_s)))
        cue = self._cue()
        if self._chord and self._chord != chord and beat < voice.line.beats and len(cue.notes):
            rest = self._writer.go_on(cue, context.controls, beat, voice.line.beats)
            voice.replace_rest(context.now_s, rest, context.controls)

    def _unlearn(self) -> None:
        if self._was_learned:
            self._writer.improviser.forget_last_phrase()
        self._was_learned = False
