"""The engine and a perfect sender, on a clock that the test turns."""

from functools import cache

import msgspec

from sideman.models.music.midi import NOTE_ON
from sideman.realtime.engine import commands
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.engine import TICKS_PER_S, Engine
from sideman.realtime.engine.events import Answered, KeyHeard, Warned
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.schedule import Schedule
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.server.model_store import ModelStore
from tests.music import play

START_S = 5000.0  # far from zero, so that a time mistaken for a duration shows
PHRASE = "C4 E4 G4 C5 B4 G4 D4 C4"  # four seconds


@cache
def models():
    return ModelStore("default").models({})


def messages_of(performance):
    return list(timed_messages(performance.messages()))


class Rehearsal:
    """Times that are passed in count from the present; those that come out, from the start."""

    def __init__(self, wiring=None, seed=1, **controls):
        self.now_s = START_S
        self.events, self.sent, self.entries, self.requests = [], [], [], []
        self.orders, self.openings, self._schedule = [], [], Schedule()
        sinks = Sinks(
            self._send,
            self.events.append,
            lambda *entry: self.entries.append(entry),
            self.openings.append,
            self.requests.append,
        )
        self.opening = Opening(seed, Controls().changed(controls), START_S)
        self.engine = Engine(self.opening, msgspec.convert(wiring or {}, Wiring), models(), sinks)

    def wait(self, seconds):
        self.now_s += seconds
        self.engine.advance(self.now_s)
        self._send_due(self.now_s + 1 / TICKS_PER_S)  # an input may be moved to the next tick
        return self

    def wait_for_answer(self, then_s=0.0):
        """Until `then_s` after the next answer's first note."""
        count = len(self.answers)
        for _ in range(3000):
            if len(self.wait(0.01).answers) > count:
                return self.wait(max(0, self.answers[-1].notes[0].time_s - self.now_s) + then_s)
        raise AssertionError("no answer came")

    def send(self, *messages, source=""):
        """Each is bytes, or hexadecimal such as "90 3C 40"."""
        for message in messages:
            written = bytes.fromhex(message) if isinstance(message, str) else message
            self.engine.hear(self.now_s, tuple(written), source)
        return self.wait(0)

    def stream(self, timed):
        start_s = self.now_s
        for time_s, message in sorted(timed, key=lambda pair: pair[0]):
            self.wait(start_s + time_s - self.now_s).send(message)
        return self

    def play(self, music=PHRASE, **options):
        return self.stream(messages_of(play(music, **options) if isinstance(music, str) else music))

    def obey(self, command):
        self.engine.obey(self.now_s, command)
        return self.wait(0)

    def set(self, **controls):
        return self.obey(commands.SetControls(controls))

    def told(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def time_s(self):
        return self.now_s - START_S

    @property
    def answers(self):
        """Each as it was first told."""
        return [*{answer.number: answer for answer in self.told(Answered)[::-1]}.values()][::-1]

    @property
    def key(self):
        return next((event.key for event in reversed(self.told(KeyHeard))), None)

    @property
    def warnings(self):
        return [event.message for event in self.told(Warned)]

    @property
    def messages(self):
        return [message for _, message in self.sent]

    @property
    def onsets_s(self):
        return [time_s for time_s, message in self.sent if message[0] & 0xF0 == NOTE_ON]

    def _send(self, time_s, order):
        self.orders.append((time_s, order))
        self._send_due(time_s)
        self.sent += [(time_s - START_S, message) for message in self._schedule.take(order)]

    def _send_due(self, until_s):
        while (next_s := self._schedule.next_s) <= until_s:
            self.sent += [(next_s - START_S, message) for message in self._schedule.due(next_s)]


def pitches(answer):
    return [note.pitch for note in answer.notes]


def start_s(answer):
    return answer.notes[0].time_s - START_S
