"""The part that answers: when it comes in, with what, and when it gives way."""

import math
from collections import deque
from functools import partial

from sideman.models.melody.cue import CuePhrase
from sideman.models.melody.improviser import Improviser
from sideman.realtime.engine.context import NOTICE_S, Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Answered, AnswerEnded, CueCause, Cued, Warned
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.output.voice import Voice
from sideman.realtime.engine.parts import turns
from sideman.realtime.engine.parts.lines import Line, LineWriter
from sideman.realtime.engine.parts.part import Part
from sideman.realtime.engine.parts.phrase import Phrase
from sideman.realtime.engine.played import PlayedNote, as_notes

_NOTHING_YET = "There is nothing to answer yet; play first."
_LATE_FOOT_S = 0.05  # a cue this soon after a beat was meant for that beat
_PHRASES_CARRIED_ON = 64  # into the next song; what earlier ones taught has faded by then
_CHORD_SETTLES_S = 0.05
_NEW_THOUGHT_S = 8.0  # unanswered notes from before such a silence are no part of the next phrase


class AnswerPart(Part):
    def __init__(
        self, context: Context, sinks: Sinks, improviser: Improviser, opening: Opening
    ) -> None:
        super().__init__(context, sinks)
        self.voices = (voice,) = (Voice("answer", context, sinks),)
        self.number = opening.answers  # of the last answer
        self.learned = deque(opening.phrases, _PHRASES_CARRIED_ON)
        for phrase in self.learned:
            improviser.learn(phrase)
        self.is_answering = False
        self._voice, self._writer = voice, LineWriter(improviser)
        self._phrase, self._trade = Phrase(), turns.Trade()
        self._line: Line | None = None  # the last, whether or not it is over
        self._cause: CueCause = "command"
        self._was_learned = False  # the last phrase answered
        self._took_phrase = False  # the last answer
        self._chord: set[int] = set()  # the pitch classes that the answer was made for
        self._steer_s = math.inf

    @property
    def end_s(self) -> float:
        """The end of the last answer's last beat."""
        return self._voice.timeline.time_s(self._line.beats) if self._line else -math.inf

    @property
    def awaits_pause(self) -> bool:
        controls = self._context.controls
        is_listening = controls.cue == "pause" and not (controls.mute or self.is_answering)
        return is_listening and bool(self._phrase)

    @property
    def wake_s(self) -> float:
        return min(self._steer_s, self._over_s()) if self.is_answering else self._turn_s()

    def wake(self) -> None:
        context = self._context
        if not self.is_answering:
            self._take_turn()
        elif self._steer_s <= context.now_s:
            self._steer()
        else:
            self._stop(interrupted=False)
            if context.controls.loop and self._line:
                self._play(self._line, "loop", context.timeline.nearest_s(self._loop_s()))

    def hear_note(self, note: PlayedNote) -> None:
        context, phrase, own = self._context, self._phrase, self._voice.timeline
        if not note.is_melody:
            if self.is_answering and self._cause not in ("repeat", "loop"):
                beat_s = own.next_s(context.now_s + _CHORD_SETTLES_S + context.notice_s)
                self._steer_s = min(self._steer_s, beat_s - context.notice_s)
            return
        # A traded solo ends on the downbeat of the next, so a note there is not coming back in.
        if self.is_answering and self._cause == "bars" and own.beats(note.onset_s) < 1:
            return
        if self.is_answering and not context.controls.overlap:
            if self._took_phrase and note.onset_s < own.origin_s - self._voice.early_s:
                self._unlearn()
                phrase.reopen()
            self._stop()
        if phrase and note.onset_s - phrase.quiet_from_s > _NEW_THOUGHT_S:
            phrase.notes.clear()
        phrase.add(note)
        if context.controls.cue == "bars":
            self._trade.hear_note(note.onset_s, context.timeline)

    def hear_controls(self, old: Controls) -> None:
        new = self._context.controls
        if new.cue != old.cue:
            self._trade.hand_over(-math.inf)
            if old.cue != "pause":
                self._phrase.close()  # or a phrase from long ago would be answered at once
        if new.mute:
            self._stop()
        elif new.loop and not old.loop and not self.is_answering and not self._phrase:
            self.repeat("loop")

    def follow_timeline(self) -> None:
        context = self._context
        if self.is_answering and context.controls.on_beat and self._voice.follow(context.timeline):
            self._publish()

    def stand_down(self) -> None:
        self._stop()
        self._phrase.close()
        self._was_learned = False
        self._trade.hand_over(-math.inf)

    def cue(self) -> None:
        self._answer("command", self._entry_s(), self._context.controls.length_beats)

    def repeat(self, cause: CueCause = "repeat") -> None:
        if self._line:
            self._play(self._line, cause, self._entry_s())

    def vary(self) -> None:
        if self._line and not self._context.controls.mute:
            line = self._writer.vary(self._line, self._context.controls)
            self._play(line, "vary", self._entry_s())

    def forget_phrase(self) -> None:
        if self._phrase:
            self._phrase.notes.clear()
            return
        self._stop()
        self._unlearn()
        self._phrase.answered, self._line = [], None

    def _turn_s(self) -> float:
        context, controls = self._context, self._context.controls
        if controls.cue == "bars":
            return self._trade.end_s(context.timeline, controls.trade_bars) - context.notice_s
        if controls.cue == "pause" and self._phrase:
            return turns.pause_end_s(self._phrase, context.timeline, controls)
        return math.inf

    def _over_s(self) -> float:
        """No later than the last moment at which another line can be planned to follow."""
        if self._context.controls.loop:
            return self._loop_s() - self._context.notice_s
        return min(self._voice.silent_s, self.end_s - self._voice.early_s - NOTICE_S)

    def _loop_s(self) -> float:
        return self._voice.timeline.next_bar_s(self.end_s)

    def _take_turn(self) -> None:
        context, controls = self._context, self._context.controls
        timeline, start_s = context.timeline, context.now_s + context.notice_s
        if len(self._phrase) < turns.FEWEST_NOTES:
            self._phrase.notes.clear()
            self._trade.hand_over(-math.inf)
        elif controls.mute:
            self.stand_down()
        elif controls.cue == "bars":
            beats = controls.trade_bars * timeline.metre.beats
            self._answer("bars", timeline.next_s(start_s), beats)
        else:
            start_s = timeline.next_s(start_s) if controls.on_beat else start_s
            self._answer("pause", start_s, controls.length_beats)

    def _entry_s(self) -> float:
        """Where an answer that is asked for now begins."""
        now_s, controls = self._context.now_s, self._context.controls
        soonest_s = now_s + controls.offset_ms / 1000 - _LATE_FOOT_S
        return self._context.timeline.next_s(soonest_s) if controls.on_beat else now_s

    def _answer(self, cause: CueCause, start_s: float, beats: float) -> None:
        now_s, controls = self._context.now_s, self._context.controls
        if controls.mute:
            return
        cue = self._cue()
        if not len(cue.notes):
            self._sinks.publish(Warned(now_s, _NOTHING_YET))
            return
        self._stop()
        at_once = partial(self._voice.start_at_once, controls.channel) if start_s <= now_s else None
        self._play(self._writer.answer(cue, controls, beats, at_once), cause, start_s)
        # Only now, with the first note on its way, is there time to learn.
        if self._phrase:
            self._took_phrase, self._was_learned = True, controls.remember
            self._phrase.close()
            if controls.remember:
                self._writer.improviser.learn(cue)
                self.learned.append(cue)

    def _cue(self) -> CuePhrase:
        """The open phrase, or else the last that was answered, or else the left hand's chord."""
        context, timeline, held = self._context, self._context.timeline, self._context.held
        left = [note for note in held if not note.is_melody]
        chord = sorted({note.pitch for note in left or (held if len(held) >= 3 else ())})
        self._chord = {pitch % 12 for pitch in chord}
        notes = as_notes(self._phrase.notes or self._phrase.answered or left, context.now_s)
        return CuePhrase(notes, context.key.key, timeline.origin_s, timeline.period_s, tuple(chord))

    def _play(self, line: Line, cause: CueCause, start_s: float) -> None:
        context = self._context
        if context.controls.mute:
            return
        self._stop()
        self._line, self._cause, self.is_answering = line, cause, True
        self._took_phrase, self._steer_s, self.number = False, math.inf, self.number + 1
        timeline = context.timeline._replace(origin_s=start_s)
        self._voice.plan(timeline, line.notes, context.controls.channel, 0)
        self._sinks.publish(Cued(context.now_s, cause))
        self._publish()
        self._trade.hand_over(self.end_s)

    def _steer(self) -> None:
        """Think again from the next beat, if the left hand has moved to another chord."""
        context, line, own, chord = self._context, self._line, self._voice.timeline, self._chord
        self._steer_s = math.inf
        assert line
        beat, cue = max(0, round(own.beats(context.now_s + context.notice_s))), self._cue()
        if self._chord and self._chord != chord and beat < line.beats and len(cue.notes):
            rest = self._writer.go_on(cue, context.controls, beat, line.beats)
            begun = [note for note in line.notes if note.onset_beats < beat]
            self._line = line._replace(notes=begun + rest)
            self._voice.plan(own, rest, context.controls.channel, beat)
            self._publish()

    def _stop(self, interrupted: bool = True) -> None:
        if self.is_answering:
            self.is_answering = False
            self._voice.stop()
            self._sinks.publish(AnswerEnded(self._context.now_s, self.number, interrupted))

    def _publish(self) -> None:
        assert self._line
        key, tempo_bpm = self._line.key, round(self._voice.timeline.tempo_bpm, 1)
        told = self._voice.to_come(), str(key) if key else None, self._line.style, tempo_bpm
        self._sinks.publish(Answered(self._context.now_s, self.number, *told))

    def _unlearn(self) -> None:
        if self._was_learned:
            self._writer.improviser.forget_last_phrase()
            self.learned.pop()
        self._was_learned = False
