"""Hears the player's music and what they say of the key and the time, and writes the context."""

import copy
import math
import statistics
from collections import deque
from collections.abc import Callable, Iterable
from itertools import pairwise

from sideman.models.listening.key.reading import KeyReading
from sideman.models.listening.listener import Listener
from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, Timeline
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.context import NOTICE_S
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.played import PlayedNote

KeyCommand = commands.LockKey | commands.UnlockKey | commands.SetKey

_RECENT_NOTES = 256
_SLOWEST_LIKELY_PERIOD_S = 60 / 72


class Listening:
    """The `Context`, with the methods that write it. Each acts at `now_s`."""

    def __init__(
        self, opening: Opening, models: Models, publish: Callable[[events.Event], None]
    ) -> None:
        self.now_s, self.controls, self._publish = opening.time_s, opening.controls, publish
        self.notes: deque[PlayedNote] = deque(maxlen=_RECENT_NOTES)
        self.sources = copy.deepcopy(opening.sources)
        self.pedals: dict[Message, Message] = {}  # those that are down
        self.set_key: str | None = opening.key  # by the player, since their last note
        self._held: dict[tuple[int, int], PlayedNote] = {}
        self._listener = Listener(models.network)
        self._set_scale = Scale.parse(opening.key) if opening.key else None
        if self._set_scale:
            (self._listener.lock if opening.locked else self._listener.set_key)(self._set_scale.key)
        self.told_key = self.key.key
        for pedal in opening.pedals:
            self.hear(*pedal)
        self.read_timeline()

    @property
    def key(self) -> KeyReading:
        return self._listener.reading

    @property
    def scale(self) -> Scale | None:
        key, chosen = self.key.key, self._set_scale
        return chosen if chosen and chosen.key == key else Scale.of(key) if key else None

    @property
    def held(self) -> list[PlayedNote]:
        return list(self._held.values())

    @property
    def notice_s(self) -> float:
        return NOTICE_S + self.controls.offset_ms / 1000

    @property
    def wake_s(self) -> float:
        return self._listener.wake_s

    def wake(self) -> None:
        self._tell_keys(self._listener.advance(self.now_s))

    def hear(self, status: int, data1: int, data2: int) -> PlayedNote | None:
        """A note or a controller. Returns the note, if a key has been pressed."""
        kind, channel, pressed = status & 0xF0, status & 0x0F, None
        if kind != midi.CONTROL_CHANGE:
            if released := self._held.pop((channel, data1), None):
                released.release_s = self.now_s
            if kind == midi.NOTE_ON and data2:
                pressed = PlayedNote(self.now_s, data1, data2, data1 >= self.controls.split)
                self._press(channel, pressed)
        elif data1 in (midi.DAMPER, midi.SOSTENUTO):
            self.pedals[status, data1] = status, data1, data2
            if data2 < midi.PEDAL_DOWN:
                del self.pedals[status, data1]
        readings = self._listener.hear(self.now_s, status, data1, data2)
        self.read_timeline()
        self._tell_keys(readings)
        return pressed

    def hear_clock(self, status: int, data1: int = 0, data2: int = 0) -> None:
        self.sources.clock.hear(self.now_s, status, data1, data2)
        self.read_timeline()

    def obey_key(self, command: KeyCommand) -> None:
        match command:
            case commands.LockKey(key):
                self._set_scale = Scale.parse(key) if key else self.scale
                self._listener.lock(self._set_scale.key if self._set_scale else None)
            case commands.UnlockKey():
                self._set_scale = None
                self._listener.unlock()
            case commands.SetKey(key):
                self._set_scale, self.set_key = Scale.parse(key), key
                self._listener.set_key(self._set_scale.key)
        self.tell_key()

    def tap(self) -> None:
        if tempo_bpm := self.sources.tap(self.now_s):
            self.controls = self.controls.changed({"pulse": "fixed", "tempo_bpm": tempo_bpm})
        self.read_timeline()

    def set_controls(self, new: Controls) -> None:
        if new.tempo_bpm != self.controls.tempo_bpm:
            self.sources.change_tempo(self.now_s, self.controls.tempo_bpm, new.tempo_bpm)
        self.controls = new
        self.read_timeline()

    def keep_song(self, until_s: float) -> None:
        """A player who waits until then has not stopped."""
        self._listener.keep_song(until_s)

    def tell_key(self) -> None:
        self._tell_keys([self.key._replace(time_s=self.now_s)])

    def _press(self, channel: int, note: PlayedNote) -> None:
        last_s = self.notes[-1].release_s if self.notes else -math.inf
        if note.onset_s - last_s > 8:
            self.sources.begin_phrase(note.onset_s, self.controls)
        self._held[channel, note.pitch], self.set_key = note, None
        self.notes.append(note)

    def read_timeline(self) -> None:
        beat_s, period_s, _ = self._listener.pulse
        recent = [note.onset_s for note in list(self.notes)[-12:] if note.is_melody]
        gaps_s = [b - a for a, b in pairwise(recent) if b - a > 0.05]
        strides = period_s / statistics.median_low(gaps_s) if gaps_s else 1
        if period_s > _SLOWEST_LIKELY_PERIOD_S and round(strides) % 2 == 0 and strides > 1:
            period_s /= 2
        heard = Timeline(beat_s, period_s, Metre(self.controls.beats_per_bar))
        self.timeline = self.sources.timeline(self.now_s, self.controls, heard)

    def _tell_keys(self, readings: Iterable[KeyReading]) -> None:
        for reading in readings:
            changed, self.told_key = reading.key != self.told_key, reading.key
            self._publish(_key_event(reading, self.scale, changed, self.timeline.tempo_bpm))


def _key_event(
    reading: KeyReading, scale: Scale | None, changed: bool, tempo_bpm: float
) -> events.KeyHeard:
    key = reading.key
    return events.KeyHeard(
        reading.time_s,
        key=str(key) if key else None,
        tonic=key.tonic_name if key else None,
        tonic_number=key.tonic if key else None,
        mode=key.mode if key else None,
        camelot=key.camelot if key else None,
        confidence=round(reading.confidence, 4),
        major_probability=round(reading.major_probability, 4),
        alternatives=tuple(
            events.Alternative(str(other), round(probability, 4))
            for other, probability in reading.alternatives
        ),
        probabilities=tuple(reading.probabilities.astype(float).round(4).tolist()),
        locked=reading.locked,
        changed=changed,
        tempo_bpm=round(tempo_bpm, 1),
        scale=scale.name if scale else None,
        scale_notes=scale.pitch_classes if scale else (),
    )
