"""The present moment, as every part of the responder sees it: time, controls, key and beat."""

from dataclasses import dataclass, field

from sideman.models.listening.listener import Listener
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.parts.turns import NOTICE_S
from sideman.realtime.engine.phrase import Phrase
from sideman.realtime.engine.time.grid import Grid
from sideman.realtime.engine.time.sources import TimeSources

_SLOWEST_LIKELY_PERIOD_S = 60 / 72


@dataclass(slots=True)
class Context:
    now_s: float
    controls: Controls
    listener: Listener
    sources: TimeSources
    phrase: Phrase = field(default_factory=Phrase)

    @property
    def notice_s(self) -> float:
        """How long before a note is heard it must be planned."""
        return NOTICE_S + self.controls.offset_ms / 1000

    def grid(self) -> Grid:
        """The beats as the player would count them.

        The pulse tracker leans towards slow readings, and hears crotchets at 130 as quavers at 65.
        """
        beat_s, period_s, _ = self.listener.pulse
        strides = period_s / self.phrase.stride_s if self.phrase.stride_s else 1
        if period_s > _SLOWEST_LIKELY_PERIOD_S and round(strides) % 2 == 0 and strides > 1:
            period_s /= 2
        return self.sources.grid(self.now_s, self.controls, Grid(beat_s, period_s))

    def sure_grid(self) -> Grid:
        """Those of the beats that are beats whether the player counts quickly or slowly."""
        beat_s, period_s, _ = self.listener.pulse
        return self.sources.grid(self.now_s, self.controls, Grid(beat_s, period_s))
