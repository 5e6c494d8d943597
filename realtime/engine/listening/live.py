"""Hears the player's music, and what they say of the key and the time. This is the context."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sideman.models.listening.chords.harmony import HarmonyTracker
from sideman.models.listening.chords.tracker import ChordReading
from sideman.models.listening.hands import Hands
from sideman.models.listening.key.reading import KeyReading
from sideman.models.listening.listener import Listener
from sideman.models.music import midi
from sideman.models.music.chords import Chord, ChordChange, PlannedChord
from sideman.models.music.midi import Message
from sideman.models.music.performance import MESSAGE, Messages
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Beat, Timeline
from sideman.realtime.engine import events
from sideman.realtime.engine.context import NOTICE_S
from sideman.realtime.engine.controls import Controls, read_chart
from sideman.realtime.engine.listening.harmony import LiveHarmony
from sideman.realtime.engine.listening.key import LiveKey
from sideman.realtime.engine.listening.notes import LiveNotes
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.played import PlayedNote
from sideman.realtime.engine.time.timekeeping import Timekeeping

News = PlayedNote | Beat | ChordReading  # that the parts are to be told of

_CHART_BARS_AHEAD = 5
_COMPING_GAP_BARS = 1.25  # one chord a bar is still comping


class Listening:
    """Every method acts at `now_s`."""

    def __init__(
        self, opening: Opening, models: Models, publish: Callable[[events.Event], None]
    ) -> None:
        self.now_s, self.controls = opening.time_s, opening.controls
        self.pedals: dict[Message, Message] = {}  # those that are down
        self._listener = Listener(models.key, models.time)
        self._message = np.zeros(1, MESSAGE)
        self._kept_to_s = -math.inf
        self._notes = LiveNotes(Hands(models.hands), opening.controls.split)
        self._harmony = LiveHarmony(HarmonyTracker(models.chords, models.progressions), publish)
        self.keys = LiveKey(self._listener, opening, publish)
        self.time = Timekeeping(self._listener.time, copy.deepcopy(opening.sources))
        self.read_time()
        for pedal in opening.pedals:
            self.hear(*pedal)

    @property
    def timeline(self) -> Timeline:
        return self.time.timeline

    @property
    def is_counting(self) -> bool:
        return self.time.is_counting

    @property
    def key(self) -> KeyReading:
        return self._listener.reading

    @property
    def scale(self) -> Scale | None:
        return self.key.scale

    @property
    def chord(self) -> Chord | None:
        return self._harmony.reading.chord

    @property
    def chord_confidence(self) -> float:
        return self._harmony.reading.confidence

    @property
    def notes(self) -> Sequence[PlayedNote]:
        return self._notes.recent

    @property
    def held(self) -> Sequence[PlayedNote]:
        return self._notes.held

    @property
    def unsettled(self) -> Sequence[PlayedNote]:
        return self._notes.unsettled

    @property
    def is_comping(self) -> bool:
        melody = self._notes.last_melody
        after_s = melody.release_s if melody else -math.inf
        recent = self.comping(_COMPING_GAP_BARS * self.timeline.bar_s)
        return any(note.release_s == math.inf or note.onset_s > after_s for note in recent)

    @property
    def notice_s(self) -> float:
        return NOTICE_S + self.controls.offset_ms / 1000

    @property
    def wake_s(self) -> float:
        return min(
            self._listener.wake_s, self._harmony.wake_s, self._notes.hands.wake_s, self.time.wake_s
        )

    def comping(self, span_s: float) -> list[PlayedNote]:
        return self._notes.accompaniment(self.now_s - span_s)

    def chords_since(self, time_s: float) -> list[ChordChange]:
        return self._harmony.since(time_s) if self._notes.accompaniment(time_s) else []

    def chords_ahead(self, timeline: Timeline, bars: int) -> list[PlannedChord] | None:
        if chart := read_chart(self.controls.chart):
            return chart.chords(self.bar_at(timeline.origin_s), bars, timeline.metre.beats)
        if self.chord and self.comping(2 * timeline.bar_s):
            # The form is in the tracker's beats, which may since have doubled or halved.
            ratio = 2.0 ** round(math.log2(self.timeline.period_s / timeline.period_s))
            counted = timeline._replace(period_s=timeline.period_s * ratio)
            expected = self._harmony.expected(counted, math.ceil(bars / ratio), self.key.key)
            return [PlannedChord(beat * ratio, chord) for beat, chord in expected]
        return None

    def bar_at(self, bar_line_s: float) -> int:
        return self.time.bar_at(bar_line_s)

    def reread(self, start_s: float) -> Timeline:
        return self.time.reread(self.now_s, start_s)

    def wake(self) -> list[News]:
        now_s, time = self.now_s, self.time
        own_beats = [time.next_beat(now_s)] if time.wake_s <= now_s else []
        return self._take_in(self._message[:0], self._notes.advance(now_s), own_beats)

    def hear(self, status: int, data1: int, data2: int) -> list[News]:
        """A note or a controller."""
        now_s, kind, channel, notes = self.now_s, status & 0xF0, status & 0x0F, []
        if kind == midi.NOTE_ON and data2:
            self.time.hear_note(now_s, self.controls)
            self.keys.set_key, notes = None, self._notes.press(now_s, channel, data1, data2)
        elif kind != midi.CONTROL_CHANGE:
            notes = self._notes.release(now_s, channel, data1)
        elif data1 in (midi.DAMPER, midi.SOSTENUTO):
            self.pedals[status, data1] = status, data1, data2
            if data2 < midi.PEDAL_DOWN:
                del self.pedals[status, data1]
        self._message[0] = now_s, status, data1, data2
        return self._take_in(self._message, notes)

    def settle_hands(self) -> list[PlayedNote]:
        """For a cue that cannot wait for the rest of a chord."""
        return self._notes.advance(math.inf)

    def set_controls(self, new: Controls) -> None:
        old, self.controls = self.controls, new
        self._notes.split = new.split
        if new.chart != old.chart or (new.plays_along and not old.plays_along and not self.notes):
            self.time.restart_form()
        if new.pulse == "fixed" and (new.pulse, new.tempo_bpm) != (old.pulse, old.tempo_bpm):
            self.time.change_tempo(self.now_s, 60 / new.tempo_bpm)
        if new.pulse != "fixed" or not new.leads_time:
            self.time.sources.counted_beats = 0
        if new.leads_time and not (old.leads_time and old.pulse == new.pulse):
            self.time.lead(self.now_s, new)
        self.read_time()

    def keep_count(self, timeline: Timeline, until_s: float) -> None:
        """Until then Sideman's own bars keep the time, unless the player's chords do."""
        self.read_time()
        self._listener.keep_song(until_s)
        if not (self.is_comping or self.time.keeps_own_beats):
            self._listener.time.keep_count(timeline, until_s)
            self._kept_to_s = until_s
        self.read_time()

    def forget_chord(self) -> None:
        self._harmony.reading = ChordReading(self.now_s, None, 0.0)
        self.tell_chord()

    def read_time(self) -> None:
        if self._listener.wake_s > self.now_s:  # the trackers act at the time that they last heard
            self._listener.hear_all(self._message[:0], self.now_s)
        self.time.read(self.now_s, self.controls)

    def tell_key(self) -> None:
        self.keys.tell(self.key._replace(time_s=self.now_s), self.timeline.tempo_bpm)
        self.tell_chord()

    def tell_chord(self) -> None:
        timeline, expected = self.timeline, None
        if self.controls.has_chart:
            timeline = timeline._replace(origin_s=timeline.next_bar_s(self.now_s) - timeline.bar_s)
            beat, ahead = timeline.beats(self.now_s), self.chords_ahead(timeline, _CHART_BARS_AHEAD)
            expected = next((own.chord for own in ahead or () if own.beat > beat + 0.5), None)
        elif self.chord:
            expected = self._harmony.next_chord()
        self._harmony.tell(self.now_s, self.key.key, expected)

    def _take_in(
        self, messages: Messages, notes: Sequence[PlayedNote], own_beats: Iterable[Beat] = ()
    ) -> list[News]:
        beats, keys = list(own_beats), []
        for own in self._listener.hear_all(messages, self.now_s):
            if isinstance(own, KeyReading):
                keys.append(own)
            elif not self.time.keeps_own_beats:
                beats.append(own)
        changes = self._harmony.hear(messages, beats, self.now_s)
        for beat in beats:
            self.time.count(beat)
        if notes and self.now_s < self._kept_to_s:  # the player has the time again
            self._listener.time.keep_count(self._listener.time.timeline, self.now_s)
            self._kept_to_s = self.now_s
        self.time.read(self.now_s, self.controls)
        told = self.keys.told
        for reading in keys:
            self.keys.tell(reading, self.timeline.tempo_bpm)
        if changes or beats or told != self.keys.told:
            self.tell_chord()
        return [*notes, *beats, *changes]
