"""What a tab that joins late has missed: the server's time, the notes under way, earlier keys."""

import math
import time
from collections import deque
from typing import Any

from sideman.realtime.engine import events

_KEY_CHANGES = 64


class CatchUp:
    def __init__(self) -> None:
        self._origin_s = math.inf  # of the server's clock, on this machine's
        self._notes: dict[str, list[events.AnswerNote]] = {}
        self._keys: deque[tuple[float, str]] = deque(maxlen=_KEY_CHANGES)

    def hear(self, event: events.Event) -> None:
        # No event comes before its time, so the earliest origin is the truest.
        self._origin_s = min(self._origin_s, time.perf_counter() - event.time_s)
        match event:
            case events.Answered():
                self._plan("answer", event.time_s, event.notes)
            case events.AnswerEnded(interrupted=True):
                self._notes.pop("answer", None)
            case events.PartPlanned():
                if event.stopped:
                    self._notes.pop(event.part, None)
                self._plan(event.part, event.time_s, event.notes)
            case events.Panicked():
                self._notes.clear()
            case events.KeyHeard(key=None):
                self._keys.clear()
            case events.KeyHeard(key=str(key), changed=True):
                self._keys.append((event.time_s, key))

    def message(self) -> dict[str, Any]:
        now_s = max(time.perf_counter() - self._origin_s, 0)
        return {"type": "catch_up", "time": now_s, "notes": self._notes, "keys": list(self._keys)}

    def _plan(self, part: str, time_s: float, notes: tuple[events.AnswerNote, ...]) -> None:
        old = self._notes.get(part, ())
        sounding = (note for note in old if note.time_s < time_s < note.time_s + note.duration_s)
        self._notes[part] = [*sounding, *notes]
