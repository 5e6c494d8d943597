"""Hands music and commands to listening, and then to the parts.

All that it does follows from its `Opening` and the entries that it is given, however often it is
advanced between them. That is what lets a take be replayed.
"""

import copy
from collections.abc import Iterable

from msgspec.structs import replace

from sideman.models.melody.improviser import Improviser
from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.models.music.timeline import Beat
from sideman.realtime.engine import commands
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import BeatHeard
from sideman.realtime.engine.listening.key import KeyCommand
from sideman.realtime.engine.listening.live import Listening, News
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.parts.accompaniment import AccompanimentPart
from sideman.realtime.engine.parts.answer import AnswerPart
from sideman.realtime.engine.parts.click import ClickPart
from sideman.realtime.engine.parts.line_player import Turn
from sideman.realtime.engine.parts.part import Part
from sideman.realtime.engine.played import PlayedNote
from sideman.realtime.engine.time.clock import CLOCK_MESSAGES

# After such a silence it starts again from an opening, so that a take need hold no more than
# its own song. A clock can run for weeks with nobody playing.
_SONG_GAP_S, _IDLE_CLOCK_S = 30.0, 600.0


class Responder:
    def __init__(self, opening: Opening, models: Models, sinks: Sinks) -> None:
        self._seed, self._models, self._sinks = opening.seed, models, sinks
        self._open(opening)

    @property
    def context(self) -> Context:
        return self._listening

    def advance(self, time_s: float) -> None:
        """Do all that falls due by then, each at its own time."""
        while self.wake_s <= time_s:
            listening = self._listening
            listening.now_s = now_s = max(listening.now_s, self.wake_s)
            if listening.wake_s <= now_s:
                self._pass_on(listening.wake())
            else:
                next(part for part in self._parts if part.wake_s <= now_s).wake()
            self._settle()

    def move_to(self, time_s: float) -> None:
        self.advance(time_s)
        self._listening.now_s = time_s

    def take(self, time_s: float, entry: Entry) -> None:
        self.move_to(time_s)
        if not isinstance(entry, tuple):
            self._listening.read_time()
            self._obey(entry)
        elif entry[0] in CLOCK_MESSAGES:
            self._hear_clock(entry)
        elif entry[0] & 0xF0 in (midi.NOTE_ON, midi.NOTE_OFF, midi.CONTROL_CHANGE):
            self._hear(entry)
        self._settle()

    def _open(self, opening: Opening) -> None:
        self._listening = context = Listening(opening, self._models, self._sinks.publish)
        self.improviser = Improviser(self._models.style(opening.controls.style), opening.seed)
        self.answer = AnswerPart(context, self._sinks, self.improviser, opening, self._hear_turn)
        self._accompaniment = AccompanimentPart(context, self._sinks, self._models, opening.seed)
        click = ClickPart(context, self._sinks)
        self._parts: tuple[Part, ...] = self.answer, self._accompaniment, click
        self._played_s, self._turn_number = opening.time_s, opening.answers
        self._sinks.begin_song(opening)
        if opening.follows_silence:
            self._accompaniment.stand_down()
        elif opening.controls.leads_time and not opening.sources.counted_beats:
            context.time.lead(context.now_s, opening.controls)
            self._time_was_set()
        self._settle()

    def _reopen(self, keeps_lock_and_phrases: bool, follows_silence: bool = False) -> None:
        old, opening = self._listening, Opening(self._seed, follows_silence=follows_silence)
        self._stand_down()
        old.forget_chord()
        if keeps_lock_and_phrases:
            key = str(old.scale) if old.key.locked else old.keys.set_key
            opening = replace(
                opening, key=key, locked=old.key.locked, phrases=tuple(self.answer.writer.learned)
            )
        self._open(
            replace(
                opening,
                controls=old.controls,
                time_s=old.now_s,
                answers=self.answer.line.number,
                sources=copy.deepcopy(old.time.sources),
                pedals=tuple(old.pedals.values()),
            )
        )
        self._listening.keys.told = old.keys.told
        if self.context.key.key != old.keys.told or not keeps_lock_and_phrases:
            self._listening.tell_key()

    def _reopen_after(self, silence_s: float) -> None:
        now_s = self.context.now_s
        if now_s - self._played_s > silence_s and now_s - self._silent_s() > silence_s:
            self._reopen(keeps_lock_and_phrases=True, follows_silence=True)

    def _silent_s(self) -> float:
        return max(
            voice.silent_s for part in (self.answer, self._accompaniment) for voice in part.voices
        )

    def _settle(self) -> None:
        self.wake_s = min(self._listening.wake_s, *(part.wake_s for part in self._parts))

    def _pass_on(self, news: Iterable[News]) -> None:
        for item in news:
            if isinstance(item, PlayedNote):
                for part in self._parts:
                    part.hear_note(item)
            elif isinstance(item, Beat):
                self._tell_beat(item)
                self._follow_timeline()
                for part in self._parts:
                    part.hear_beat(item)
            else:
                for part in self._parts:
                    part.hear_chord()

    def _tell_beat(self, beat: Beat) -> None:
        timeline = self.context.timeline
        figures = timeline.swing, timeline.beat_confidence, timeline.bar_confidence
        swing, sure, bar_sure = (round(figure, 3) for figure in figures)
        tempo_bpm, left = round(timeline.tempo_bpm, 1), self.answer.beats_left
        self._sinks.publish(
            BeatHeard(
                beat.time_s, beat.place, str(beat.metre), tempo_bpm, swing, sure, bar_sure, left
            )
        )

    def _hear_turn(self, turn: Turn | None) -> None:
        listening, line = self._listening, self.answer.line
        if turn is None:
            listening.keep_count(listening.timeline, listening.now_s)
        elif line.number != self._turn_number:
            self._turn_number = line.number
            listening.keep_count(turn.timeline, line.end_s)
        self._accompaniment.hear_turn(turn)

    def _hear(self, message: Message) -> None:
        if message[0] & 0x0F == midi.DRUM_CHANNEL:
            return
        if message[0] & 0xF0 == midi.NOTE_ON:
            self._reopen_after(_SONG_GAP_S)
            self._played_s = self.context.now_s
        self._pass_on(self._listening.hear(*message))

    def _hear_clock(self, message: Message) -> None:
        self._reopen_after(_IDLE_CLOCK_S)
        listening = self._listening
        listening.time.sources.hear_clock(listening.now_s, *message)
        if listening.controls.pulse == "clock":
            listening.read_time()
            if message[0] in (midi.START, midi.STOP):
                self._stand_down()
            if message[0] in (midi.START, midi.CONTINUE):
                self._accompaniment.resume()
            elif listening.time.sources.clock.position % 12 == 6:
                self._follow_timeline()  # each eighth, between the likeliest places for a note

    def _obey(self, command: commands.MusicalCommand | commands.FollowLink) -> None:
        listening = self._listening
        match command:
            case commands.Cue():
                self._pass_on(listening.settle_hands())
                if self._accompaniment.resume():
                    listening.time.restart_form()
                    self._time_was_set()
                else:
                    self.answer.cue()
            case commands.Repeat():
                self.answer.repeat()
            case commands.Vary():
                self.answer.vary()
            case commands.Forget():
                self.answer.forget_phrase()
            case commands.Stop():
                self._stand_down()
            case commands.Panic():
                self._pass_on(listening.settle_hands())
                self._stand_down()
                self._set(replace(listening.controls, click=False))
            case commands.Tap():
                tempo_bpm = listening.time.sources.tap(listening.now_s)
                if tempo_bpm:
                    self._set(replace(listening.controls, pulse="fixed", tempo_bpm=tempo_bpm))
                listening.time.tap_beat(listening.now_s)
                self._time_was_set()
            case commands.Downbeat():
                listening.time.mark_downbeat(listening.now_s)
                self._time_was_set()
            case commands.FollowLink(bar_line_s, tempo_bpm, beats_per_bar):
                listening.time.sources.link = bar_line_s, 60 / tempo_bpm, beats_per_bar
                self._time_was_set()
            case commands.SetControls(changes):
                self._set(listening.controls.changed(changes))
            case commands.NewSong(keep):
                listening.time.sources.taps_s, listening.time.sources.counted_beats = [], 0
                self._reopen(keep)
            case _ if isinstance(command, KeyCommand):
                listening.keys.obey(command)
                listening.tell_key()

    def _set(self, new: Controls) -> None:
        old = self.context.controls
        if new.style != old.style:
            self.improviser.set_style(self._models.style(new.style))
        self._listening.set_controls(new)
        if (new.pulse, new.tempo_bpm) != (old.pulse, old.tempo_bpm):
            self._follow_timeline()
        for part in self._parts:
            part.hear_controls(old)

    def _time_was_set(self) -> None:
        self._listening.read_time()
        self._follow_timeline()

    def _follow_timeline(self) -> None:
        for part in self._parts:
            part.follow_timeline()

    def _stand_down(self) -> None:
        self._played_s = max(self._played_s, min(self._silent_s(), self.context.now_s))
        for part in self._parts:
            part.stand_down()
