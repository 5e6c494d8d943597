"""Where the beats fall: by what is heard, a fixed or tapped tempo, MIDI clock or Ableton Link."""

from typing import NamedTuple

from msgspec import Struct, field

from sideman.models.music import midi
from sideman.models.music.timeline import Metre, Timeline
from sideman.realtime.engine.controls import FASTEST_BPM, SLOWEST_BPM, Controls
from sideman.realtime.engine.time.clock import ClockFollower

_TAPS_AVERAGED = 5
_TAPS_AGREE = 0.3  # a tap further than this share of a beat from the rest starts a new count


class GivenTime(NamedTuple):
    """What a source says of the time. Whatever it leaves out is heard."""

    period_s: float | None = None
    beat_s: float | None = None  # any beat
    bar_line_s: float | None = None
    bar_beats: int = 0
    starts_song: bool = False  # that bar line

    def over(self, heard: Timeline, now_s: float) -> Timeline:
        if self.period_s is None:
            return heard
        bar_line_s, metre = heard.nearest_bar_s(now_s), heard.metre
        if self.bar_beats not in (0, metre.beats):
            metre = Metre(self.bar_beats)
        timeline = heard._replace(origin_s=bar_line_s, period_s=self.period_s, metre=metre)
        if self.bar_line_s is not None:
            return timeline._replace(origin_s=self.bar_line_s, beat_confidence=1, bar_confidence=1)
        if self.beat_s is not None:
            origin_s = Timeline(self.beat_s, self.period_s).nearest_s(bar_line_s)
            return timeline._replace(origin_s=origin_s, beat_confidence=1)
        return timeline


class TimeSources(Struct):
    """Plain data, so that a song can begin with it."""

    clock: ClockFollower = field(default_factory=ClockFollower)
    clock_downbeat: int | None = None  # the number of a beat of the clock that begins a bar
    taps_s: list[float] = field(default_factory=list)
    beat_s: float = 0.0  # of a fixed tempo
    counted_beats: int = 0  # in the bars that run from `beat_s`; 0 if they are heard
    link: tuple[float, float, int] | None = None  # a bar line, the period and a bar's beats

    def given(self, now_s: float, controls: Controls) -> GivenTime:
        bar_beats = controls.beats_per_bar
        if controls.pulse == "fixed":
            period_s = 60 / controls.tempo_bpm
            if self.counted_beats:
                return GivenTime(
                    period_s, self.beat_s, self.beat_s, bar_beats or self.counted_beats
                )
            return GivenTime(period_s, self.beat_s if self.taps_s else None, None, bar_beats)
        if controls.pulse == "link" and self.link:
            return GivenTime(self.link[1], self.link[0], self.link[0], self.link[2])
        if controls.pulse == "clock" and (clocked := self.clock.timeline(now_s)):
            beat_s = clocked.origin_s if self.clock.is_running else None
            downbeat = self.clock_downbeat if self.clock.is_running else None
            bar_line_s = None if downbeat is None else clocked.time_s(downbeat)
            return GivenTime(clocked.period_s, beat_s, bar_line_s, bar_beats, downbeat is not None)
        return GivenTime(bar_beats=bar_beats)

    def hear_clock(self, now_s: float, status: int, data1: int = 0, data2: int = 0) -> None:
        self.clock.hear(now_s, status, data1, data2)
        if status in (midi.START, midi.SONG_POSITION):
            self.clock_downbeat = 0

    def mark_downbeat(self, time_s: float) -> None:
        if self.counted_beats:
            self.beat_s = time_s
        if clocked := self.clock.timeline(time_s):
            self.clock_downbeat = round(clocked.beats(time_s))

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
        if len(self.taps_s) == 1:
            return None
        return round(60 / self._tapped_period_s(), 2)

    def _tapped_period_s(self) -> float:
        return (self.taps_s[-1] - self.taps_s[0]) / (len(self.taps_s) - 1)
