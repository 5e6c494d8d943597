"""MIDI clock, 24 ticks to a beat: following another device's, and sending Sideman's own."""

import math

from msgspec import Struct, field

from sideman.models.music import midi
from sideman.models.music.midi import CLOCKS_PER_BEAT, Message
from sideman.models.music.timeline import SURE_BAR, Timeline
from sideman.realtime.engine.controls import FASTEST_BPM, SLOWEST_BPM
from sideman.realtime.engine.output.schedule import Hush, Order, Send

CLOCK_MESSAGES = (midi.CLOCK, midi.START, midi.CONTINUE, midi.STOP, midi.SONG_POSITION)
CLOCK_LOST_S = 0.5  # four ticks at the slowest tempo

_CLOCKS_PER_SIXTEENTH = CLOCKS_PER_BEAT // 4  # the unit of a song position
_FEWEST_TICKS = 6
_PLAN_AHEAD_S = 0.05
_MOST_STRETCH = 1.1  # of one beat, so that a drum machine catches up without a lurch
_MOST_EASED = 1.05  # from one beat to the next, while following hands
_EASING = 0.8  # the share of a heard beat's error that the next makes up
_MOST_BEATS_ASTRAY = 6


class ClockFollower(Struct):
    """Plain data, so that a take can begin with it."""

    ticks_s: list[float] = field(default_factory=list)  # the last beat's
    position: int = -1  # of the last tick, from the start of the song
    is_running: bool = True  # many keyboards send ticks and never a start

    def hear(self, time_s: float, status: int, data1: int, data2: int) -> None:
        if status == midi.CLOCK:
            if self.ticks_s and time_s - self.ticks_s[-1] > CLOCK_LOST_S:
                self.ticks_s.clear()
            self.ticks_s.append(time_s)
            del self.ticks_s[: -CLOCKS_PER_BEAT - 1]
            self.position += self.is_running
        elif status == midi.SONG_POSITION:
            self.position = _CLOCKS_PER_SIXTEENTH * (data2 << 7 | data1) - 1
        else:
            self.is_running = status != midi.STOP
            if status == midi.START:
                self.position = -1

    def timeline(self, now_s: float) -> Timeline | None:
        """With beat 0 at the start of the song; None if no clock is coming in."""
        count = len(self.ticks_s)
        if count < _FEWEST_TICKS or now_s - self.ticks_s[-1] > CLOCK_LOST_S:
            return None
        # A least-squares line, as USB and audio buffers move each tick by a millisecond or more.
        middle, mean_s = (count - 1) / 2, sum(self.ticks_s) / count
        covariance = sum((index - middle) * (s - mean_s) for index, s in enumerate(self.ticks_s))
        tick_s = covariance / (count * (count**2 - 1) / 12)
        period_s = CLOCKS_PER_BEAT * tick_s
        if not 0.9 * 60 / FASTEST_BPM <= period_s <= 1.1 * 60 / SLOWEST_BPM:
            return None
        return Timeline(mean_s - (self.position - middle) * tick_s, period_s)


class ClockSender:
    """Starts on a bar line, and plans a beat of ticks at a time, easing towards the timeline."""

    def __init__(self) -> None:
        self._beat_s = math.inf  # the first that is not yet planned
        self._period_s = 0.0  # of the last that was
        self._beats = self._beats_astray = 0

    @property
    def wake_s(self) -> float:
        return self._beat_s - _PLAN_AHEAD_S

    @property
    def is_running(self) -> bool:
        return self._beat_s < math.inf

    @property
    def is_astray(self) -> bool:
        """Whether it has been out of the player's bar for so long that it must start again."""
        return self._beats_astray >= _MOST_BEATS_ASTRAY

    def start(self, now_s: float, timeline: Timeline) -> Order:
        self._beat_s, self._period_s = timeline.next_bar_s(now_s + _PLAN_AHEAD_S), timeline.period_s
        self._beats = self._beats_astray = 0
        # MIDI 1.0 asks for a millisecond between a start and its first tick.
        return Send("clock", [(self._beat_s - 0.001, (midi.START,))])

    def stop(self) -> Order:
        self._beat_s = math.inf
        return Hush("clock")

    def plan_beat(self, timeline: Timeline, is_heard: bool) -> Order:
        late_s = self._beat_s - timeline.nearest_s(self._beat_s)
        if is_heard:
            wanted_s, about_s, most = (
                timeline.period_s - _EASING * late_s,
                self._period_s,
                _MOST_EASED,
            )
        else:
            wanted_s, about_s, most = timeline.period_s - late_s, timeline.period_s, _MOST_STRETCH
        length_s = min(max(wanted_s, about_s / most), about_s * most)
        is_in_bar = timeline.place(self._beat_s) == self._beats % timeline.metre.beats + 1
        is_astray = not is_in_bar and timeline.bar_confidence >= SURE_BAR
        self._beats_astray = (self._beats_astray + 1) * is_astray
        ticks: list[tuple[float, Message]] = [
            (self._beat_s + length_s * tick / CLOCKS_PER_BEAT, (midi.CLOCK,))
            for tick in range(CLOCKS_PER_BEAT)
        ]
        self._beat_s, self._period_s, self._beats = (
            self._beat_s + length_s,
            length_s,
            self._beats + 1,
        )
        return Send("clock", ticks)
