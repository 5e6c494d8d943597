"""Hears music and commands, names the key, and answers.

All that it does follows from its `Opening` and the entries that it is given, however often it is
advanced between them. That is what lets a take be replayed.
"""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec import Struct, field

from sideman.models.listening.key.reading import KeyReading
from sideman.models.listening.listener import Listener
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.style import Style
from sideman.models.music import midi
from sideman.models.music.keys import Key
from sideman.models.rnn.network import Network
from sideman.realtime.engine import commands
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Alternative, KeyHeard
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.parts.answer import AnswerPart
from sideman.realtime.engine.time.clock import CLOCK_MESSAGES
from sideman.realtime.engine.time.sources import TimeSources


@dataclass(frozen=True)
class Models:
    network: Network
    style: Callable[[str], Style | Repertoire]  # by its name in the controls


class Opening(Struct, frozen=True):
    """What a responder knows before the first note."""

    seed: int
    controls: Controls = Controls()
    time_s: float = 0.0
    key: str | None = None
    locked: bool = False
    answers: int = 0  # so far
    sources: TimeSources = field(default_factory=TimeSources, name="timekeeper")


class Responder:
    def __init__(self, opening: Opening, models: Models, sinks: Sinks) -> None:
        self._seed, self._models, self._sinks = opening.seed, models, sinks
        self._listener = Listener(models.network)
        sources = copy.deepcopy(opening.sources)
        self.context = Context(opening.time_s, opening.controls, self._listener, sources)
        self.improviser = Improviser(models.style(opening.controls.style), opening.seed)
        self.answer_part = AnswerPart(self.context, self.improviser, sinks, opening.answers)
        self._told_key = Key.parse(opening.key) if opening.key else None
        if self._told_key:
            self._listener.set_key(self._told_key)
        if opening.locked:
            self._listener.lock()
        self.wake_s = self._next_wake_s()

    def hand_over(self, time_s: float) -> Opening:
        """Fall silent, and give the opening from which another can carry on."""
        self.advance(time_s)
        self.context.now_s = time_s
        self.answer_part.stop()
        context, reading = self.context, self._listener.reading
        key, answers = str(reading.key) if reading.key else None, self.answer_part.voice.number
        return Opening(
            self._seed, context.controls, time_s, key, reading.locked, answers, context.sources
        )

    def advance(self, time_s: float) -> None:
        """Do all that falls due by then, each at its own time."""
        while self.wake_s <= time_s:
            self.context.now_s = now_s = max(self.context.now_s, self.wake_s)
            if self._listener.wake_s <= now_s:
                self._tell_keys(self._listener.advance(now_s))
            elif self.answer_part.wake_s <= now_s:
                self.answer_part.wake()
            self.wake_s = self._next_wake_s()

    def take(self, time_s: float, entry: Entry) -> None:
        self.advance(time_s)
        self.context.now_s = time_s
        if not isinstance(entry, tuple):
            self._obey(entry)
        elif entry[0] in CLOCK_MESSAGES:
            self._hear_clock(*(*entry, 0, 0)[:3])
        elif entry[0] & 0xF0 in (midi.NOTE_ON, midi.NOTE_OFF, midi.CONTROL_CHANGE):
            self._hear(*entry)
        else:
            return
        self.wake_s = self._next_wake_s()

    def _next_wake_s(self) -> float:
        return min(self._listener.wake_s, self.answer_part.wake_s)

    def _hear(self, status: int, data1: int, data2: int) -> None:
        kind, channel = status & 0xF0, status & 0x0F
        if channel == midi.DRUM_CHANNEL:
            return
        if kind == midi.NOTE_ON and data2:
            self.answer_part.press(channel, data1, data2)
        elif kind != midi.CONTROL_CHANGE:
            self.context.phrase.release(self.context.now_s, channel, data1)
        self._tell_keys(self._listener.hear(self.context.now_s, status, data1, data2))

    def _hear_clock(self, status: int, data1: int, data2: int) -> None:
        clock = self.context.sources.clock
        clock.hear(self.context.now_s, status, data1, data2)
        if self.context.controls.pulse != "clock":
            return
        if status in (midi.START, midi.STOP):
            self.answer_part.stand_down()
        elif status == midi.CLOCK and clock.is_running and clock.position % 12 == 6:
            self.answer_part.follow_pulse()  # each eighth, between the likeliest places for a note

    def _obey(self, command: commands.MusicalCommand) -> None:
        answer_part, listener = self.answer_part, self._listener
        match command:
            case commands.Cue():
                answer_part.cue()
            case commands.Repeat():
                answer_part.repeat()
            case commands.Vary():
                answer_part.vary()
            case commands.Stop() | commands.Panic():
                answer_part.stand_down()
            case commands.Forget():
                answer_part.forget_phrase()
            case commands.Tap():
                self._tap()
            case commands.SetControls(changes):
                self._set(self.context.controls.changed(changes))
            case commands.NewSong():
                answer_part.forget_song()
                self.context.sources.taps_s.clear()
                listener.new_song()
            case commands.LockKey(key):
                listener.lock(Key.parse(key) if key else None)
            case commands.UnlockKey():
                listener.unlock()
            case commands.SetKey(key):
                listener.set_key(Key.parse(key))
        if isinstance(command, _KEY_COMMANDS):
            self._tell_keys([listener.reading._replace(time_s=self.context.now_s)])

    def _tap(self) -> None:
        context = self.context
        if tempo_bpm := context.sources.tap(context.now_s):
            context.controls = context.controls.changed({"pulse": "fixed", "tempo_bpm": tempo_bpm})
            self.answer_part.follow_pulse()

    def _set(self, new: Controls) -> None:
        context, answer_part, old = self.context, self.answer_part, self.context.controls
        if new.style != old.style:
            self.improviser.set_style(self._models.style(new.style))
        context.controls = new
        if new.tempo_bpm != old.tempo_bpm:
            context.sources.change_tempo(context.now_s, old.tempo_bpm, new.tempo_bpm)
        if new.pulse != "free" and (new.pulse, new.tempo_bpm) != (old.pulse, old.tempo_bpm):
            answer_part.follow_pulse()
        if new.cue != old.cue:
            answer_part.restart_trade()
            if old.cue != "pause":
                context.phrase.close()  # or a phrase from long ago would be answered at once
        if new.mute:
            answer_part.stop()
        elif (
            new.loop and not old.loop and not answer_part.voice.is_answering and not context.phrase
        ):
            answer_part.repeat("loop")

    def _tell_keys(self, readings: Iterable[KeyReading]) -> None:
        for reading in readings:
            changed, self._told_key = reading.key != self._told_key, reading.key
            self._sinks.publish(_key_event(reading, changed, self.context.grid().tempo_bpm))


_KEY_COMMANDS = (commands.NewSong, commands.LockKey, commands.UnlockKey, commands.SetKey)


def _key_event(reading: KeyReading, changed: bool, tempo_bpm: float) -> KeyHeard:
    key = reading.key
    return KeyHeard(
        reading.time_s,
        key=str(key) if key else None,
        tonic=key.tonic_name if key else None,
        tonic_number=key.tonic if key else None,
        mode=key.mode if key else None,
        camelot=key.camelot if key else None,
        confidence=round(reading.confidence, 4),
        major_probability=round(reading.major_probability, 4),
        alternatives=tuple(
            Alternative(str(other), round(probability, 4))
            for other, probability in reading.alternatives
        ),
        probabilities=tuple(reading.probabilities.astype(float).round(4).tolist()),
        locked=reading.locked,
        changed=changed,
        tempo_bpm=round(tempo_bpm, 1),
    )
