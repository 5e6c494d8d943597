"""Playing test music to the engine, with a hand's unevenness."""

from typing import NamedTuple

import numpy as np

from sideman.models.music.performance import Notes, Performance
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Event
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.takes.replay import replay_messages

_UNEVENNESS_S = 0.012


class Response(NamedTuple):
    played: Notes
    backing: Notes  # the bass and the chords
    events: list[Event]


def play_to_engine(notes: Notes, controls: Controls, models: Models, seed: int) -> Response:
    """All on one keyboard."""
    played, events = notes.copy(), list[Event]()
    errors_s = np.random.default_rng(seed).normal(0, _UNEVENNESS_S, len(notes))
    for edge in ("onset_s", "release_s"):
        played[edge] = np.maximum(played[edge] + errors_s, 0)
    played["part"] = 0
    played.sort(order="onset_s")
    messages = timed_messages(Performance(played).messages())
    own = replay_messages(messages, Opening(seed, controls), Wiring(), models, events.append)
    return Response(played, own.answers.notes[own.answers.notes["part"] > 0], events)
