"""What each port sends beside music: active sensing that shows it is there, and clock."""

import math

from sideman.models.music import midi
from sideman.realtime.engine.time.clock import CLOCK_LOST_S

_SENSING_LOST_S = 1.0  # MIDI 1.0 promises a message every 300 ms once active sensing has begun
_STALL_S = 0.5  # no timer is this late unless Sideman itself was stopped


class Sensing:
    def __init__(self) -> None:
        self._heard_s: dict[str, float] = {}

    @property
    def wake_s(self) -> float:
        """When a port that sends active sensing will be given up for lost."""
        return min(self._heard_s.values()) + _SENSING_LOST_S if self._heard_s else math.inf

    def hear(self, time_s: float, status: int, source: str) -> None:
        if status == midi.ACTIVE_SENSING or source in self._heard_s:
            self._heard_s[source] = max(time_s, self._heard_s.get(source, time_s))

    def forget(self, source: str) -> None:
        self._heard_s.pop(source, None)

    def lost_source(self, now_s: float) -> str | None:
        """At `wake_s`. After a stall the silence was Sideman's own, so no port is blamed."""
        if now_s - self.wake_s > _STALL_S:
            self._heard_s = dict.fromkeys(self._heard_s, now_s)
            return None
        return min(self._heard_s, key=self._heard_s.__getitem__)


class ClockChoice:
    """Two clocks would add up to double the tempo, so the first is kept for as long as it ticks."""

    def __init__(self) -> None:
        self.source = ""
        self._ticked_s = -math.inf
        self._told_source: str | None = None

    def follows(self, time_s: float, status: int, source: str) -> bool:
        if source != self.source and time_s - self._ticked_s < CLOCK_LOST_S:
            return False
        self.source = source
        if status == midi.CLOCK:
            self._ticked_s = time_s
        return True

    def news(self, source: str) -> str | None:
        """What to tell the player after a tick from `source`, if they have more than one clock."""
        had_choice = self._told_source is not None or source != self.source
        if not had_choice or self._told_source == self.source:
            return None
        self._told_source = self.source
        return f"More than one input has sent MIDI clock; Sideman takes it from {self.source}."
