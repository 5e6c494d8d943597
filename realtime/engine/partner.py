"""Taking turns: when to answer, with what, and when to give way."""

import math
from functools import partial

from sideman.models.melody.cue import Cue
from sideman.models.melody.improviser import Improviser
from sideman.realtime.engine import turns
from sideman.realtime.engine.composer import Composer
from sideman.realtime.engine.events import CueCause, Cued, Warned
from sideman.realtime.engine.grid import Grid
from sideman.realtime.engine.scene import Scene
from sideman.realtime.engine.sinks import Sinks
from sideman.realtime.engine.voice import Line, Voice

_LATE_FOOT_S = 0.05  # a cue this soon after a beat was meant for that beat
_CHORD_SETTLES_S = 0.05
_NEW_THOUGHT_S = 8.0  # unanswered notes from before such a silence are no part of the next phrase


class Partner:
    """Every method acts at the scene's present time."""

    def __init__(self, scene: Scene, improviser: Improviser, sinks: Sinks, number: int) -> None:
        self._scene, self._sinks = scene, sinks
        self._composer = Composer(improviser)
        self._trade = turns.Trade()
        self._phrase = scene.phrase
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
        scene, voice = self._scene, self.voice
        if not voice.is_answering:
            self._take_turn()
        elif self._steer_s <= scene.now_s:
            self._steer()
        else:
            voice.stop(scene.now_s, interrupted=False)
            if scene.controls.loop and voice.line:
                self._play(voice.line, "loop", scene.grid().nearest_s(self._loop_s()))

    def press(self, channel: int, pitch: int, velocity: int) -> None:
        scene, voice, controls = self._scene, self.voice, self._scene.controls
        if pitch < controls.split:
            self._phrase.press_left(scene.now_s, channel, pitch, velocity)
            if voice.is_answering and self._cause not in ("repeat", "loop"):
                beat_s = voice.grid.next_s(scene.now_s + _CHORD_SETTLES_S + scene.notice_s)
                self._steer_s = min(self._steer_s, beat_s - scene.notice_s)
            return
        # A traded solo ends on the downbeat of the next, so a note there is not coming back in.
        if voice.is_answering and self._cause == "bars" and voice.grid.beats(scene.now_s) < 1:
            return
        if voice.is_answering and not controls.overlap:
            if self._took_phrase and scene.now_s < voice.start_s:
                self._unlearn()
                self._phrase.reopen()
            self.stop()
        if self._phrase and scene.now_s - self._phrase.quiet_from_s > _NEW_THOUGHT_S:
            self._phrase.discard()
        if not self._phrase and not voice.is_answering:
            scene.timekeeper.begin_phrase(scene.now_s, controls)
        self._phrase.press(scene.now_s, channel, pitch, velocity)
        if controls.cue == "bars":
            knows_bars = scene.timekeeper.knows_bars(scene.now_s, controls)
            self._trade.hear_note(scene.now_s, scene.grid(), controls.beats_per_bar, knows_bars)

    def cue(self) -> None:
        self._answer("command", self._entry_s(), self._scene.controls.length_beats)

    def repeat(self, cause: CueCause = "repeat") -> None:
        if self.voice.line:
            self._play(self.voice.line, cause, self._entry_s())

    def vary(self) -> None:
        if self.voice.line and not self._scene.controls.mute:
            line = self._composer.vary(self.voice.line, self._scene.controls)
            self._play(line, "vary", self._entry_s())

    def stop(self) -> None:
        if self.voice.is_answering:
            self.voice.stop(self._scene.now_s)
            self._scene.listener.keep_song(self._scene.now_s)

    def stand_down(self) -> None:
        """Stop, and do not answer what has been played so far unless asked."""
        self.stop()
        self._phrase.close()
        self._was_learned = False
        self.restart_trade()

    def restart_trade(self) -> None:
        self._trade.hand_over(-math.inf)

    def follow_pulse(self) -> None:
        if self.voice.is_answering and self._scene.controls.on_beat:
            self.voice.follow(self._scene.now_s, self._scene.grid())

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
        self._composer.improviser.forget_all()

    def _turn_s(self) -> float:
        scene = self._scene
        if scene.controls.cue == "bars":
            return self._trade.end_s(scene.grid(), scene.controls) - scene.notice_s
        if scene.controls.cue == "pause" and self._phrase:
            return turns.pause_end_s(self._phrase, scene.grid(), scene.controls)
        return math.inf

    def _end_s(self) -> float:
        if self._scene.controls.loop:
            return self._loop_s() - self._scene.notice_s
        return self.voice.silent_s

    def _loop_s(self) -> float:
        """A loop is a whole number of bars."""
        assert self.voice.line
        bar_beats = self._scene.controls.beats_per_bar
        return self.voice.grid.time_s(bar_beats * math.ceil(self.voice.line.beats / bar_beats))

    def _take_turn(self) -> None:
        scene, controls = self._scene, self._scene.controls
        start_s = scene.now_s + scene.notice_s
        if len(self._phrase) < turns.FEWEST_NOTES:
            self._phrase.discard()
            self.restart_trade()
        elif controls.mute:
            self.stand_down()
        elif controls.cue == "bars":
            self._answer("bars", scene.grid().next_s(start_s), turns.traded_beats(controls))
        else:
            start_s = scene.sure_grid().next_s(start_s) if controls.on_beat else start_s
            self._answer("pause", start_s, controls.length_beats)

    def _entry_s(self) -> float:
        """Where an answer that is asked for now begins."""
        scene = self._scene
        if not scene.controls.on_beat:
            return scene.now_s
        return scene.grid().next_s(scene.now_s + scene.controls.offset_ms / 1000 - _LATE_FOOT_S)

    def _answer(self, cause: CueCause, start_s: float, beats: float) -> None:
        scene = self._scene
        if scene.controls.mute:
            return
        cue = self._cue()
        if not len(cue.notes):
            self._sinks.publish(Warned(scene.now_s, "There is nothing to answer yet; play first."))
            return
        is_due = start_s <= scene.now_s
        lead_off = partial(self.voice.lead_off, scene.now_s, scene.controls) if is_due else None
        self._play(self._composer.answer(cue, scene.controls, beats, lead_off), cause, start_s)
        # Only now, with the first note on its way, is there time to learn.
        if self._phrase:
            self._took_phrase, self._was_learned = True, scene.controls.remember
            self._phrase.close()
            if scene.controls.remember:
                self._composer.improviser.learn(cue)

    def _cue(self) -> Cue:
        scene, grid = self._scene, self._scene.grid()
        chord = self._phrase.chord(scene.now_s)
        if scene.controls.split and not chord:  # it may be ringing on the pedal
            chord = [p for p in scene.listener.sounding_pitches() if p < scene.controls.split]
        self._chord = {pitch % 12 for pitch in chord}
        notes, key = self._phrase.notes(scene.now_s), scene.listener.reading.key
        return Cue(notes, key, grid.origin_s, grid.period_s, tuple(chord))

    def _play(self, line: Line, cause: CueCause, start_s: float) -> None:
        scene = self._scene
        if scene.controls.mute:
            return
        self.stop()
        self._cause, self._took_phrase, self._steer_s = cause, False, math.inf
        self._sinks.publish(Cued(scene.now_s, cause))
        self.voice.play(scene.now_s, line, Grid(start_s, scene.grid().period_s), scene.controls)
        self._trade.hand_over(self.voice.bar_line_s)
        scene.listener.keep_song(self.voice.bar_line_s)

    def _steer(self) -> None:
        """Think again from the next beat, if the left hand has moved to another chord."""
        scene, voice, chord = self._scene, self.voice, self._chord
        self._steer_s = math.inf
        assert voice.line
        beat = max(0, round(voice.grid.beats(scene.now_s + scene.notice_s)))
        cue = self._cue()
        if self._chord and self._chord != chord and beat < voice.line.beats and len(cue.notes):
            rest = self._composer.go_on(cue, scene.controls, beat, voice.line.beats)
            voice.replace_rest(scene.now_s, rest, scene.controls)

    def _unlearn(self) -> None:
        if self._was_learned:
            self._composer.improviser.forget_last_phrase()
        self._was_learned = False
