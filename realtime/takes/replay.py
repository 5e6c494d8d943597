"""A whole performance through the engine, as fast as it goes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.models.music.performance import NOTE, Performance
from sideman.realtime.engine.commands import SetControls, Stop
from sideman.realtime.engine.controls import ControlValue
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.events import AnswerEnded, Event
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.schedule import TRACK_NAMES, PartName
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.responder import Responder
from sideman.realtime.takes.transcript import Transcript

_ENDLESS: dict[str, ControlValue] = {"loop": False, "send_clock": False, "click": False}
_LAST_ANSWER_S = 3600.0  # longer than any pause and answer together


class Replayed(NamedTuple):
    answers: Performance  # a part for each of Sideman's that played, the line first
    answer_count: int


def replay_messages(
    messages: Iterable[tuple[float, Message]],
    opening: Opening,
    wiring: Wiring,
    models: Models,
    publish: Callable[[Event], None] = lambda _: None,
) -> Replayed:
    """The answers that a live server would give to a keyboard that sent these messages."""
    answers = _Answers(opening.time_s)
    engine = Engine(opening, wiring, models, Sinks(answers.transcript.take, publish))
    time_s = opening.time_s
    for time_s, message in messages:
        engine.hear(time_s, message)
    if engine.controls.plays_along:
        engine.obey(time_s, SetControls({"accompany": "auto"}))
    engine.obey(time_s, SetControls(_ENDLESS))
    engine.advance(time_s + _LAST_ANSWER_S)
    return Replayed(answers.until(time_s + _LAST_ANSWER_S), engine.responder.answer.line.number)


def replay_entries(
    entries: Iterable[tuple[float, Entry]],
    opening: Opening,
    span_s: tuple[float, float],
    models: Models,
) -> Replayed:
    """The answers within a take's span. Its entries have passed the filters and bindings."""
    answers, numbers = _Answers(span_s[0]), set()

    def count(event: Event) -> None:
        if isinstance(event, AnswerEnded) and event.time_s > span_s[0]:
            numbers.add(event.number)

    responder = Responder(opening, models, Sinks(answers.transcript.take, count))
    for time_s, entry in entries:
        responder.take(time_s, entry)
    responder.take(span_s[1], Stop())
    return Replayed(answers.until(span_s[1]), len(numbers))


class _Answers:
    def __init__(self, start_s: float) -> None:
        self.transcript = Transcript(self._write)
        self._start_s = start_s
        self._sounding: dict[tuple[PartName, int, int], tuple[float, int]] = {}
        # Of NOTE, since tuples would take several times the memory.
        self._ended = {part: bytearray() for part in TRACK_NAMES}

    def until(self, end_s: float) -> Performance:
        self.transcript.close(end_s)
        parts = [part for part, ended in self._ended.items() if ended or part == "answer"]
        played = [np.frombuffer(self._ended[part], NOTE) for part in parts]
        notes = np.concatenate(played, dtype=NOTE)
        notes["part"] = np.repeat(np.arange(len(parts)), [len(own) for own in played])
        in_order = notes[np.argsort(notes["onset_s"], kind="stable")]
        return Performance(in_order, part_names=tuple(TRACK_NAMES[part] for part in parts))

    def _write(self, part: PartName, time_s: float, message: Message) -> None:
        status, pitch, velocity = message
        time_s, key = time_s - self._start_s, (part, status & 0x0F, pitch)
        if status & 0xF0 == midi.NOTE_ON:
            self._sounding[key] = time_s, velocity
        elif (begun := self._sounding.pop(key))[0] >= 0:
            self._ended[part] += np.array((begun[0], time_s, pitch, begun[1], 0), NOTE).tobytes()
