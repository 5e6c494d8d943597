"""Where the engine's results go. It calls these, and does no I/O of its own."""

from collections.abc import Callable
from dataclasses import dataclass

from sideman.models.music.midi import Message
from sideman.realtime.engine.commands import FollowLink, MusicalCommand, ServerCommand
from sideman.realtime.engine.events import Event
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.schedule import Order

# All that an answer depends on, beside the opening.
Entry = Message | MusicalCommand | FollowLink


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Sinks:
    send: Callable[[float, Order], None] = _ignore  # with the time at which it was ordered
    publish: Callable[[Event], None] = _ignore
    note_down: Callable[[float, Entry], None] = _ignore
    begin_song: Callable[[Opening], None] = _ignore  # earlier entries no longer matter
    request: Callable[[ServerCommand], None] = _ignore  # what a pedal asks that needs I/O
