"""A whole performance through the engine, as fast as it goes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.models.music.performance import NOTE, Performance
from sideman.realtime.engine.commands import SetControls
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.output.sinks import Entry, Sinks
from sideman.realtime.engine.responder import Models, Opening, Responder
from sideman.realtime.takes.transcript import Transcript

_LAST_ANSWER_S = 3600.0  # longer than any pause and answer together


class Replayed(NamedTuple):
    answers: Performance  # timed from the opening
    answer_count: int


def replay_messages(
    messages: Iterable[tuple[float, Message]], opening: Opening, wiring: Wiring, models: Models
) -> Replayed:
    """The answers that a live server would give to a keyboard that sent these messages."""
    answers = _Answers(opening.time_s)
    engine = Engine(opening, wiring, models, Sinks(answers.transcript.take))
    time_s = opening.time_s
    for time_s, message in messages:
        engine.hear(time_s, message)
    engine.obey(time_s, SetControls({"loop": False, "send_clock": False}))  # neither would end
    engine.advance(time_s + _LAST_ANSWER_S)
    return Replayed(
        answers.until(time_s + _LAST_ANSWER_S), engine.responder.answer_part.voice.number
    )


def replay_entries(
    entries: Iterable[tuple[float, Entry]], opening: Opening, end_s: float, models: Models
) -> Replayed:
    """The answers of a take, whose entries have already passed the filters and bindings."""
    answers = _Answers(opening.time_s)
    responder = Responder(opening, models, Sinks(answers.transcript.take))
    for time_s, entry in entries:
        responder.take(time_s, entry)
    responder.advance(end_s)
    return Replayed(answers.until(end_s), responder.answer_part.voice.number - opening.answers)


class _Answers:
    def __init__(self, start_s: float) -> None:
        self.transcript = Transcript(self._write)
        self._start_s = start_s
        self._sounding: dict[int, tuple[float, int]] = {}
        self._ended = bytearray()  # of NOTE, since tuples would take several times the memory

    def until(self, end_s: float) -> Performance:
        self.transcript.close(end_s)
        notes = np.frombuffer(self._ended, NOTE)
        in_order = notes[np.argsort(notes["onset_s"], kind="stable")]
        return Performance(in_order, part_names=("Sideman",))

    def _write(self, time_s: float, message: Message) -> None:
        status, pitch, velocity = message
        time_s -= self._start_s
        if status & 0xF0 == midi.NOTE_ON:
            self._sounding[pitch] = time_s, velocity
        else:
            onset_s, velocity = self._sounding.pop(pitch)
            self._ended += np.array((onset_s, time_s, pitch, velocity, 0), NOTE).tobytes()
