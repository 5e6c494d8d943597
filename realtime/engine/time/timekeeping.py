"""The one timeline: what the player has set, with the rest heard."""

import math

from sideman.models.listening.time.tracker import TimeTracker
from sideman.models.music.timeline import Beat, Timeline
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.time.sources import GivenTime, TimeSources

_COUNT_IN_DELAY_S = 0.15  # so that its first beat is not late
_DRIFT_S = 0.004  # the tracker is told again when a source has moved by more
_BARS_TO_SETTLE = 8  # after which the form's first bar is no longer reconsidered


class Timekeeping:
    """Each method acts at the time that it is given, and `read` must follow it."""

    def __init__(self, tracker: TimeTracker, sources: TimeSources) -> None:
        self.sources, self._tracker = sources, tracker
        self.timeline = tracker.timeline
        self.is_counting = False
        self.wake_s = math.inf  # when a source's next beat is due
        self._given = self._told = GivenTime()
        self._beat_s = -math.inf  # the last that was published
        self._form: tuple[float, int] | None = None  # a time near a bar line, and that bar's number

    @property
    def keeps_own_beats(self) -> bool:
        """Whether beats come from a source, and not from the tracker."""
        return self._given.beat_s is not None

    def read(self, now_s: float, controls: Controls) -> None:
        self._given = given = self.sources.given(now_s, controls)
        if _differ(given, self._told, now_s):
            self._told = given
            self._tracker.narrow(given.period_s, given.beat_s, given.bar_beats)
        self.timeline = timeline = given.over(self._tracker.timeline, now_s)
        is_tapped_alone = controls.pulse == "fixed" and given.bar_line_s is None
        is_running = given.beat_s is not None and not is_tapped_alone
        self.is_counting = is_running or self._tracker.wake_s < math.inf
        if controls.plays_along and self.is_counting and self._form is None:
            self._form = timeline.next_bar_s(now_s), 0
        self.wake_s = math.inf
        if self.is_counting and self.keeps_own_beats:
            after_s = max(now_s - timeline.period_s / 4, self._beat_s + timeline.period_s / 2)
            self.wake_s = timeline.next_s(after_s)

    def next_beat(self, now_s: float) -> Beat:
        """The source's beat that is due."""
        return Beat(now_s, self.timeline.place(self.wake_s), self.timeline.metre)

    def count(self, beat: Beat) -> None:
        self._beat_s = beat.time_s
        if self._form and beat.place == 1 and (bar := self.bar_at(beat.time_s)) >= _BARS_TO_SETTLE:
            self._form = beat.time_s, bar  # or a drifting tempo would lose the count

    def hear_note(self, now_s: float, controls: Controls) -> None:
        """A song's first bar has the line nearest to its first note, which may be an upbeat."""
        is_first = self._tracker.wake_s == math.inf and not controls.plays_along
        if is_first or self._form is None:
            self._form = now_s, 0

    def restart_form(self) -> None:
        """From the next note or, in a play-along, the next bar line."""
        self._form = None

    def bar_at(self, bar_line_s: float) -> int:
        """A bar's number in the song, from 0."""
        timeline, (time_s, bar) = self.timeline, self._form or (bar_line_s, 0)
        if self._given.starts_song:
            time_s, bar = timeline.origin_s, 0
        return bar + round((bar_line_s - timeline.nearest_bar_s(time_s)) / timeline.bar_s)

    def lead(self, now_s: float, controls: Controls) -> None:
        """Set the time going, after a bar's count-in if there is a click."""
        metre = self._tracker.timeline.metre
        start_s = now_s + _COUNT_IN_DELAY_S + controls.offset_ms / 1000
        counted = Timeline(start_s, 60 / controls.tempo_bpm, metre)
        if self.is_counting:  # the player is under way, so it joins them
            counted = counted._replace(origin_s=self.timeline.nearest_bar_s(now_s))
        elif controls.pulse == "fixed" or controls.click:
            self._beat_s = start_s - counted.period_s
            self._form = start_s + (counted.bar_s if controls.click else 0), 0
        if controls.pulse == "fixed":
            self.sources.beat_s, self.sources.counted_beats = counted.origin_s, metre.beats
        elif controls.click and not self.is_counting:
            self._tracker.keep_count(counted, start_s + counted.bar_s)

    def change_tempo(self, now_s: float, period_s: float) -> None:
        """Keep the place in the bar."""
        beats = self.timeline.beats(now_s) % self.timeline.metre.beats
        if self._form:
            bar_line_s = now_s - beats * self.timeline.period_s
            self._form = now_s - beats * period_s, self.bar_at(bar_line_s)
        self.sources.beat_s = now_s - beats * period_s

    def tap_beat(self, now_s: float) -> None:
        """The beat that was nearest moves to now."""
        timeline = self.timeline
        self.sources.beat_s = now_s - (timeline.place(now_s) - 1) * timeline.period_s

    def mark_downbeat(self, now_s: float) -> None:
        self.sources.mark_downbeat(self.timeline.nearest_s(now_s))
        if not self.is_counting:
            self._form = now_s, 0
        self._tracker.set_downbeat(now_s)

    def reread(self, now_s: float, start_s: float) -> Timeline:
        return self._given.over(self._tracker.reread(start_s), now_s)


def _differ(given: GivenTime, told: GivenTime, now_s: float) -> bool:
    if given.period_s is None or told.period_s is None or given == told:
        return given != told
    if given.bar_beats != told.bar_beats or (given.beat_s is None) != (told.beat_s is None):
        return True
    if given.beat_s is not None and told.beat_s is not None:
        beat_s = Timeline(given.beat_s, given.period_s).nearest_s(now_s)
        if abs(Timeline(told.beat_s, told.period_s).nearest_s(beat_s) - beat_s) > _DRIFT_S:
            return True
    return abs(given.period_s - told.period_s) > _DRIFT_S
