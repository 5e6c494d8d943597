"""The present moment, as every part of the musician sees it: time, controls, key and beat."""

from dataclasses import dataclass

from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.grid import Grid
from sideman.realtime.engine.listener import Listener
from sideman.realtime.engine.timekeeper import Timekeeper
from sideman.realtime.engine.turns import NOTICE_S


@dataclass(slots=True)
class Scene:
    now_s: float
    controls: Controls
    listener: Listener
    timekeeper: Timekeeper

    @property
    def notice_s(self) -> float:
        """How long before a note is heard it must be planned."""
        return NOTICE_S + self.controls.offset_ms / 1000

    def grid(self) -> Grid:
        pulse = self.listener.pulse
        return self.timekeeper.grid(self.now_s, self.controls, Grid(pulse.beat_s, pulse.period_s))
