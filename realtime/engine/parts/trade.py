"""Counting the player's bars in a trade, and mending a count that they show to be wrong."""

import math

from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.played import PlayedNote

_RUNNING_BEATS = 1.25  # a melody whose last note is no older is still going
_DOUBTFUL_BAR = 0.45
_MOST_BEATS_PUT_OFF = 2.5
_LONG_REST_BARS = 1.25  # from one note's start to the next
_LATE_ENTRY_BARS = 1.7
_HALF_A_ROUND = 0.42  # the least share of a round that the player leaves for Sideman


class Trade:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._melody_s = -math.inf  # the last note of the melody
        self._rest_s = -math.inf, -math.inf  # its last long rest
        self.restart()

    def restart(self) -> None:
        self._began_s = self._began_before_s = math.inf  # the player's present turn, and their last
        self._handed_over_s = self._put_off_s = -math.inf
        self._length: tuple[int, float] | None = None  # a turn's beats and their period, once known
        self._is_first, self._first_began_s = True, math.inf

    def forget_length(self) -> None:
        self._length = None

    @property
    def bars(self) -> int:
        return max(round(self._beats / self._context.timeline.metre.beats), 1)

    @property
    def end_s(self) -> float:
        """The bar line after the player's last bar; infinite until they begin."""
        if self._began_s == math.inf:
            return math.inf
        return self._context.timeline.nearest_bar_s(self.due_s)

    @property
    def due_s(self) -> float:
        """Roughly the same, even for a player who has yet to come in."""
        began_s = self._handed_over_s if self._began_s == math.inf else self._began_s
        return began_s + self._beats * self._context.timeline.period_s

    @property
    def wake_s(self) -> float:
        return max(self.end_s - self._context.notice_s, self._put_off_s)

    def hear_note(self, note: PlayedNote) -> None:
        time_s, bar_s = note.onset_s, self._context.timeline.bar_s
        if note.is_melody:
            if time_s - self._melody_s > _LONG_REST_BARS * bar_s:
                self._rest_s = self._melody_s, time_s
                self._check_first_round(time_s)
            self._melody_s = time_s
        soonest_s = self._handed_over_s - (bar_s if note.is_melody else 0)
        if self._began_s < math.inf or time_s < soonest_s:
            return  # counted already, or still Sideman's turn
        # An upbeat before the end of Sideman's bars, or a late entry after it, keeps the form.
        if time_s - self._handed_over_s < 2 * bar_s:
            self._began_s = self._handed_over_s
        else:
            self.restart()
            self._began_s = time_s

    def puts_off(self) -> bool:
        """A first turn waits a beat at a time, while the melody runs on and the bar is in doubt."""
        context, timeline = self._context, self._context.timeline
        runs_on = context.now_s - self._melody_s < _RUNNING_BEATS * timeline.period_s
        may_be_four = timeline.metre.beats < 4 and not context.controls.beats_per_bar
        is_early = context.now_s - self.end_s < _MOST_BEATS_PUT_OFF * timeline.period_s
        is_doubtful = self._is_first and timeline.bar_confidence < _DOUBTFUL_BAR
        if runs_on and may_be_four and is_early and is_doubtful:
            self._put_off_s = context.now_s + timeline.period_s
        return self._put_off_s > context.now_s

    def hand_over(self, time_s: float) -> None:
        """The player's next turn is due at this time."""
        self._began_before_s, self._began_s, self._handed_over_s = self._began_s, math.inf, time_s

    def move_hand_over(self, time_s: float) -> None:
        self._handed_over_s = time_s

    def hear_whole_turn(self, beats: int, period_s: float) -> None:
        self._first_began_s = self._began_before_s if self._is_first else math.inf
        self._length, self._is_first = (beats, period_s), False

    def hear_turn_cut_off(self, turn: Timeline) -> None:
        """`turn` has the start of Sideman's turn as its beat 0."""
        context, began_s, (rest_from_s, rest_to_s) = (
            self._context,
            self._began_before_s,
            self._rest_s,
        )
        period_s, round_s = context.timeline.period_s, rest_to_s - began_s
        had_stopped = began_s < rest_from_s < turn.origin_s - _LONG_REST_BARS * turn.bar_s
        if had_stopped and rest_to_s - rest_from_s > _HALF_A_ROUND * round_s:
            self._count_from_round(began_s, rest_to_s)  # Sideman was late
        elif self._is_first and began_s < math.inf:
            # It was early: the player had not finished, and may be only half way.
            self._began_s = began_s
            if self.due_s < context.now_s:
                self._length = 2 * self._beats, period_s
        self._is_first = False

    def _check_first_round(self, entry_s: float) -> None:
        """A melody that comes back long after a first turn shows that turn to have been short."""
        context, first_s = self._context, self._first_began_s
        is_long_after = entry_s - self._handed_over_s > _LATE_ENTRY_BARS * context.timeline.bar_s
        if first_s < math.inf and is_long_after:
            self._count_from_round(first_s, entry_s)
        self._first_began_s = math.inf

    def _count_from_round(self, began_s: float, again_s: float) -> None:
        """The player has played a turn, left one, and begun again."""
        bars, period_s = self._context.controls.trade_bars, self._context.timeline.period_s
        bar_beats = max(round((again_s - began_s) / period_s / (2 * bars)), 1)
        self._began_s, self._length = again_s, (bars * bar_beats, period_s)

    @property
    def _beats(self) -> int:
        """In a turn. Once known it holds, though 2/4 come to be heard as 4/4, or at half speed."""
        context, timeline = self._context, self._context.timeline
        if self._length is None:
            return context.controls.trade_bars * timeline.metre.beats
        beats, period_s = self._length
        return max(round(beats * 2.0 ** round(math.log2(period_s / timeline.period_s))), 1)
