"""Hands music and commands to listening, and then to the parts.

All that it does follows from its `Opening` and the entries that it is given, however often it is
advanced between them. That is what lets a take be replayed.
"""

import copy
import math

from msgspec.structs import replace

from sideman.models.melody.improviser import Improviser
from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.engine import commands
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.listening import KeyCommand, Listening
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.parts.answer import AnswerPart
from sideman.realtime.engine.parts.part import Part
from sideman.realtime.engine.time.clock import CLOCK_MESSAGES

__all__ = ["Models", "Responder"]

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
                listening.wake()
            else:
                next(part for part in self._parts if part.wake_s <= now_s).wake()
            self._settle()

    def move_to(self, time_s: float) -> None:
        self.advance(time_s)
        self._listening.now_s = time_s

    def take(self, time_s: float, entry: Entry) -> None:
        self.move_to(time_s)
        if not isinstance(entry, tuple):
            self._listening.read_timeline()  # a clock may have been lost since the last note
            self._obey(entry)
        elif entry[0] in CLOCK_MESSAGES:
            self._hear_clock(entry)
        elif entry[0] & 0xF0 in (midi.NOTE_ON, midi.NOTE_OFF, midi.CONTROL_CHANGE):
            self._hear(entry)
        self._settle()

    def _open(self, opening: Opening) -> None:
        self._listening = context = Listening(opening, self._models, self._sinks.publish)
        self.improviser = Improviser(self._models.style(opening.controls.style), opening.seed)
        self.answer = AnswerPart(context, self._sinks, self.improviser, opening)
        self._parts: tuple[Part, ...] = (self.answer,)
        self._played_s, self._answer_end_s = opening.time_s, -math.inf
        self._sinks.begin_song(opening)
        self._settle()

    def _reopen(self, keeps_lock_and_phrases: bool) -> None:
        old, opening = self._listening, Opening(self._seed)
        self._stand_down()
        if keeps_lock_and_phrases:
            key = str(old.scale) if old.key.locked else old.set_key
            opening = replace(
                opening, key=key, locked=old.key.locked, phrases=tuple(self.answer.learned)
            )
        self._open(
            replace(
                opening,
                controls=old.controls,
                time_s=old.now_s,
                answers=self.answer.number,
                sources=copy.deepcopy(old.sources),
                pedals=tuple(old.pedals.values()),
            )
        )
        self._listening.told_key = old.told_key
        if self.context.key.key != old.told_key or not keeps_lock_and_phrases:
            self._listening.tell_key()

    def _reopen_after(self, silence_s: float) -> None:
        if self.context.now_s - max(self._played_s, self._answer_end_s) > silence_s:
            self._reopen(keeps_lock_and_phrases=True)

    def _settle(self) -> None:
        if self.answer.end_s != self._answer_end_s:
            self._answer_end_s = self.answer.end_s
            self._listening.keep_song(self._answer_end_s)
        self.wake_s = min(self._listening.wake_s, *(part.wake_s for part in self._parts))

    def _hear(self, message: Message) -> None:
        if message[0] & 0x0F == midi.DRUM_CHANNEL:
            return
        if message[0] & 0xF0 == midi.NOTE_ON:
            self._reopen_after(_SONG_GAP_S)
            self._played_s = self.context.now_s
        if note := self._listening.hear(*message):
            for part in self._parts:
                part.hear_note(note)

    def _hear_clock(self, message: Message) -> None:
        self._reopen_after(_IDLE_CLOCK_S)
        self._listening.hear_clock(*message)
        status, clock = message[0], self._listening.sources.clock
        if self.context.controls.pulse != "clock":
            return
        if status in (midi.START, midi.STOP):
            self._stand_down()
        elif status == midi.CLOCK and clock.is_running and clock.position % 12 == 6:
            self._follow_timeline()  # each eighth, between the likeliest places for a note

    def _obey(self, command: commands.MusicalCommand | commands.FollowLink) -> None:
        match command:
            case commands.Cue():
                self.answer.cue()
            case commands.Repeat():
                self.answer.repeat()
            case commands.Vary():
                self.answer.vary()
            case commands.Forget():
                self.answer.forget_phrase()
            case commands.Stop() | commands.Panic():
                self._stand_down()
            case commands.Tap():
                self._listening.tap()
                self._follow_timeline()
            case commands.SetControls(changes):
                self._set(self.context.controls.changed(changes))
            case commands.NewSong(keep):
                self._listening.sources.taps_s.clear()
                self._reopen(keep)
            case _ if isinstance(command, KeyCommand):
                self._listening.obey_key(command)

    def _set(self, new: Controls) -> None:
        old = self.context.controls
        if new.style != old.style:
            self.improviser.set_style(self._models.style(new.style))
        self._listening.set_controls(new)
        if new.pulse != "free" and (new.pulse, new.tempo_bpm) != (old.pulse, old.tempo_bpm):
            self._follow_timeline()
        for part in self._parts:
            part.hear_controls(old)

    def _follow_timeline(self) -> None:
        for part in self._parts:
            part.follow_timeline()

    def _stand_down(self) -> None:
        for part in self._parts:
            part.stand_down()
