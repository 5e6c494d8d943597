"""Where the beats fall: by the player's own pulse, a fixed or tapped tempo, or MIDI clock."""

from msgspec import Struct, field

from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.controls import FASTEST_BPM, SLOWEST_BPM, Controls
from sideman.realtime.engine.time.clock import ClockFollower

_TAPS_AVERAGED = 5
_TAPS_AGREE = 0.3  # a tap further than this share of a beat from the rest starts a new count


class TimeSources(Struct):
    """Plain data, so that a take can begin with it."""

    clock: ClockFollower = field(default_factory=ClockFollower)
    taps_s: list[float] = field(default_factory=list)
    beat_s: float = 0.0  # of a fixed tempo

    def timeline(self, now_s: float, controls: Controls, heard: Timeline) -> Timeline:
        """`heard` is the player's own, which stands in for a clock that is absent."""
        if controls.pulse == "fixed":
            return heard._replace(origin_s=self.beat_s, period_s=60 / controls.tempo_bpm)
        if controls.pulse == "clock" and (clocked := self.clock.timeline(now_s)):
            origin_s = clocked.origin_s if self.clock.is_running else heard.origin_s
            return heard._replace(origin_s=origin_s, period_s=clocked.period_s)
        return heard

    def tap(self, time_s: float) -> float | None:
        """Returns the tempo, once there is one."""
        if self.taps_s:
            gap_s = time_s - self.taps_s[-1]
            if gap_s < 60 / FASTEST_BPM:
                return None  # a switch bouncing
            if gap_s > 60 / SLOWEST_BPM:
                self.taps_s.clear()
            elif len(self.taps_s) > 1 and abs(gap_s / self._tapped_period_s() - 1) > _TAPS_AGREE:
                del self.taps_s[:-1]
        self.taps_s = [*self.taps_s, time_s][-_TAPS_AVERAGED:]
        self.beat_s = time_s
        if len(self.taps_s) == 1:
            return None
        return round(60 / self._tapped_period_s(), 2)

    def begin_phrase(self, time_s: float, controls: Controls) -> None:
        """A fixed tempo that the player has not tapped and cannot hear takes their beat."""
        if not (controls.send_clock or self.taps_s):
            self.beat_s = time_s

    def change_tempo(self, now_s: float, from_bpm: float, to_bpm: float) -> None:
        """Keep the place in the beat."""
        phase = Timeline(self.beat_s, 60 / from_bpm).beats(now_s) % 1
        self.beat_s = now_s - phase * 60 / to_bpm

    def _tapped_period_s(self) -> float:
        return (self.taps_s[-1] - self.taps_s[0]) / (len(self.taps_s) - 1)
